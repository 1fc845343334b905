#include "denoise/output.hpp"

#include <bit>
#include <cfloat>
#include <numeric>

#include "base/arithmetic.hpp"
#include "denoise/opponents.hpp"
#include "kernels.hpp"
#include "noise/device_model.hpp"

namespace quell {
namespace {

constexpr int square_side = 32;
constexpr size_t square_items_down = 4;

/// These two mirror their namesakes in denoise/restore.cl and denoise/output.cl.
struct Component {
    PaddedPlane plane;
    cl_int2 subsampling;
    DeviceNoise noise;
    cl_float strength, to_room;
    cl_int local_mean, spots, first_entry;
    cl_int unused = 0;
};

struct Finish {
    cl_float keep, mid_grey;
    cl_int show, dither;
    cl_float to_units;
};

} // namespace

Output::Output(Device &device, const FrameRing &ring, const StreamSpec &spec, const Storage &storage)
    : ring_(ring), storage_(storage), depth_(spec.async_depth), clips_(!spec.layout.is_float() && !spec.float_output),
      mid_grey_(static_cast<float>(spec.layout.is_float() ? 0.5 : (spec.full_scale() + 1) / 2)),
      changes_stride_(1 + divide_up(spec.layout.format().width, square_side) *
                              divide_up(spec.layout.format().height, square_side)),
      losses_stride_(Launcher::count_groups(spec.layout.format().width, spec.layout.format().height)),
      losses_bytes_(sizeof(float) * losses_stride_ * spec.layout.plane_count()),
      changes_(device.allocate(sizeof(cl_float4) * changes_stride_ * spec.layout.plane_count(), "the mean changes")),
      losses_(device.allocate(losses_bytes_, "the removed noise")), copies_(device, losses_bytes_ * depth_) {
    Defines defines;
    storage.define(defines);
    defines.set("SQUARE_SIDE", square_side).set("SQUARE_ITEMS_DOWN", square_items_down);
    const cl::Program program =
        ring.launcher().build(text(kernels::denoise::restore, kernels::denoise::output), defines);
    measure_changes_ = cl::Kernel(program, "measure_changes");
    measure_balance_ = cl::Kernel(program, "measure_balance");
    write_plane_ = cl::Kernel(program, "write_plane");
    write_rgb_ = cl::Kernel(program, "write_rgb");
}

void Output::measure_changes(const Window &window, const cl::Buffer &result, unsigned planes, cl_float4 to_rooms) {
    const Device &device = ring_.launcher().device();
    const quell_format &format = ring_.layout().format();
    const size_t count = std::bit_width(planes);
    set_arguments(measure_changes_, 0, window.frames, window.starts.current, ring_.planes(), planes, result, to_rooms,
                  changes_, changes_stride_);
    device.launch(measure_changes_,
                  cl::NDRange(format.width, divide_up(format.height, square_side) * square_items_down, count),
                  {square_side, square_items_down, 1});
    set_arguments(measure_balance_, 0, ring_.planes(), planes, changes_, changes_stride_);
    device.launch(measure_balance_, {count * square_side * square_items_down}, {square_side * square_items_down});
}

void Output::write(const Window &window, const FrameNoise &noise, const PlaneStrengths &classic,
                   const cl::Buffer &result, unsigned planes, const quell_denoise_params &params) {
    const unsigned rgb = ring_.shape().opponents ? planes & colour_planes : 0;
    cl_float4 to_rooms{};
    for (int plane = 0; plane < QUELL_MAX_PLANES && clips_ && !rgb; plane++)
        if (const double deviation = std::sqrt(noise[plane].model.variance()); classic[plane] > 0 && deviation > 0)
            to_rooms.s[plane] = static_cast<float>(1 / deviation);
    measure_changes(window, result, ring_.working_planes(planes), to_rooms);

    double unit = FLT_MIN;
    for (const PlaneNoise &plane : noise)
        unit = std::max({unit, std::sqrt(plane.model.variance()), 1e-6 * (plane.brightest - plane.darkest)});
    const Finish options = {.keep = static_cast<float>(params.keep),
                            .mid_grey = mid_grey_,
                            .show = params.show,
                            .dither = params.dither,
                            .to_units = static_cast<float>(1 / unit)};
    const auto set_common = [&](cl::Kernel &kernel) {
        const Frames &source = storage_.source;
        return set_arguments(kernel, 0, source.buffer(), cl_ulong{source.offset(window.frame)}, source.planes(),
                             storage_.target.buffer(), ring_.buffer(), window.frames, window.starts.current,
                             ring_.brightness(window.frame), result, changes_, options, losses_, losses_stride_);
    };
    const auto component = [&](int plane) {
        const bool is_difference = ring_.is_difference(plane);
        const DeviceNoise model = for_device(noise[plane].model, is_difference);
        const bool is_classic = classic[plane] > 0 && model.unit > 0;
        // The mean of a square of colour is itself a blotch. A long window has less noise than such a mean, or a spot.
        const bool is_short = params.span == 0;
        return Component{ring_.plane(plane),
                         ring_.subsampling(plane),
                         model,
                         static_cast<float>(is_classic ? classic[plane] : 0),
                         to_rooms.s[plane],
                         is_classic && is_short && !is_difference,
                         is_short,
                         plane * changes_stride_};
    };

    if (rgb) {
        set_arguments(write_rgb_, set_common(write_rgb_), rgb, component(0), component(1), component(2),
                      from_opponents[0], from_opponents[1], from_opponents[2]);
        ring_.launcher().on_samples(write_rgb_, ring_.plane(0).width, ring_.plane(0).height);
    }
    for (int plane = 0; plane < QUELL_MAX_PLANES; plane++) {
        if (has_plane(planes & ~rgb, plane)) {
            set_arguments(write_plane_, set_common(write_plane_), plane, component(plane));
            ring_.launcher().on_samples(write_plane_, ring_.plane(plane).width, ring_.plane(plane).height);
        }
    }
    written_.push_back({window.frame, planes, unit, {}});
    ring_.launcher().device().queue().enqueueReadBuffer(losses_, CL_FALSE, 0, losses_bytes_, copy_of(window.frame),
                                                        nullptr, &written_.back().copied);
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
        const double sum = std::reduce(losses, losses + Launcher::count_groups(plane.width, plane.height), 0.0);
        removed[index] = written.unit * std::sqrt(sum / plane.width / plane.height);
    }
    return removed;
}

} // namespace quell
