#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace quell {

/// A function of the level that is straight between its points and constant outside them. With no points it is 1.
struct Curve {
    struct Point {
        double level, value;
    };
    std::vector<Point> points; ///< By rising level.

    [[nodiscard]] double at(double level) const {
        if (points.empty())
            return 1;
        const auto above = std::ranges::upper_bound(points, level, {}, &Point::level);
        if (above == points.begin() || above == points.end())
            return (above == points.begin() ? points.front() : points.back()).value;
        const Point &below = above[-1];
        return std::lerp(below.value, above->value, (level - below.level) / (above->level - below.level));
    }
};

} // namespace quell
