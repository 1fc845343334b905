// Non-local means as docs/filters.md defines it, one sample at a time.
#pragma once

#include "reference/picture.hpp"

namespace reference {

struct Nlmeans {
    int patch = 7, window = 15;
    double h = 1, sigma = 0; ///< In the units of the clip that distances are measured on.
    double cutoff = 1.0 / 255;
    bool gauss = false;
    Border border = Border::skip;
    int prev = 0, next = 0;
    std::vector<int> measured_planes; ///< Distances are their mean.
};

struct Place {
    int frame, plane, x, y;
};

/// A weight within 1e-4 of the cutoff may fall either way, so the answer is a range.
struct Interval {
    double low, high;
};

Interval nlmeans(const Clip &clip, const Clip &measured, const Nlmeans &options, Place place);

/// Immerkaer's estimate of the noise deviation.
double immerkaer(const Plane &plane);

} // namespace reference
