#include "support/activations.hpp"

#include <bit>

#include "reference/network.hpp"

namespace support {
namespace {

size_t stored_index(const Picture &channels, bool is_planar, size_t channel, size_t sample) {
    const size_t together = is_planar ? 8 : 32;
    return (channel / together * channels[0].samples.size() + sample) * together + channel % together;
}

uint16_t to_half(float value) {
    const auto bits = std::bit_cast<uint32_t>(value);
    return value == 0 ? 0 : (bits >> 16U & 0x8000U) | (((bits & 0x7fffffffU) >> 13U) - (112U << 10U));
}

} // namespace

void write_activations(const quell::Device &device, const cl::Buffer &buffer, bool is_planar, const Picture &channels) {
    std::vector<uint16_t> halves((channels.size() + 31) / 32 * 32 * channels[0].samples.size());
    for (size_t channel = 0; channel < channels.size(); channel++)
        for (size_t sample = 0; sample < channels[0].samples.size(); sample++)
            halves[stored_index(channels, is_planar, channel, sample)] =
                to_half(static_cast<float>(channels[channel].samples[sample]));
    device.queue().enqueueWriteBuffer(buffer, CL_TRUE, 0, halves.size() * sizeof(uint16_t), halves.data());
}

Picture read_activations(const quell::Device &device, const cl::Buffer &buffer, bool is_planar, int channels,
                         cl_int2 size) {
    Picture result(channels, Plane(size.s[0], size.s[1]));
    std::vector<uint16_t> halves(channels * result[0].samples.size());
    device.queue().enqueueReadBuffer(buffer, CL_TRUE, 0, halves.size() * sizeof(uint16_t), halves.data());
    for (int channel = 0; channel < channels; channel++)
        for (size_t sample = 0; sample < result[0].samples.size(); sample++)
            result[channel].samples[sample] =
                reference::from_half(halves[stored_index(result, is_planar, channel, sample)]);
    return result;
}

} // namespace support
