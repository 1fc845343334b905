#pragma once

#include <deque>
#include <functional>

#include "noise/fit.hpp"

namespace quell {

/// Measures one plane's noise in each frame of a scene.
///
/// The evidence is the frame's change from a neighbour, which holds no still texture. Where there is none, it is the
/// frame itself. It is pooled with that of the recent frames, but for those which clearly have other noise.
class NoiseTracker {
public:
    /// Gives the survey of a change, if there is one. It may have to wait for the device, so it is seldom called.
    using Change = std::function<std::optional<Survey>()>;

    explicit NoiseTracker(NoiseShape shape) : shape_(shape) {}

    /// Takes the next frame, with its change from the previous frame, to the following one, and over two frames.
    /// Sets the model, the persistence and whether it is a still.
    void add(PlaneNoise &noise, const Survey &frame, std::optional<Survey> change, const Change &following,
             const Change &over_two);

private:
    struct Evidence {
        std::optional<Survey> change;
        Survey frame;
    };

    [[nodiscard]] Survey pooled(const Survey &latest, bool of_changes) const;

    NoiseShape shape_;
    std::deque<Evidence> recent_; ///< Newest first.
};

} // namespace quell
