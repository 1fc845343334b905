// Small steps that the references for events and for the long window share.
#pragma once

#include <algorithm>
#include <vector>

#include "reference/picture.hpp"

namespace reference {

template <typename Value>
Plane plane_of(int width, int height, const Value &value) {
    Plane plane(width, height);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            plane.at(x, y) = value(x, y);
    return plane;
}

inline double unit_range(double value) {
    return std::clamp(value, 0.0, 1.0);
}

/// Weights that add up to 1.
inline std::vector<double> binomial(int taps) {
    std::vector<double> weights = {1};
    while (std::ssize(weights) < taps) {
        weights.push_back(0);
        for (size_t tap = weights.size(); tap-- > 0;)
            weights[tap] = (weights[tap] + (tap ? weights[tap - 1] : 0)) / 2;
    }
    return weights;
}

/// With this many binomial weights along each axis. An even number also halves the size.
inline Plane binomial_blur(const Plane &plane, int taps, Border border) {
    const std::vector<double> weights = binomial(taps);
    const int step = 2 - taps % 2, before = (taps - 1) / 2;
    return plane_of((plane.width + step - 1) / step, (plane.height + step - 1) / step, [&](int x, int y) {
        double sum = 0;
        for (int down = 0; down < taps; down++)
            for (int across = 0; across < taps; across++)
                sum += weights[down] * weights[across] *
                       read(plane, step * x - before + across, step * y - before + down, border);
        return sum;
    });
}

/// A small plane at a sample of one that is `factor` times as large.
inline double enlarged(const Plane &plane, int factor, int x, int y) {
    return interpolate(plane, (x + 0.5) / factor - 0.5, (y + 0.5) / factor - 0.5);
}

} // namespace reference
