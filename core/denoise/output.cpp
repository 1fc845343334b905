#include "denoise/output.hpp"

#include <bit>
#include <cfloat>
#include <numeric>
#include <utility>

#include "base/arithmetic.hpp"
#include "kernels.hpp"
#include "motion/opponents.hpp"
#include "noise/device_model.hpp"

namespace quell {
namespace {

constexpr int square_side = 32;
constexpr size_t square_items_down = 4, gpu_balance_items = 256;
/// Mirrors DITHER_SMOOTH in denoise/output.cl.
constexpr int dither_smooth = 2;

/// These three mirror their namesakes in denoise/restore.cl, denoise/balance.cl and denoise/output.cl.
struct Restoring {
    cl_int2 subsampling;
    DeviceNoise noise;
    cl_float strength;
    cl_int spots;
};

struct Balancing {
    cl_float to_room;
    cl_int is_local, is_kept;
};
static_assert(sizeof(Restoring) == 160 && sizeof(Balancing) == 12);

struct Finish {
    cl_float keep, mid_grey;
    cl_int show, dither;
    cl_float to_units;
};
static_assert(sizeof(Finish) == 20);

/// Under a tenth of a photon a sample, single photons pass for events, and putting them back would add light.
bool is_starved(const NoiseModel &model) {
    const double light = model.gain > 0 ? model.line_at(model.level) / model.gain : INFINITY; // Above black.
    return light * light < 0.1 * model.variance();
}

Squares allocate_squares(Device &device, const FrameRing &ring) {
    Squares squares;
    for (int index = 0; index < ring.layout().plane_count(); index++) {
        const Plane &plane = ring.layout().planes()[index];
        const int count = divide_up(plane.width, square_side) * divide_up(plane.height, square_side);
        squares.counts.s[index] = count;
        squares.stride = std::max(squares.stride, 1 + count);
    }
    squares.buffer =
        device.allocate(sizeof(cl_float4) * squares.stride * ring.layout().plane_count(), "the mean changes");
    return squares;
}

} // namespace

Output::Output(Device &device, const Reel &reel, const StreamSpec &spec, const Storage &storage,
               const quell_denoise_params &params)
    : ring_(reel.ring()), storage_(storage), depth_(spec.async_depth),
      clips_(!spec.layout.is_float() && !spec.float_output), has_spikes_(params.spikes == QUELL_SPIKES_REMOVE),
      mid_grey_(static_cast<float>(spec.layout.is_float() ? 0.5 : (spec.full_scale() + 1) / 2)),
      losses_stride_(Launcher::count_groups(spec.layout.format().width, spec.layout.format().height)),
      losses_bytes_(sizeof(float) * losses_stride_ * spec.layout.plane_count()),
      removed_(ring_.allocate_planes(device, "the removed noise")), squares_(allocate_squares(device, ring_)),
      copies_(device, losses_bytes_ * depth_) {
    for (int slot = 0; slot < depth_; slot++)
        losses_.push_back(device.table(std::vector<float>(losses_bytes_ / sizeof(float))));
    if (params.repair)
        fades_.emplace(reel, square_side);
}

size_t Output::balance_items() const {
    const Launcher &launcher = ring_.launcher();
    return launcher.lanes() == 1 ? gpu_balance_items : square_side / launcher.sample_lanes() * square_items_down;
}

void Output::prepare(bool for_classic) {
    if (std::exchange(is_for_classic_, for_classic) == for_classic)
        return;
    const quell_format &format = ring_.layout().format();
    Defines defines;
    storage_.define(defines);
    defines.set("LANES", ring_.launcher().sample_lanes())
        .set("RESTORES", for_classic)
        .set("HAS_SPIKES", has_spikes_)
        .set("HAS_REGIONS", for_classic || ring_.layout().colour_plane_count() == 1)
        .set("SQUARE_SIDE", square_side)
        .set("SQUARE_ITEMS_DOWN", square_items_down)
        .set("BALANCE_ITEMS", static_cast<int64_t>(balance_items()));
    defines.set("LINEAR", ring_.shape().linear_white > 0)
        .set("HAS_ALPHA", format.has_alpha && ring_.layout().plane_count() == 4);
    const cl::Program program =
        ring_.launcher().build(text(kernels::motion::lanes, kernels::motion::seen, kernels::denoise::outliers,
                                    kernels::denoise::restore, kernels::denoise::balance, kernels::denoise::output),
                               defines);
    find_removed_ = cl::Kernel(program, "find_removed");
    measure_balance_ = cl::Kernel(program, "measure_balance");
    write_planes_ = cl::Kernel(program, "write_planes");
    write_rgb_ = cl::Kernel(program, "write_rgb");
}

void Output::balance(const Squares &squares, unsigned planes, int64_t frame, Run run) {
    cl_int4 counts{};
    for (int plane = 0; plane < QUELL_MAX_PLANES && !fades_; plane++) // Flicker and dirt do change the mean.
        counts.s[plane] = has_plane(planes, plane) ? squares.counts.s[plane] : 0;
    set_arguments(measure_balance_, 0, counts, squares.buffer, squares.stride);
    ring_.launcher().device().launch(measure_balance_, {std::bit_width(planes) * balance_items()}, {balance_items()});
    if (fades_ && has_plane(planes, 0))
        fades_->measure(frame, run, squares.buffer);
}

void Output::write(const Window &window, Run run, const FrameNoise &noise, const PlaneStrengths &classic,
                   const cl::Buffer &result, unsigned planes, const quell_denoise_params &params,
                   const Squares *measured) {
    const unsigned rgb = ring_.shape().opponents ? planes & colour_planes : 0;
    std::array<Restoring, QUELL_MAX_PLANES> restorings{};
    std::array<Balancing, QUELL_MAX_PLANES> balancings{};
    double unit = ring_.layout().is_float() ? FLT_MIN : 1;
    for (int plane = 0; plane < QUELL_MAX_PLANES; plane++) {
        const double deviation = std::sqrt(noise[plane].model.variance());
        unit = std::max({unit, deviation, 1e-6 * (noise[plane].brightest - noise[plane].darkest)});
        if (deviation == 0)
            continue;
        const bool is_difference = ring_.is_difference(plane);
        // The mean of a square of colour is itself a blotch. A long window keeps means and spots by itself.
        const bool is_short = params.span == 0;
        if (classic[plane] > 0)
            restorings[plane] = {ring_.subsampling(plane), for_device(noise[plane].model, is_difference),
                                 static_cast<float>(classic[plane]), is_short};
        // Grey frames may be photon counts, and the network shifts the darkest of those.
        if (classic[plane] > 0 || (ring_.layout().colour_plane_count() == 1 && !params.repair))
            balancings[plane] = {clips_ && !rgb ? static_cast<float>(1 / deviation) : 0, !is_short || !is_difference,
                                 !is_short && !is_starved(noise[plane].model)};
    }

    const Launcher &launcher = ring_.launcher();
    const quell_format &format = ring_.layout().format();
    const unsigned working = ring_.working_planes(planes);
    const size_t count = std::bit_width(working);
    // Fades need the means of true squares, and the kernels that restore spots write what they remove.
    const Squares &squares = measured && !fades_ && is_for_classic_ == false ? *measured : squares_;
    if (&squares != measured) {
        set_arguments(find_removed_, 0, ring_.buffer(), window.frames, window.starts.current, ring_.planes(), working,
                      ring_.brightness(window.frame), result, restorings, balancings, removed_, squares.buffer,
                      squares.stride);
        launcher.device().launch(find_removed_,
                                 cl::NDRange(divide_up(format.width, launcher.sample_lanes()),
                                             divide_up(format.height, square_side) * square_items_down, count),
                                 cl::NDRange(square_side / launcher.sample_lanes(), square_items_down, 1));
    }
    balance(squares, working, window.frame, run);

    const cl::Buffer &losses = losses_[window.frame % depth_];
    const Finish options = {.keep = static_cast<float>(params.keep),
                            .mid_grey = mid_grey_,
                            .show = params.show,
                            .dither = params.dither == QUELL_UNSET ? dither_smooth : params.dither,
                            .to_units = static_cast<float>(1 / unit)};
    const auto set_common = [&](cl::Kernel &kernel, unsigned mask) {
        const Frames &source = storage_.source;
        return set_arguments(kernel, 0, source.buffer(), cl_ulong{source.offset(window.frame)},
                             by_value(source.layout().planes()), mask, storage_.target.buffer(), ring_.buffer(),
                             window.frames, window.starts.current, ring_.planes(), result, removed_, squares.buffer,
                             squares.stride, balancings, options, losses, losses_stride_);
    };
    if (rgb) {
        set_arguments(write_rgb_, set_common(write_rgb_, rgb), from_opponents[0], from_opponents[1], from_opponents[2],
                      ring_.shape().linear_white);
        launcher.on_lanes(write_rgb_, format.width, format.height, 1);
    }
    if (const unsigned others = planes & ~rgb) {
        set_common(write_planes_, others);
        launcher.on_lanes(write_planes_, format.width, format.height, static_cast<int>(std::bit_width(others)));
    }
    written_.push_back(
        {window.frame, planes, unit, launcher.device().read_aside(losses, losses_bytes_, copy_of(window.frame))});
}

std::array<double, QUELL_MAX_PLANES> Output::removed(int64_t frame) {
    std::array<double, QUELL_MAX_PLANES> removed{};
    if (written_.empty() || written_.front().frame != frame)
        return removed;
    const Written written = std::move(written_.front());
    written_.pop_front();
    written.copied.wait();
    for (int index = 0; index < QUELL_MAX_PLANES; index++) {
        if (!has_plane(written.planes, index))
            continue;
        const PaddedPlane &plane = ring_.plane(index);
        const float *losses =
            reinterpret_cast<const float *>(copy_of(frame)) + static_cast<ptrdiff_t>(index) * losses_stride_;
        const double sum = std::reduce(losses, losses + losses_stride_, 0.0);
        removed[index] = written.unit * std::sqrt(sum / plane.width / plane.height);
    }
    return removed;
}

} // namespace quell
