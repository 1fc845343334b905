#include "reference/network.hpp"

#include <cmath>

namespace reference {
namespace {

Plane convolve_channel(const quell::LayerWeights &layer, const Picture &input, int output) {
    const int stride = layer.taps == 2 ? 2 : 1;
    const int first = layer.taps == 3 ? -1 : 0;
    const auto *bytes = reinterpret_cast<const unsigned char *>(layer.halves);
    bytes += ptrdiff_t{2} * output * layer.inputs * layer.taps * layer.taps;
    Plane sums(input[0].width / stride, input[0].height / stride);
    for (const Plane &channel : input) {
        for (int tap = 0; tap < layer.taps * layer.taps; tap++, bytes += 2) {
            const double weight = from_half(bytes[0] + 256 * bytes[1]);
            for (int y = 0; y < sums.height; y++) {
                for (int x = 0; x < sums.width; x++) {
                    const int from_x = stride * x + first + tap % layer.taps;
                    const int from_y = stride * y + first + tap / layer.taps;
                    sums.at(x, y) += channel.contains(from_x, from_y) ? weight * channel.at(from_x, from_y) : 0;
                }
            }
        }
    }
    for (double &sum : sums.samples)
        sum = output % 32 < layer.rectified ? std::max(sum, 0.0) : sum;
    return sums;
}

Picture enlarged(const Picture &sums) {
    Picture result(sums.size() / 4, Plane(2 * sums[0].width, 2 * sums[0].height));
    for (int channel = 0; channel < std::ssize(result); channel++)
        for (int y = 0; y < result[0].height; y++)
            for (int x = 0; x < result[0].width; x++)
                result[channel].at(x, y) =
                    sums[(channel / 32 * 4 + y % 2 * 2 + x % 2) * 32 + channel % 32].at(x / 2, y / 2);
    return result;
}

} // namespace

double from_half(unsigned bits) {
    const int exponent = static_cast<int>(bits >> 10U) % 32;
    const double size =
        exponent == 31 ? NAN : std::ldexp(bits % 1024 + (exponent ? 1024 : 0), std::max(exponent, 1) - 25);
    return bits >> 15U ? -size : size;
}

Picture run_network(quell::Layers layers, const Picture &input) {
    std::vector<Picture> outputs;
    for (const quell::LayerWeights &layer : layers) {
        Picture sums;
        for (int output = 0; output < layer.outputs; output++)
            sums.push_back(convolve_channel(layer, outputs.empty() ? input : outputs.back(), output));
        if (layer.enlarges)
            sums = enlarged(sums);
        for (size_t channel = 0; channel < sums.size() && layer.skip >= 0; channel++)
            for (size_t index = 0; index < sums[channel].samples.size(); index++)
                sums[channel].samples[index] += outputs[layer.skip][channel].samples[index];
        outputs.push_back(sums);
    }
    return outputs.back();
}

} // namespace reference
