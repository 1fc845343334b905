#include "support/scenes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace support {

Clip with_noise(const Format &format, const Clip &clip, double deviation, unsigned seed) {
    Random random(seed);
    std::normal_distribution<double> noise;
    return transformed(format, clip, [&](double sample) { return sample + deviation * noise(random); });
}

Clip noisy_scene(const Format &format, int frames, unsigned seed) {
    return noisy_scene(format, frames, seed, 0, format.full_scale());
}

Clip noisy_scene(const Format &format, int frames, unsigned seed, double low, double high) {
    Clip clip(frames, format.blank());
    for (int frame = 0; frame < frames; frame++) {
        for (int index = 0; Plane & plane : clip[frame]) {
            const double phase = seed + 2.0 * index++;
            for (int y = 0; y < plane.height; y++) {
                for (int x = 0; x < plane.width; x++) {
                    const double wave = 0.2 * std::sin(0.05 * (x + frame) + 0.03 * y + phase);
                    const double edge = ((x + frame + 2 * y) / 23) % 2 ? 0.2 : -0.2;
                    plane.at(x, y) = low + (high - low) * (0.5 + wave + edge);
                }
            }
        }
    }
    return with_noise(format, clip, 0.04 * (high - low), seed);
}

double mean(const Plane &plane) {
    return std::accumulate(plane.samples.begin(), plane.samples.end(), 0.0) / static_cast<double>(plane.samples.size());
}

double rms_difference(const Plane &a, const Plane &b) {
    Plane squares = a;
    std::ranges::transform(a.samples, b.samples, squares.samples.begin(),
                           [](double x, double y) { return (x - y) * (x - y); });
    return std::sqrt(mean(squares));
}

double largest_difference(const Clip &a, const Clip &b) {
    if (a.empty() || a.size() != b.size())
        return INFINITY;
    double largest = 0;
    for (size_t frame = 0; frame < a.size(); frame++) {
        for (size_t plane = 0; plane < a[frame].size(); plane++) {
            for (size_t index = 0; index < a[frame][plane].samples.size(); index++) {
                const double difference = std::abs(a[frame][plane].samples[index] - b[frame][plane].samples.at(index));
                largest = std::isnan(difference) ? INFINITY : std::max(largest, difference);
            }
        }
    }
    return largest;
}

} // namespace support
