#include "network/packing.hpp"

#include <array>
#include <bit>

namespace quell {
namespace {

/// Calls `visit(weight)` for each set of `width` outputs, each group of inputs and each tap, column by column.
/// `weight(output, input)` then gives the bits of one weight, counted within the set and the group.
template <typename Visit>
void for_each_tap(const LayerWeights &layer, int width, const Visit &visit) {
    const int area = layer.taps * layer.taps;
    for (int outputs = 0; outputs < layer.outputs; outputs += width) {
        for (int inputs = 0; inputs < layer.inputs; inputs += group_channels) {
            for (int tap = 0; tap < area; tap++) {
                const int stored_tap = tap % layer.taps * layer.taps + tap / layer.taps;
                visit([&](int output, int input) {
                    if (inputs + input >= layer.inputs)
                        return uint16_t{0};
                    const ptrdiff_t index = ((outputs + output) * layer.inputs + inputs + input) * area + stored_tap;
                    const auto *bytes = reinterpret_cast<const unsigned char *>(layer.halves + 2 * index);
                    return static_cast<uint16_t>(bytes[0] | bytes[1] << 8U);
                });
            }
        }
    }
}

/// For finite half floats.
float to_float(uint16_t half) {
    const unsigned magnitude = half & 0x7fffU;
    const float value = magnitude < 0x400 ? static_cast<float>(magnitude) * 0x1p-24F
                                          : std::bit_cast<float>((magnitude << 13U) + ((127U - 15U) << 23U));
    return half & 0x8000U ? -value : value;
}

std::vector<float> pack_floats(const LayerWeights &layer, int width) {
    std::vector<float> packed;
    for_each_tap(layer, width, [&](const auto &weight) {
        for (int input = 0; input < group_channels; input++)
            for (int output = 0; output < width; output++)
                packed.push_back(to_float(weight(output, input)));
    });
    return packed;
}

} // namespace

std::vector<uint16_t> pack_for_tensor_cores(const LayerWeights &layer) {
    std::vector<uint16_t> packed;
    for_each_tap(layer, group_channels, [&](const auto &weight) {
        for (int n = 0; n < 4; n++)
            for (int g = 0; g < 8; g++)
                for (int input = 0; input < group_channels; input++)
                    packed.push_back(weight(8 * (g / 2) + 2 * n + g % 2, input));
    });
    return packed;
}

std::vector<float> pack_for_gpu(const LayerWeights &layer) {
    return pack_floats(layer, group_channels);
}

std::vector<float> pack_for_cpu(const LayerWeights &layer) {
    return pack_floats(layer, group_channels / 2);
}

std::vector<float> pack_for_winograd(const LayerWeights &layer) {
    constexpr std::array<std::array<float, 3>, 6> g = {{{1 / 4.F, 0, 0},
                                                        {-1 / 6.F, -1 / 6.F, -1 / 6.F},
                                                        {-1 / 6.F, 1 / 6.F, -1 / 6.F},
                                                        {1 / 24.F, 1 / 12.F, 1 / 6.F},
                                                        {1 / 24.F, -1 / 12.F, 1 / 6.F},
                                                        {0, 0, 1}}};
    constexpr size_t tap_size = size_t{group_channels} * group_channels / 2;
    const std::vector<float> plain = pack_floats(layer, group_channels / 2);
    const size_t in_groups = layer.inputs / group_channels;
    std::vector<float> packed(4 * plain.size());
    for (size_t index = 0; index < packed.size() / tap_size; index++) {
        const size_t part = index / (36 * in_groups), tap = index / in_groups % 36, group = index % in_groups;
        for (size_t plain_tap = 0; plain_tap < 9; plain_tap++) {
            const float factor = g[tap / 6][plain_tap / 3] * g[tap % 6][plain_tap % 3];
            const float *from = &plain[((part * in_groups + group) * 9 + plain_tap) * tap_size];
            for (size_t weight = 0; weight < tap_size; weight++)
                packed[index * tap_size + weight] += factor * from[weight];
        }
    }
    return packed;
}

} // namespace quell
