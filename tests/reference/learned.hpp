// The denoiser's learned stage in double precision: features, network and correction.
#pragma once

#include <functional>

#include "network/weights.hpp"
#include "reference/picture.hpp"

namespace reference {

/// For floats from 0 to 1, with planes of noise that is the same at every level.
struct LearnedInput {
    Picture frame, guide;
    Clip neighbours;
    /// Across and down, for the 8x8 cell of the first plane in that column and row.
    std::function<std::pair<double, double>(int neighbour, int column, int row)> flow;
    int log2_subsampling_x, log2_subsampling_y;
    double light_deviation, colour_deviation;
};

Picture denoise_learned(const LearnedInput &input, const quell::NetworkWeights &network);

} // namespace reference
