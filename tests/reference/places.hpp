// What the long window asks of one place and of those round it.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "reference/classic.hpp"
#include "reference/planes.hpp"

namespace reference {

inline double near(const Plane &plane, int x, int y) {
    return read(plane, x, y, Border::clamp);
}

/// The least or the greatest value within a distance of a sample.
inline double extreme(const Plane &plane, int x, int y, int distance, double sign) {
    double found = -INFINITY;
    for (int down = -distance; down <= distance; down++)
        for (int across = -distance; across <= distance; across++)
            found = std::max(found, sign * near(plane, x + across, y + down));
    return sign * found;
}

/// The greatest, times `sign`, of the four samples of half the size that lie `distance` out from a place's corners.
inline double quarters(const Plane &plane, int x, int y, double sign = 1, int distance = 0) {
    double found = -INFINITY;
    for (const int down : {-distance, 1 + distance})
        for (const int across : {-distance, 1 + distance})
            found = std::max(found, sign * near(plane, 2 * x + across, 2 * y + down));
    return sign * found;
}

inline double surprise(double ratio, int freedom) {
    const double spread = (2.0 / freedom + 0.06 * 0.06) / 9;
    return ratio > 1 ? (std::cbrt(ratio) - 1 + spread) / std::sqrt(spread) : 0;
}

inline double fitted(double evidence) {
    return unit_range(evidence - 3.5);
}

inline double beyond(double value, double limit) {
    return unit_range(2 * value / limit - 1.5);
}

/// If all within two places of (x, y) were one cell, answers would go with the square of the height above the ground.
/// Returns the most by which one falls short of that, if the one that answers most is bright.
inline double missing_answers(const Plane &answers, const Plane &level, double ground, int x, int y) {
    std::vector<std::pair<double, double>> places; // Their answers and their heights.
    for (int down = -2; down <= 2; down++)
        for (int across = std::abs(down) - 2; across <= 2 - std::abs(down); across++)
            places.emplace_back(near(answers, x + across, y + down), near(level, x + across, y + down) - ground);
    const auto [most, top] = std::ranges::max(places);
    double missing = 0;
    for (const auto &[own, height] : places)
        missing = std::max(missing, most * std::pow(unit_range(height / top), 2) - own);
    return most > 0 ? missing * beyond(top / (extreme(level, x, y, 2, 1) - ground), 0.7) : 0;
}

/// Whether the quarter of a place that varies most is a tiny cell, beside which another varies less. `levels` and the
/// `ratios` of variances have half the size.
inline double has_twin(const Plane &levels, const Plane &ratios, double deviation, int freedom, int x, int y) {
    using Sample = std::pair<int, int>;
    const auto in = [](const Plane &plane) { return [&plane](Sample at) { return near(plane, at.first, at.second); }; };
    const std::vector<Sample> parts = {{2 * x, 2 * y}, {2 * x + 1, 2 * y}, {2 * x, 2 * y + 1}, {2 * x + 1, 2 * y + 1}};
    const auto [column, row] = std::ranges::max(parts, {}, in(ratios));
    std::vector<Sample> circle;
    double mean = 0;
    for (int step = 0; step < 12; step++) {
        const double angle = step * std::numbers::pi / 6;
        circle.emplace_back(column + std::lround(2.1 * std::cos(angle)), row + std::lround(2.1 * std::sin(angle)));
        mean += in(levels)(circle.back()) / 12;
    }
    const Sample twin = std::ranges::max(circle, {}, in(levels));
    const double ground = in(levels)(std::ranges::min(circle, {}, in(levels)));
    const double height = near(levels, column, row) - ground, other = std::min(in(levels)(twin)-ground, height);
    double between = -ground;
    for (const int up : {0, 1})
        between += near(levels, (column + twin.first + up) >> 1, (row + twin.second + up) >> 1) / 2;
    const double missing = surprise(near(ratios, column, row), freedom) * std::pow(other / height, 2) -
                           surprise(in(ratios)(twin), freedom);
    return height > 0 ? unit_range(missing - 1.5) * (1 - beyond((mean - ground) / height, 0.32)) *
                            beyond(other / between, 0.9) * beyond(height / deviation, 1)
                      : 0;
}

} // namespace reference
