#pragma once

#include <optional>

#include "noise/fit.hpp"

namespace quell {

/// What is known of one plane's noise in one frame. There are two estimates. The spatial one comes from the frame
/// itself. The temporal one comes from its change since a neighbour, and is better, as that holds no still texture.
class Evidence {
public:
    /// `frame` must stay valid.
    Evidence(const SampledPlane &frame, NoiseShape shape);

    /// Adds the change from a neighbour, whose own spatial variance is given if it is known.
    void add_change(std::span<const BlockSample> change, double neighbours_variance = 0);
    /// Whether the change from another neighbour would add nothing.
    [[nodiscard]] bool is_settled() const { return settled_ || usable_.empty(); }
    /// Whether the change is so small that the frames may be running means.
    [[nodiscard]] bool may_be_averaged() const;
    /// Adds the change over two frames, which tells.
    void add_longer_change(std::span<const BlockSample> change);
    [[nodiscard]] PlaneNoise estimate() const;

private:
    SampledPlane frame_;
    NoiseShape shape_;
    std::vector<int> usable_;
    PlaneNoise picture_; ///< Only what needs no fit.
    std::optional<NoiseModel> temporal_;
    double spatial_variance_ = 0, persistence_ = 1;
    NoiseModel rejected_{};     ///< The last change that held more than noise.
    double ceiling_ = INFINITY; ///< The most variance that such changes leave possible.
    bool settled_ = false;
};

} // namespace quell
