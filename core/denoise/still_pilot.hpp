#pragma once

#include "motion/window.hpp"
#include "nlm/search.hpp"
#include "noise/model.hpp"

namespace quell {

/// For each plane, the factor on the deviation of its noise. 0 leaves the plane as it is.
using PlaneStrengths = std::array<double, QUELL_MAX_PLANES>;

/// A first estimate for planes that have no neighbours in time: non-local means on the variance-stabilised plane.
/// Its errors have little in common with a transform's, so it is a better pilot than a threshold gives.
class StillPilot {
public:
    StillPilot(Device &device, const FrameRing &ring, int search_radius);

    /// Enqueues the filtering of the planes that have a strength, all in one search. They must have some noise.
    void run(const Window &window, const FrameNoise &noise, const PlaneStrengths &strengths, const cl::Buffer &result);

private:
    const FrameRing &ring_;
    Frames stabilised_, filtered_;
    std::unique_ptr<Search> search_;
    cl::Kernel stabilise_, unstabilise_;
};

} // namespace quell
