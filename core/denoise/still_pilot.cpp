#include "denoise/still_pilot.hpp"

#include "noise/device_model.hpp"

namespace quell {
namespace {

constexpr int patch_radius = 2;
/// In deviations of the noise.
constexpr double h = 0.75;

/// A transform of a plane's own level cannot even out noise that follows another plane's.
NoiseModel by_own_level(const NoiseModel &model, bool is_difference) {
    return is_difference ? NoiseModel{.intercept = model.variance(), .least = model.variance()} : model;
}

} // namespace

StillPilot::StillPilot(Device &device, const FrameRing &ring, int search_radius)
    : ring_(ring), stabilised_(device, ring.layout().as_floats(), 1, "the stabilised frame"),
      filtered_(device, ring.layout().as_floats(), 1, "the pilot"), stabilise_(ring.launcher().kernel("stabilise")),
      unstabilise_(ring.launcher().kernel("unstabilise")) {
    SearchPlan plan = {
        .shape = {patch_radius, search_radius, 1, false, false, 0, QUELL_BORDER_SKIP}, .jobs = {}, .cutoff = 0};
    for (int plane = 0; plane < ring.layout().plane_count(); plane++)
        plan.jobs.push_back({.planes = {plane}, .guide_planes = {}});
    search_ = make_search(device, {stabilised_, nullptr, filtered_}, plan,
                          choose_kernel(device.traits(), plan.shape, QUELL_NLMEANS_KERNEL_AUTO));
}

void StillPilot::run(const Window &window, const FrameNoise &noise, const PlaneStrengths &strengths,
                     const cl::Buffer &result) {
    std::vector<std::pair<int, NoiseModel>> models;
    Strengths searches;
    for (int index = 0; index < QUELL_MAX_PLANES; index++) {
        if (strengths[index] > 0) {
            models.emplace_back(index, by_own_level(noise[index].model, ring_.is_difference(index)));
            searches[index] = {.h = h * strengths[index], .sigma = strengths[index]};
        }
    }
    for (const auto &[index, model] : models) {
        const PaddedPlane &plane = ring_.plane(index);
        set_arguments(stabilise_, 0, window.frames, window.starts.current, plane, for_device(model, false),
                      straighten(model).there, stabilised_.buffer(), stabilised_.planes(), index);
        ring_.launcher().on_samples(stabilise_, plane.width, plane.height);
    }
    if (!models.empty())
        search_->run({}, searches);
    for (const auto &[index, model] : models) {
        set_arguments(unstabilise_, 0, result, ring_.plane(index), for_device(model, false), straighten(model).back,
                      filtered_.buffer(), filtered_.planes(), index);
        ring_.launcher().on_padded(unstabilise_, ring_.plane(index));
    }
}

} // namespace quell
