// The texture of AV1's grain: each sample is white noise, plus a weighted sum of 24 samples before it. In colour, the
// luma's grain at the same place is a 25th term.
#pragma once

#include <optional>

#include "grain/removed.hpp"

namespace quell::grain {

constexpr int lag = 3;
constexpr int neighbour_count = 2 * lag * (lag + 1);

/// The neighbours row by row from the top left, and then the luma.
using Weights = std::array<double, neighbour_count + 1>;

using Matrix = std::array<Weights, neighbour_count + 1>;

struct Prediction {
    Weights weights{};
    double error = 0; ///< The deviation of the white noise that is left.
    /// How much of an error in a later weight (the column) an earlier one (the row) should take back.
    Matrix compensation{};
};

/// The least-squares weights for a plane's covariances, with `variance` in place of its own. Only `luma_share` of its
/// covariance with the luma counts. None if no noise has such covariances.
std::optional<Prediction> predict(const PlaneSums &plane, double variance, double luma_share);

/// A decoder's templates of grain, made from white noise of deviation 1. They are too small for the recursion to
/// settle, and the weights need not be stable, so their strength is measured and not derived.
class Templates {
public:
    explicit Templates(const Weights &weights);
    /// For a plane of colour.
    Templates(const Weights &weights, const Templates &luma, const Shape &shape);

    /// Over the part that decoders use.
    [[nodiscard]] double deviation() const { return deviation_; }
    /// The same, after taking means down to the resolution of colour.
    [[nodiscard]] double subsampled_deviation(const Shape &shape) const;

    struct Correlations {
        double across = 0, down = 0; ///< Between neighbours.
        double luma = 0;             ///< Of colour, with the luma's templates at its resolution.
    };
    [[nodiscard]] const Correlations &correlations() const { return correlations_; }

private:
    void generate(const Weights &weights, const Templates *luma, int log2_x, int log2_y);
    [[nodiscard]] double mean_under(int index, int x, int y, int log2_x, int log2_y) const;

    int width_ = 0, height_ = 0;
    std::vector<float> samples_;
    double deviation_ = 0;
    Correlations correlations_;
};

} // namespace quell::grain
