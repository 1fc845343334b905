// Running non-local means, and holding a result against the reference.
#pragma once

#include "support/follows.hpp"

namespace support {

/// The defaults with a strength that has a clear effect on noisy_scene.
quell_nlmeans_params nlmeans_params(double s = 10, int p = 7, int r = 15);

Clip run_nlmeans(Library &library, const Input &input, const quell_nlmeans_params &params);

testing::AssertionResult follows_nlmeans(const Input &input, const quell_nlmeans_params &params, const Clip &result,
                                         Check check = {});

std::string describe(const Input &input, const quell_nlmeans_params &params);

} // namespace support
