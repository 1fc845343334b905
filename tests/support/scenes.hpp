// Seeded test pictures, and statistics of them.
#pragma once

#include <random>

#include "support/formats.hpp"

namespace support {

using Random = std::mt19937;

inline int between(Random &random, int lowest, int highest) {
    return std::uniform_int_distribution(lowest, highest)(random);
}

template <typename T>
T one_of(Random &random, std::initializer_list<T> choices) {
    return choices.begin()[between(random, 0, static_cast<int>(choices.size()) - 1)];
}

/// Replaces each sample with `change(sample)`, as the format can hold it.
template <typename Change>
Clip transformed(const Format &format, Clip clip, const Change &change) {
    for (Picture &picture : clip)
        for (Plane &plane : picture)
            for (double &sample : plane.samples)
                sample = format.quantise(change(sample));
    return clip;
}

Clip with_noise(const Format &format, const Clip &clip, double deviation, unsigned seed);

/// Drifting waves and edges between `low` and `high`, with noise of 4% of that range. By default, the full scale.
Clip noisy_scene(const Format &format, int frames, unsigned seed);
Clip noisy_scene(const Format &format, int frames, unsigned seed, double low, double high);

double mean(const Plane &plane);
double rms_difference(const Plane &a, const Plane &b);
double largest_difference(const Clip &a, const Clip &b);

} // namespace support
