// The opponent colour space, in which RGB is filtered: brightness, and two colour differences.
#pragma once

#include <array>

#include "cl/opencl.hpp"

namespace quell {

/// Each of the frame's planes G, B and R as a mix of the opponents. The columns are orthogonal, each with a squared
/// length of 3, so the way there is the transpose over 3.
constexpr std::array<cl_float4, 3> from_opponents = {
    {{{1, 0, 1.4142136F, 0}}, {{1, -1.2247449F, -0.7071068F, 0}}, {{1, 1.2247449F, -0.7071068F, 0}}}};

/// Independent noise in G, B and R has this share of its variance in each opponent.
constexpr double opponents_variance = 1.0 / 3;

} // namespace quell
