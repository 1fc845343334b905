#include "network/network.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"

namespace quell {
namespace {

/// For each layer, the input's samples along the side of one of its output's.
std::vector<int> list_scales(const NetworkWeights &weights) {
    std::vector<int> scales;
    for (int scale = 1; const LayerWeights &layer : weights.layers)
        scales.push_back(scale = layer.enlarges ? scale / 2 : layer.taps == 2 ? scale * 2 : scale);
    return scales;
}

int last_reader(const NetworkWeights &weights, int layer) {
    int last = layer + 1;
    for (int later = last; later < std::ssize(weights.layers); later++)
        last = weights.layers[later].skip == layer ? later : last;
    return last;
}

} // namespace

Network::Network(Device &device, const NetworkWeights &weights, Convolver convolver, size_t most_samples)
    : weights_(weights), convolver_(std::move(convolver)) {
    const size_t channel_bytes = most_samples * (convolver_.has_halves() ? sizeof(cl_half) : sizeof(float));
    input_ = device.allocate(channel_bytes * weights.layers[0].inputs, "the network's input");

    // A layer takes over the memory of one that is no longer read.
    struct Memory {
        cl::Buffer buffer;
        size_t bytes;
        int last_reader;
    };
    std::vector<Memory> memories;
    const std::vector<int> scales = list_scales(weights);
    for (int index = 0; const LayerWeights &layer : weights.layers) {
        const size_t bytes = channel_bytes * layer.outputs / (layer.enlarges ? 4 : 1) / scales[index] / scales[index];
        const auto is_spare = [&](const Memory &memory) { return memory.last_reader < index && memory.bytes == bytes; };
        auto memory = std::ranges::find_if(memories, is_spare);
        if (memory == memories.end())
            memory = memories.insert(memory, {device.allocate(bytes, "the network's layers"), bytes, 0});
        memory->last_reader = last_reader(weights, index++);
        steps_.push_back({convolver_.upload(device, layer), memory->buffer});
    }
}

int Network::alignment(const NetworkWeights &weights) {
    return std::ranges::max(list_scales(weights));
}

int Network::reach(const NetworkWeights &weights) {
    const std::vector<int> scales = list_scales(weights);
    int reach = 0;
    for (size_t index = 0; index < scales.size(); index++)
        reach += weights.layers[index].taps == 3 ? scales[index] : 0;
    return round_up(reach, alignment(weights)) + alignment(weights);
}

void Network::run(cl_int2 size) {
    const cl::Buffer *input = &input_;
    for (size_t index = 0; index < steps_.size(); index++) {
        const LayerWeights &layer = weights_.layers[index];
        const Step &step = steps_[index];
        if (layer.taps == 2)
            size = {{size.s[0] / 2, size.s[1] / 2}};
        convolver_.run(layer, step.weights, size, *input, layer.skip < 0 ? *input : steps_[layer.skip].output,
                       step.output);
        if (layer.enlarges)
            size = {{size.s[0] * 2, size.s[1] * 2}};
        input = &step.output;
    }
}

} // namespace quell
