#include "denoise/events.hpp"

#include <numbers>

#include "base/arithmetic.hpp"
#include "kernels.hpp"
#include "noise/device_model.hpp"

namespace quell {
namespace {

/// Mirrors Level in denoise/events.cl.
struct EventLevel {
    cl_int start, width, height;
    cl_float samples, threshold;
    cl_int unused = 0;
};

/// The levels are blurs with deviations of about 0.9, 2, 4 and 8 samples. Each is as good as a mean of this many.
constexpr std::array level_samples = {10.24, 49.9, 209.0, 846.0};
/// Coarser levels have fewer chances of a false alarm.
constexpr std::array level_thresholds = {4.2, 3.6, 3.2, 3.0};
/// A short window has taken in part of the frame's own noise and events, so its residual is smaller.
constexpr double long_window_margin = 0.2;

std::vector<EventLevel> lay_out_levels(const PaddedPlane &plane, const NoiseModel &model, bool has_sides) {
    std::vector<EventLevel> levels;
    for (int index = 0, start = 0; index < std::ssize(level_samples); index++) {
        const double coarseness = index == 0 ? fine_coarseness(model) : model.spectrum[0];
        const EventLevel &level = levels.emplace_back(
            EventLevel{start, divide_up(plane.width, 2 << index), divide_up(plane.height, 2 << index),
                       static_cast<float>(level_samples[index] / coarseness),
                       static_cast<float>(level_thresholds[index] + (has_sides ? long_window_margin : 0))});
        start += level.width * level.height;
    }
    return levels;
}

} // namespace

double fine_coarseness(const NoiseModel &model) {
    const auto passed = [](int band) { return std::pow(std::cos(std::numbers::pi * (2 * band + 0.5) / 16), 6); };
    double sum = 0, weights = 0;
    for (int band = 0; band < band_count; band++) {
        const double weight = passed(band / 4) * passed(band % 4);
        sum += weight * model.spectrum[band];
        weights += weight;
    }
    return sum / weights;
}

Events::Events(Device &device, const FrameRing &ring, bool has_sides) : ring_(ring), has_sides_(has_sides) {
    const EventLevel last = lay_out_levels(ring.largest_plane(), {}, false).back();
    const size_t entries = last.start + last.width * last.height;
    pyramid_ = device.allocate(entries * sizeof(cl_float4), "the events");
    gates_ = device.allocate(entries * sizeof(cl_float2), "the events");
    const cl::Program program = ring.launcher().build(kernels::denoise::events, Defines().set("SIDES", has_sides));
    reduce_residuals_ = cl::Kernel(program, "reduce_residuals");
    reduce_level_ = cl::Kernel(program, "reduce_level");
    expand_level_ = cl::Kernel(program, "expand_level");
    add_events_ = cl::Kernel(program, "add_events");
}

void Events::run(const Window &window, int plane, const NoiseModel &model, const cl::Buffer &estimate,
                 const EventSides &sides, const cl::Buffer &result) {
    const PaddedPlane &full = ring_.plane(plane);
    const std::vector<EventLevel> levels = lay_out_levels(full, model, has_sides_);
    const DeviceNoise noise = for_device(model, ring_.is_difference(plane));
    const std::array<cl_float2, 2> shares = {sides.counts, sides.weights};
    const auto set_common = [&](cl::Kernel &kernel) {
        return set_arguments(kernel, 0, window.frames, window.starts.current, full, estimate, sides.context, noise,
                             shares);
    };
    const auto launch = [&](const cl::Kernel &kernel, int width, int height) {
        ring_.launcher().device().launch(kernel, cl::NDRange(width, height), {32, 4});
    };

    set_arguments(reduce_residuals_, set_common(reduce_residuals_), ring_.buffer(), ring_.brightness(window.frame),
                  ring_.subsampling(plane), pyramid_, gates_, levels[0]);
    launch(reduce_residuals_, levels[0].width, levels[0].height);
    for (size_t index = 1; index < levels.size(); index++) {
        set_arguments(reduce_level_, 0, pyramid_, gates_, levels[index - 1], levels[index], noise, shares);
        launch(reduce_level_, levels[index].width, levels[index].height);
    }
    for (size_t index = levels.size(); index-- > 0;) {
        set_arguments(expand_level_, 0, pyramid_, gates_, index + 1 < levels.size() ? levels[index + 1] : EventLevel{},
                      levels[index], shares);
        launch(expand_level_, levels[index].width, levels[index].height);
    }
    set_arguments(add_events_, set_common(add_events_), pyramid_, levels[0], result);
    launch(add_events_, full.width + 2 * plane_padding, full.height + 2 * plane_padding);
}

} // namespace quell
