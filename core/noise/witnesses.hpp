// Which of a survey's blocks can say anything about the noise.
#pragma once

#include <span>
#include <vector>

#include "noise/model.hpp"

namespace quell {

/// Mirrors Sample in noise/sample.cl.
struct BlockSample {
    float level;
    float brightest, brightest_count;
    Bands amplitudes;
};

/// The blocks of a plane that can show noise, by index: not those in bars along its edges, clipped areas or overlays.
std::vector<int> find_witnesses(std::span<const BlockSample> samples, int columns);

/// Takes out the exactly flat witnesses if they are few. Returns false if they are many: the plane is a render, or the
/// change that of a repeated frame.
bool drop_overlays(std::span<const BlockSample> samples, std::vector<int> &witnesses);

} // namespace quell
