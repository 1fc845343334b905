// The denoiser's stage for events, in double precision.
#pragma once

#include <functional>

#include "reference/picture.hpp"

namespace reference {

/// What a long window lets through, from 0 to 1, for each place of 4x4 samples.
struct Gates {
    Plane full, fine, middle, region;
};

/// The estimate with what stands out of the frame's residual put back, and without a long window that of its cells. The
/// noise is white, with `variance(level)`, of which `gain` times the level is that of photons.
Plane with_events(const Plane &frame, const Plane &estimate, const std::function<double(double)> &variance, double gain,
                  const Gates *long_window = nullptr);

} // namespace reference
