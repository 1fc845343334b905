#include "network/network.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"

namespace quell {
namespace {

/// For each layer, the input's samples along the side of one of its output's.
std::vector<int> list_scales(Layers layers) {
    std::vector<int> scales;
    for (int scale = 1; const LayerWeights &layer : layers)
        scales.push_back(scale = layer.enlarges ? scale / 2 : layer.taps == 2 ? scale * 2 : scale);
    return scales;
}

int last_reader(Layers layers, int layer) {
    int last = layer + 1;
    for (int later = last; later < std::ssize(layers); later++)
        last = layers[later].skip == layer ? later : last;
    return last;
}

} // namespace

Networks::Networks(Device &device, std::span<const Layers> chains, Convolver convolver, size_t most_samples)
    : convolver_(std::move(convolver)) {
    const size_t channel_bytes = most_samples * sizeof(cl_half);
    int input_groups = 0;
    // A layer takes over the memory of one that is no longer read.
    struct Memory {
        cl::Buffer buffer;
        size_t bytes;
        int last_reader;
    };
    std::vector<Memory> memories;
    for (int number = 0; const Layers layers : chains) {
        input_groups = std::max(input_groups, layers[0].input_groups());
        const std::vector<int> scales = list_scales(layers);
        std::vector<Convolver::Step> &steps = chains_.emplace_back();
        const int first = number;
        for (const LayerWeights &layer : layers) {
            const int index = number - first, scale = scales[index];
            const size_t bytes = channel_bytes * layer.outputs / (layer.enlarges ? 4 : 1) / scale / scale;
            auto memory = std::ranges::find_if(
                memories, [&](const Memory &each) { return each.last_reader < number && each.bytes == bytes; });
            if (memory == memories.end())
                memory = memories.insert(memory, {device.allocate(bytes, "the network's layers"), bytes, 0});
            memory->last_reader = first + last_reader(layers, index);
            steps.push_back({layer, convolver_.upload(device, layer), memory->buffer, index % 2 == 1});
            number++;
        }
    }
    // Channels that only fill up a group have weights of 0, but must be finite.
    const size_t input_bytes = channel_bytes * input_groups * group_channels;
    input_ = device.allocate(input_bytes, "the network's input");
    device.queue().enqueueFillBuffer(input_, cl_uint4{}, 0, input_bytes);
}

int Networks::alignment(Layers layers) {
    return std::ranges::max(list_scales(layers));
}

int Networks::reach(Layers layers) {
    const std::vector<int> scales = list_scales(layers);
    int reach = 0;
    for (size_t index = 0; index < scales.size(); index++)
        reach += layers[index].taps == 3 ? scales[index] : 0;
    return round_up(reach, alignment(layers)) + alignment(layers);
}

const cl::Buffer &Networks::run(size_t chain, cl_int2 size, bool is_opened) {
    const std::vector<Convolver::Step> &steps = chains_[chain];
    const cl::Buffer *input = is_opened ? &steps[0].output : &input_;
    for (auto step = steps.begin() + is_opened; step != steps.end(); ++step) {
        const LayerWeights &layer = step->layer;
        if (layer.taps == 2)
            size = {{size.s[0] / 2, size.s[1] / 2}};
        const bool ends = step + 2 == steps.end() && convolver_.can_end_with(layer, steps.back().layer);
        convolver_.run(*step, size, *input, layer.skip < 0 ? *input : steps[layer.skip].output,
                       ends ? &steps.back() : nullptr);
        if (layer.enlarges)
            size = {{size.s[0] * 2, size.s[1] * 2}};
        input = &step->output;
        if (ends)
            break;
    }
    return *input;
}

} // namespace quell
