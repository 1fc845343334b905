// Running non-local means, and holding a result against the reference.
#pragma once

#include <gtest/gtest.h>

#include "support/library.hpp"

namespace support {

/// The defaults with a strength that has a clear effect on noisy_scene.
quell_nlmeans_params nlmeans_params(double s = 10, int p = 7, int r = 15);

Clip run_nlmeans(Library &library, const Input &input, const quell_nlmeans_params &params);

struct Check {
    /// Of the picture, not counting hot samples. 0 is the format's full scale.
    double range = 0;
    /// Past this many comparisons of samples, a seeded choice of places is checked, half of them near the edges.
    double budget = 2e7;
};

testing::AssertionResult follows_nlmeans(const Input &input, const quell_nlmeans_params &params, const Clip &result,
                                         Check check = {});

std::string describe(const Input &input, const quell_nlmeans_params &params);

} // namespace support
