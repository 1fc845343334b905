#include "denoise/long_window.hpp"

#include "base/arithmetic.hpp"
#include "kernels.hpp"
#include "noise/device_model.hpp"

namespace quell {
namespace {

/// Mirrors Variation in denoise/places.cl.
struct DeviceVariation {
    std::array<cl_float, Scales::count> noise_shares;
    cl_float persistence;
    cl_int first_scale;
    cl_ulong size;
};
static_assert(sizeof(DeviceVariation) == 40);

/// Of Place in denoise/places.cl, and the samples on its side.
constexpr size_t place_bytes = 4 * sizeof(cl_float4);
constexpr int place_side = 4;

const ClassicRecipe mean_recipe = {.passes = {{8, false}, {8, true}}, .still_passes = {}, .has_coarse_scale = false};

cl_int2 count_cells_of(const PaddedPlane &plane, int side) {
    return {{divide_up(plane.width, side), divide_up(plane.height, side)}};
}

} // namespace

LongWindow::LongWindow(Device &device, const FrameRing &ring, const Frames &source, ClassicStage &classic,
                       SpikeFilter *spikes, int span, bool live)
    : ring_(ring), classic_(classic), spikes_(spikes), earlier_frames_(live ? 2 * span : span),
      groups_(device, ring, source, span) {
    const char *purpose = "the long window of span";
    const auto for_cells = [&](int side, size_t bytes) {
        const cl_int2 cells = count_cells_of(ring.largest_plane(), side);
        return device.allocate(bytes * cells.s[0] * cells.s[1], purpose);
    };
    if (spikes)
        without_spikes_ = ring.allocate_planes(device, purpose);
    lasting_ = ring.allocate_planes(device, purpose);
    fitted_ = ring.allocate_planes(device, purpose);
    moments_ = for_cells(2, sizeof(cl_float4));
    changes_ = for_cells(2, sizeof(float));
    ties_ = for_cells(place_side, sizeof(cl_float2));
    followed_ = for_cells(place_side, sizeof(float));
    apart_ = for_cells(place_side, sizeof(cl_float2));
    climbs_ = for_cells(1, sizeof(cl_float4));
    contacts_ = for_cells(place_side, sizeof(float));
    places_ = for_cells(place_side, place_bytes);
    lines_ = for_cells(place_side, sizeof(cl_float4));
    gates_ = for_cells(place_side, sizeof(cl_float4));
    moving_ = for_cells(place_side, sizeof(float));
    differences_ = for_cells(block_side, sizeof(float));

    const cl::Program program =
        ring.launcher().build(text(kernels::denoise::scales, kernels::denoise::places, kernels::denoise::surroundings,
                                   kernels::denoise::waists, kernels::denoise::contacts, kernels::denoise::brightness,
                                   kernels::denoise::cores, kernels::denoise::footprints, kernels::denoise::choose),
                              {});
    find_moments_ = cl::Kernel(program, "find_moments");
    judge_places_ = cl::Kernel(program, "judge_places");
    find_cores_ = cl::Kernel(program, "find_cores");
    find_contacts_ = cl::Kernel(program, "find_contacts");
    fit_places_ = cl::Kernel(program, "fit_places");
    follow_footprints_ = cl::Kernel(program, "follow_footprints");
    refit_lines_ = cl::Kernel(program, "refit_lines");
    add_lines_ = cl::Kernel(program, "add_lines");
    compare_ = cl::Kernel(program, "compare_results");
    choose_ = cl::Kernel(program, "choose_result");
    classic.prepare(mean_recipe);
}

void LongWindow::run(const Window &window, int plane, const NoiseModel &model, double persistence,
                     const cl::Buffer &result) {
    denoise_mean(window, plane, model.times(persistence));
    fit_brightness(window, plane, model, persistence);
    choose(window, plane, model, result);
}

void LongWindow::denoise_mean(const Window &window, int plane, const NoiseModel &model) {
    Window mean = window.with_planes(groups_.mean());
    mean.averaged = groups_.totals();
    if (spikes_) {
        spikes_->clean_plane(mean, plane, model, without_spikes_);
        mean.frames = without_spikes_;
    }
    FrameNoise of_mean{};
    of_mean[plane].model = model;
    classic_.run(mean_recipe, mean, of_mean, {1, 1, 1, 1}, 1U << plane, lasting_);
}

void LongWindow::fit_brightness(const Window &window, int plane, const NoiseModel &model, double persistence) {
    const PaddedPlane &padded = ring_.plane(plane);
    const DeviceNoise noise = for_device(model, ring_.is_difference(plane));
    const Groups::Variation shown = groups_.measure(plane, noise.unit);
    const DeviceVariation variation = {Scales::noise_shares(model), static_cast<float>(persistence),
                                       Scales::index_of(plane, 0), shown.scales.size()};
    const cl_int2 halves = count_cells_of(padded, 2), places = count_cells_of(padded, place_side);
    const auto launch = [&](const cl::Kernel &kernel, cl_int2 size) {
        ring_.launcher().device().launch(kernel, cl::NDRange(size.s[0], size.s[1]), {32, 4});
    };

    set_arguments(find_moments_, 0, lasting_, window.frames, window.starts.current, padded, noise, moments_, halves);
    launch(find_moments_, halves);
    const auto set_shown = [&](cl::Kernel &kernel) {
        return set_arguments(kernel, 0, shown.scales.table(), variation, shown.means, shown.variances, shown.totals,
                             noise, ring_.buffer(), ring_.brightness(window.frame), moments_, halves);
    };
    set_arguments(judge_places_, set_shown(judge_places_), places_, places);
    launch(judge_places_, places);
    set_arguments(find_contacts_, 0, lasting_, padded, noise, moments_, halves, places_, places, contacts_);
    launch(find_contacts_, places);
    set_arguments(fit_places_, 0, places_, contacts_, places, lines_, shown.totals, gates_, moving_, ties_, followed_,
                  apart_);
    launch(fit_places_, places);
    set_core_arguments(find_cores_, plane, model);
    ring_.launcher().on_samples(find_cores_, padded.width, padded.height);
    set_arguments(follow_footprints_, set_shown(follow_footprints_), followed_, places, changes_);
    launch(follow_footprints_, halves);
    set_arguments(refit_lines_, 0, places_, ties_, places, moments_, changes_, halves, lines_);
    launch(refit_lines_, places);
    set_arguments(add_lines_, 0, lasting_, padded, noise, lines_, places, changes_, halves, fitted_);
    ring_.launcher().on_samples(add_lines_, padded.width + block_side, padded.height + block_side);
}

cl_uint LongWindow::set_core_arguments(cl::Kernel &kernel, int plane, const NoiseModel &model) const {
    const PaddedPlane &padded = ring_.plane(plane);
    return set_arguments(kernel, 0, lasting_, padded, for_device(model, ring_.is_difference(plane)), apart_,
                         count_cells_of(padded, place_side), climbs_);
}

void LongWindow::choose(const Window &window, int plane, const NoiseModel &model, const cl::Buffer &result) {
    const PaddedPlane &padded = ring_.plane(plane);
    const cl_int2 blocks = count_cells_of(padded, block_side);
    set_arguments(compare_, 0, lasting_, fitted_, result, padded, for_device(model, ring_.is_difference(plane)),
                  ring_.buffer(), ring_.brightness(window.frame), ring_.subsampling(plane), moving_, differences_,
                  blocks);
    ring_.launcher().on_blocks(compare_, blocks.s[0], blocks.s[1]);
    set_arguments(choose_, set_core_arguments(choose_, plane, model), window.frames, window.starts.current, fitted_,
                  result, static_cast<float>(1 + window.starts.count), differences_, blocks, groups_.totals());
    ring_.launcher().on_samples(choose_, padded.width, padded.height);
}

} // namespace quell
