// Pictures in double precision, as the references take them.
#pragma once

#include <cstddef>
#include <vector>

namespace reference {

struct Plane {
    int width = 0, height = 0;
    std::vector<double> samples;

    Plane() = default;
    Plane(int width, int height, double value = 0)
        : width(width), height(height), samples(static_cast<size_t>(width) * height, value) {}

    double &at(int x, int y) { return samples[static_cast<size_t>(y) * width + x]; }
    [[nodiscard]] double at(int x, int y) const { return samples[static_cast<size_t>(y) * width + x]; }
    [[nodiscard]] bool contains(int x, int y) const { return x >= 0 && x < width && y >= 0 && y < height; }
    bool operator==(const Plane &) const = default;
};

using Picture = std::vector<Plane>;
using Clip = std::vector<Picture>;

enum class Border { clamp, mirror, repeat, zero, skip };

/// The sample at any position. A NaN or infinity reads as the mean of its finite 3x3 neighbours.
double read(const Plane &plane, int x, int y, Border border);

/// Linear interpolation, with the edge samples repeated.
double interpolate(const Plane &plane, double x, double y);

} // namespace reference
