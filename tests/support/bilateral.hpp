// Running the bilateral filter, and holding a result against the reference.
#pragma once

#include "support/follows.hpp"

namespace support {

quell_bilateral_params bilateral_params(double sigma_s, double sigma_r, int radius = 0);
Clip run_bilateral(Library &library, const Input &input, const quell_bilateral_params &params);
testing::AssertionResult follows_bilateral(const Input &input, const quell_bilateral_params &params, const Clip &result,
                                           Check check = {});

} // namespace support
