// The trained models. embed_weights.py defines them from the files in weights/, which describe themselves.
#pragma once

#include <cstdint>
#include <span>

#include "quell/quell.h"

namespace quell {

/// Channels come in groups of this many, and those in pieces.
constexpr int group_channels = 32, piece_channels = 8;

/// One convolution, of the previous layer's output. network/layer.cl says what it computes.
struct LayerWeights {
    int taps;      ///< Along each side: 1, 3, or 2 to halve the size.
    bool enlarges; ///< Group 4 g + 2 y + x of the outputs becomes group g of the sample (x, y) among 2x2.
    int inputs;    ///< Whole groups, but whole pieces in the first layer.
    int outputs;
    int rectified;      ///< The channels of each group that are raised to 0.
    int skip;           ///< The earlier layer whose output is added, or -1.
    const char *halves; ///< Half floats as [output][input][tap y][tap x], the low byte first.

    [[nodiscard]] int input_groups() const { return (inputs + group_channels - 1) / group_channels; }
    [[nodiscard]] int output_groups() const { return outputs / group_channels; }
};

using Layers = std::span<const LayerWeights>;

/// A name in learned/stage.cl, and the channel at which that part of a stage's input or output starts.
struct ChannelPart {
    const char *name;
    int first;
};

/// One network of a model.
struct StageWeights {
    std::span<const int> neighbours; ///< The offsets of the other frames that it sees.
    std::span<const ChannelPart> parts;
    Layers layers;
};

/// What a model is for. One for film takes out dirt and flicker too, and one for stills sees no other frames.
enum class Subject : uint8_t { video, film, still };

struct Model {
    quell_preset preset;
    Subject subject;
    int delay, reach; ///< The later and the earlier frames that a result depends on.
    std::span<const StageWeights> stages;
};

extern const std::span<const Model> models;

/// The preset's own model for that subject, or else that of the next better preset.
const Model &choose_model(quell_preset preset, Subject subject);

} // namespace quell
