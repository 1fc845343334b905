// Which of the sampled blocks can say anything about the noise.
#pragma once

#include <span>
#include <vector>

#include "noise/model.hpp"

namespace quell {

/// Mirrors Sample in noise/sample.cl, which says what the fields are.
struct BlockSample {
    float level, brightness;
    float peak, peak_count;
    float repeat_share, lit_repeat_share;
    Bands amplitudes;
};
static_assert(sizeof(BlockSample) == 88);

/// Blocks on a lattice over one plane, row by row.
struct SampledPlane {
    std::span<const BlockSample> samples;
    int columns;
};

/// Columns and rows of the lattice. `right` and `bottom` are the first beyond it.
struct Region {
    int left, top, right, bottom;
};

/// What lies inside any bars along the edges.
Region find_picture(const SampledPlane &plane);

/// The picture's blocks that can show noise, by index: not those in clipped areas, logos, cards or masks.
std::vector<int> select_blocks(const SampledPlane &plane, Region picture);

/// Whether the plane is text, a cartoon or a render. It is if its sharp detail lies amid runs of one value, which
/// neither a lens nor an encoder leaves, and if no large part of it is noisy.
bool is_drawing(std::span<const BlockSample> samples, double white, bool may_be_photons);

} // namespace quell
