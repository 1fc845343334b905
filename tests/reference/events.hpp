// The denoiser's stage for events, in double precision.
#pragma once

#include <functional>

#include "reference/picture.hpp"

namespace reference {

/// The estimate with what stands out of the frame's residual put back. The noise is white, with `variance(level)`.
Plane with_events(const Plane &frame, const Plane &estimate, const std::function<double(double)> &variance);

} // namespace reference
