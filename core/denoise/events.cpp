#include "denoise/events.hpp"

#include "base/arithmetic.hpp"
#include "kernels.hpp"
#include "noise/device_model.hpp"

namespace quell {
namespace {

/// Mirrors Level in denoise/residuals.cl.
struct EventLevel {
    cl_int start, width, height;
    cl_float samples, threshold;
    cl_int step;
};
static_assert(sizeof(EventLevel) == 24);

/// The levels are blurs with deviations of about 0.9, 2, 4 and 8 samples. Each has a quarter of the chances of a false
/// alarm that the one before has. At these thresholds, each has about one in 20 million samples.
constexpr std::array level_thresholds = {5.2, 4.9, 4.6, 4.3};
/// A long window reaches no further than its third level does.
constexpr size_t long_window_levels = 3;
/// A short window has taken in part of the frame's own noise and events, so its residual is about this much smaller.
constexpr double short_residual = 0.9;

/// The share of the noise's variance in each band that reaches each level.
std::array<Bands, level_thresholds.size()> find_level_shares() {
    std::array<Bands, level_thresholds.size()> shares{};
    for (int index = 0; index < std::ssize(shares); index++)
        shares[index] = shares_passed([=](double across, double down) {
            return binomial_response(across, 3, index + 1) * binomial_response(down, 3, index + 1);
        });
    return shares;
}

std::vector<EventLevel> lay_out_levels(const PaddedPlane &plane, const NoiseModel &model, bool is_long) {
    static const auto shares = find_level_shares();
    std::vector<EventLevel> levels(is_long ? long_window_levels : level_thresholds.size());
    for (int index = 0, start = 0; EventLevel & level : levels) {
        const int step = 2 << index;
        level = {start,
                 divide_up(plane.width, step),
                 divide_up(plane.height, step),
                 static_cast<float>(1 / model.share_of(shares[index])),
                 static_cast<float>(level_thresholds[index] * (is_long ? 1 : short_residual)),
                 step};
        start += level.width * level.height;
        index++;
    }
    return levels;
}

} // namespace

Events::Events(Device &device, const FrameRing &ring, cl::Buffer gates) : ring_(ring), gates_(std::move(gates)) {
    const std::vector<EventLevel> levels = lay_out_levels(ring.largest_plane(), {}, false);
    const size_t entries = levels.back().start + levels.back().width * levels.back().height;
    pyramid_ = device.allocate(entries * sizeof(cl_float4), "the events");
    added_ = device.allocate(entries * sizeof(cl_float4), "the events");
    const bool is_long = gates_() != nullptr;
    namespace denoise = kernels::denoise;
    const cl::Program program =
        ring.launcher().build(text(denoise::residuals, denoise::outliers,
                                   is_long ? "" : text(denoise::waists, denoise::cells), denoise::events),
                              Defines().set("LONG", is_long));
    if (!is_long) {
        cells_ = device.allocate(sizeof(cl_float4) * levels[1].width * levels[1].height, "the events");
        find_cells_ = cl::Kernel(program, "find_cells");
    }
    reduce_residuals_ = cl::Kernel(program, "reduce_residuals");
    reduce_level_ = cl::Kernel(program, "reduce_level");
    expand_level_ = cl::Kernel(program, "expand_level");
    add_events_ = cl::Kernel(program, "add_events");
}

void Events::run(const Window &window, int plane, const NoiseModel &model, bool keeps_cells, const cl::Buffer &estimate,
                 const cl::Buffer &result) {
    const PaddedPlane &full = ring_.plane(plane);
    const std::vector<EventLevel> levels = lay_out_levels(full, model, gates_() != nullptr);
    const DeviceNoise noise = for_device(model, ring_.is_difference(plane));
    const auto set_common = [&](cl::Kernel &kernel) {
        return set_arguments(kernel, 0, window.frames, window.starts.current, full, estimate, noise);
    };
    const auto launch = [&](const cl::Kernel &kernel, int width, int height) {
        ring_.launcher().device().launch(kernel, cl::NDRange(width, height), {32, 4});
    };

    set_arguments(reduce_residuals_, set_common(reduce_residuals_), ring_.buffer(), ring_.brightness(window.frame),
                  ring_.subsampling(plane), gates_, pyramid_, levels[0]);
    launch(reduce_residuals_, levels[0].width, levels[0].height);
    for (size_t index = 1; index < levels.size(); index++) {
        set_arguments(reduce_level_, set_common(reduce_level_), pyramid_, levels[index - 1], levels[index]);
        launch(reduce_level_, levels[index].width, levels[index].height);
    }
    if (keeps_cells && cells_()) {
        set_arguments(find_cells_, 0, estimate, full, noise, pyramid_, levels[0], levels[1], cells_);
        launch(find_cells_, levels[1].width, levels[1].height);
    }
    for (size_t index = levels.size(); index-- > 0;) {
        set_arguments(expand_level_, 0, pyramid_, gates_, full, noise, added_,
                      index + 1 < levels.size() ? levels[index + 1] : EventLevel{}, levels[index], cells_,
                      cl_int{keeps_cells});
        launch(expand_level_, levels[index].width, levels[index].height);
    }
    set_arguments(add_events_, set_common(add_events_), added_, levels[0], result);
    launch(add_events_, full.width + 2 * plane_padding, full.height + 2 * plane_padding);
}

} // namespace quell
