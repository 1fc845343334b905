#include "denoise/still_pilot.hpp"

#include <algorithm>

namespace quell {
namespace {

constexpr int patch_radius = 2;
/// In deviations of the noise.
constexpr double h = 0.75;

} // namespace

StillPilot::StillPilot(Device &device, const Workspace &workspace, const Layout &layout, int window_radius)
    : workspace_(workspace), stabilised_(device, layout.as_floats(), 1, "the stabilised frame"),
      filtered_(device, layout.as_floats(), 1, "the pilot") {
    SearchPlan plan = {
        .shape = {patch_radius, window_radius, 1, false, false, 0, QUELL_BORDER_SKIP}, .jobs = {}, .cutoff = 0};
    for (int plane = 0; plane < layout.plane_count(); plane++)
        plan.jobs.push_back({.planes = {plane}, .guide_planes = {}});
    search_ = make_search(device, {stabilised_, nullptr, filtered_}, plan,
                          choose_kernel(device.traits(), plan.shape, QUELL_NLMEANS_KERNEL_AUTO));
    stabilise_ = workspace.kernel("stabilise");
    unstabilise_ = workspace.kernel("unstabilise");
}

void StillPilot::add(int64_t frame, int plane, const Noise &noise, double strength) {
    const Grid &grid = workspace_.plane(plane);
    set_arguments(stabilise_, 0, workspace_.ring(), workspace_.start(frame), grid, noise, stabilised_.buffer(),
                  stabilised_.planes(), plane);
    workspace_.launch_samples(stabilise_, grid.width, grid.height);
    strengths_[plane] = {.h = h * strength, .sigma = strength};
}

void StillPilot::search() {
    if (std::ranges::any_of(strengths_, [](Strength strength) { return strength.h > 0; }))
        search_->run({}, strengths_);
    strengths_ = {};
}

void StillPilot::write(int plane, const Noise &noise, const cl::Buffer &pilot) {
    const Grid &grid = workspace_.plane(plane);
    set_arguments(unstabilise_, 0, pilot, grid, noise, filtered_.buffer(), filtered_.planes(), plane);
    workspace_.launch_padded(unstabilise_, grid);
}

} // namespace quell
