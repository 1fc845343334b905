#pragma once

#include "denoise/workspace.hpp"
#include "nlm/search.hpp"

namespace quell {

/// A first estimate for planes that have no neighbours in time: non-local means on the variance-stabilised plane.
/// Its errors have little in common with a transform's, so it is a better pilot than a threshold gives.
class StillPilot {
public:
    StillPilot(Device &device, const Workspace &workspace, const Layout &layout, int window_radius);

    /// Adds a plane of the frame to the next search.
    void add(int64_t frame, int plane, const Noise &noise, double strength);
    /// Filters the planes added, all in one launch.
    void search();
    /// Writes one of them as a padded plane.
    void write(int plane, const Noise &noise, const cl::Buffer &pilot);

private:
    const Workspace &workspace_;
    Frames stabilised_, filtered_;
    std::unique_ptr<Search> search_;
    Strengths strengths_;
    cl::Kernel stabilise_, unstabilise_;
};

} // namespace quell
