#include "reference/picture.hpp"

#include <algorithm>
#include <cmath>

namespace reference {
namespace {

int bring_inside(int position, int size, Border border) {
    while (position < 0 || position >= size) {
        if (border == Border::repeat)
            position += position < 0 ? size : -size;
        else if (border == Border::mirror)
            position = position < 0 ? -1 - position : 2 * size - 1 - position;
        else
            position = std::clamp(position, 0, size - 1);
    }
    return position;
}

double mean_of_finite_neighbours(const Plane &plane, int x, int y) {
    double sum = 0;
    int count = 0;
    for (int row = y - 1; row <= y + 1; row++) {
        for (int column = x - 1; column <= x + 1; column++) {
            if (plane.contains(column, row) && std::isfinite(plane.at(column, row))) {
                sum += plane.at(column, row);
                count++;
            }
        }
    }
    return count ? sum / count : 0;
}

} // namespace

double read(const Plane &plane, int x, int y, Border border) {
    if (border == Border::zero && !plane.contains(x, y))
        return 0;
    x = bring_inside(x, plane.width, border);
    y = bring_inside(y, plane.height, border);
    return std::isfinite(plane.at(x, y)) ? plane.at(x, y) : mean_of_finite_neighbours(plane, x, y);
}

double interpolate(const Plane &plane, double x, double y) {
    const int left = static_cast<int>(std::floor(x));
    const int top = static_cast<int>(std::floor(y));
    const auto along = [&](int row) {
        return std::lerp(read(plane, left, row, Border::clamp), read(plane, left + 1, row, Border::clamp), x - left);
    };
    return std::lerp(along(top), along(top + 1), y - top);
}

} // namespace reference
