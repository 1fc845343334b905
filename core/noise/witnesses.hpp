// Which of a survey's blocks can say anything about the noise.
#pragma once

#include <span>
#include <vector>

#include "noise/model.hpp"

namespace quell {

/// Mirrors Sample in denoise_survey.cl.
struct BlockSample {
    float level;
    float brightest, brightest_count;
    Bands amplitudes;
};

/// The blocks of a plane that can show noise, by index: not those in bars along its edges or in clipped areas.
std::vector<int> find_witnesses(std::span<const BlockSample> samples, int columns);

/// The share of the witnesses that are exactly flat.
double silent_share(std::span<const BlockSample> samples, const std::vector<int> &witnesses);

} // namespace quell
