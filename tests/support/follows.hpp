// Holds a filter's result against a reference.
#pragma once

#include <gtest/gtest.h>

#include "reference/nlmeans.hpp"
#include "support/library.hpp"

namespace support {

struct Check {
    /// Of the picture, not counting hot samples. 0 is the format's full scale.
    double range = 0;
    /// Past this many comparisons of samples, a seeded choice of places is checked, half of them near the edges.
    double budget = 2e7;
    /// The share of the range that a sample may be off, beyond its rounding: a tenth of the 1 in 1000 that is promised.
    double tolerance = 1e-4;
};

/// What one plane should hold, and what a sample of that costs to compute. Without `at`, the plane should pass.
struct Formula {
    std::function<reference::Interval(int x, int y)> at;
    double cost = 1;
};

Formula exactly(const Plane &expected);

/// Planes that are not filtered, and samples that are not finite, must pass unchanged.
testing::AssertionResult follows(const Input &input, const Clip &result,
                                 const std::function<Formula(int frame, int plane)> &formula, Check check);

/// The planes that share their weights with this one, itself included.
std::vector<int> partners(const Input &input, bool joint, int plane);
reference::Border border_of(const Input &input, reference::Border by_default);

} // namespace support
