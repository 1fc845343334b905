// Which of the sampled blocks can say anything about the noise.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "noise/model.hpp"

namespace quell {

/// Mirrors Sample in noise/sample.cl, which says what the fields are.
struct BlockSample {
    float level, brightness;
    float peak, peak_count;
    float repeat_share;
    Bands amplitudes;
};

inline bool is_flat(const BlockSample &sample) {
    return std::ranges::all_of(sample.amplitudes, [](float amplitude) { return amplitude == 0; });
}

/// Blocks on a lattice over one plane, row by row.
struct SampledPlane {
    std::span<const BlockSample> samples;
    int columns;
};

/// The blocks that can show noise, by index: not those in bars along the edges, clipped areas or overlays.
std::vector<int> select_blocks(const SampledPlane &plane);

/// Takes out the exactly flat blocks of logos, cards and masks. Returns false, and takes out none, if the rest is not
/// like noise either: the plane is a render, or the change that of a repeated frame.
bool drop_overlays(const SampledPlane &plane, std::vector<int> &usable);

/// The amplitude of a drawing's sharp detail. A plane is one if that lies amid runs of one value, which neither a lens
/// nor an encoder leaves, and if no large part of it is noisy.
std::optional<double> find_drawn_detail(std::span<const BlockSample> samples);

} // namespace quell
