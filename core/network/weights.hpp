// The trained networks. embed_weights.py defines them from the files in weights/.
#pragma once

#include <span>

namespace quell {

/// Channels come in groups of this many.
constexpr int group_channels = 32;

/// One convolution, of the previous layer's output. network/layer.cl says what it computes.
struct LayerWeights {
    int taps;      ///< Along each side: 1, 3, or 2 to halve the size.
    bool enlarges; ///< Group 4 g + 2 y + x of the outputs becomes group g of the sample (x, y) among 2x2.
    int inputs, outputs;
    int rectified;      ///< The channels of each group that are raised to 0.
    int skip;           ///< The earlier layer whose output is added, or -1.
    const char *halves; ///< Half floats as [output][input][tap y][tap x], the low byte first.
};

struct NetworkWeights {
    int neighbours; ///< Frames that its features hold beside the current one.
    std::span<const LayerWeights> layers;
};

namespace weights {
extern const NetworkWeights balanced, best;
}

} // namespace quell
