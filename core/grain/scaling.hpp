// The strength of AV1's grain: a line through a few points, against the level of luma.
#pragma once

#include "grain/removed.hpp"

namespace quell::grain {

struct CurvePoint {
    int level;
    double deviation;
};

/// The deviation of Gaussian noise that has `variance` once a decoder has rounded it to `depth` bits.
double unrounded_deviation(double variance, int depth);

/// From 1 to `most` points at rising levels, with deviations as they are before rounding.
std::vector<CurvePoint> fit_curve(const PlaneSums &plane, int depth, size_t most);

} // namespace quell::grain
