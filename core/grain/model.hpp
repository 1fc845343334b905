// AV1's film grain parameters, by the names of its specification.
#pragma once

#include "grain/autoregression.hpp"

namespace quell::grain {

struct Model {
    struct Point {
        int level, scaling;
    };
    struct Plane {
        std::vector<Point> points; ///< None for a plane without grain.
        std::array<int, neighbour_count + 1> ar_coeffs{};
    };

    int ar_coeff_shift = 6, grain_scale_shift = 0, scaling_shift = 8;
    std::array<Plane, 3> planes;
};

/// The parameters with which a decoder adds noise like that which was removed.
Model fit_model(const Removed &removed);

} // namespace quell::grain
