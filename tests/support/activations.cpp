#include "support/activations.hpp"

#include <bit>

#include "reference/network.hpp"

namespace support {
namespace {

size_t stored_index(const Picture &channels, size_t channel, size_t sample) {
    return (channel / 32 * channels[0].samples.size() + sample) * 32 + channel % 32;
}

uint16_t to_half(float value) {
    const auto bits = std::bit_cast<uint32_t>(value);
    return value == 0 ? 0 : (bits >> 16U & 0x8000U) | (((bits & 0x7fffffffU) >> 13U) - (112U << 10U));
}

} // namespace

void write_activations(const quell::Device &device, const cl::Buffer &buffer, bool halves, const Picture &channels) {
    std::vector<float> floats((channels.size() + 31) / 32 * 32 * channels[0].samples.size());
    for (size_t channel = 0; channel < channels.size(); channel++)
        for (size_t sample = 0; sample < channels[0].samples.size(); sample++)
            floats[stored_index(channels, channel, sample)] = static_cast<float>(channels[channel].samples[sample]);
    std::vector<uint16_t> bits(floats.size());
    std::ranges::transform(floats, bits.begin(), to_half);
    device.queue().enqueueWriteBuffer(buffer, CL_TRUE, 0, floats.size() * (halves ? 2 : 4),
                                      halves ? static_cast<void *>(bits.data()) : floats.data());
}

Picture read_activations(const quell::Device &device, const cl::Buffer &buffer, bool halves, int channels,
                         cl_int2 size) {
    Picture result(channels, Plane(size.s[0], size.s[1]));
    std::vector<float> floats(channels * result[0].samples.size());
    std::vector<uint16_t> bits(floats.size());
    device.queue().enqueueReadBuffer(buffer, CL_TRUE, 0, floats.size() * (halves ? 2 : 4),
                                     halves ? static_cast<void *>(bits.data()) : floats.data());
    for (int channel = 0; channel < channels; channel++) {
        for (size_t sample = 0; sample < result[0].samples.size(); sample++) {
            const size_t index = stored_index(result, channel, sample);
            result[channel].samples[sample] = halves ? reference::from_half(bits[index]) : floats[index];
        }
    }
    return result;
}

} // namespace support
