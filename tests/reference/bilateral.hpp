#pragma once

#include "reference/picture.hpp"

namespace reference {

struct Bilateral {
    double sigma_x, sigma_y;
    int radius_x, radius_y;
    double sigma_range; ///< In the guide's units.
    Border border;
    std::vector<int> measured_planes; ///< Of the guide. Their squared differences are averaged.
};

double bilateral(const Plane &plane, const Picture &guide, const Bilateral &options, int x, int y);

} // namespace reference
