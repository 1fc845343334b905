#include "denoise/features.hpp"

#include <cfloat>

#include "base/arithmetic.hpp"
#include "kernels.hpp"
#include "noise/device_model.hpp"

namespace quell {
namespace {

constexpr int mean_cell_side = 16;
constexpr int most_log2_subsampling = 3;
/// As a share of white. An encoder hides noise from the estimate, so the unit does not follow that down to 0.
constexpr double least_unit = 3.0 / 255;

/// These two mirror their namesakes in denoise/features.cl.
struct Scale {
    cl_float4 centres;
    cl_float to_units, reach;
    cl_float to_brightness, centre_brightness;
};
using Context = std::array<cl_float, 10>;

double deviation_of(const PlaneNoise &noise) {
    return std::sqrt(noise.model.variance());
}

/// The format's white, unless the picture is brighter, or uses as little of the scale as 12 bits in 16 do. Then it is
/// the picture's own peak. It moves from the one to the other without a step.
double find_white(double nominal, std::span<const PlaneNoise> noise) {
    double range = 0, deviation = 0;
    for (const PlaneNoise &plane : noise) {
        deviation = std::max(deviation, deviation_of(plane));
        range = std::max(range, plane.brightest - plane.darkest + 6 * deviation_of(plane));
    }
    const double peak = std::max({std::abs(noise[0].darkest), std::abs(noise[0].brightest), range / 2});
    const double use = std::clamp(std::log2(8 * peak / nominal), 0.0, 1.0);
    const double white = std::max(peak, std::pow(nominal, use) * std::pow(peak, 1 - use));
    // Neither a pedestal nor wild samples may make the noise look negligible.
    return std::min({white, 16 * range, std::max(nominal, 256 * deviation)});
}

} // namespace

Features::Features(Device &device, const FrameRing &ring, int neighbours, bool halves, double white)
    : ring_(ring), neighbours_(neighbours), colour_count_(planes_of(ring) == 1 ? 1 : 3),
      white_(white), colours_{ring.plane(0), ring.plane(1), ring.plane(2)},
      field_{0, divide_up(ring.plane(0).width, block_side), divide_up(ring.plane(0).height, block_side), 3},
      cells_{{divide_up(ring.plane(0).width, mean_cell_side), divide_up(ring.plane(0).height, mean_cell_side)}},
      flow_(device.allocate(sizeof(cl_float2) * field_.columns * field_.rows * neighbours, "the flow")),
      means_(device.table(std::vector<cl_float4>(static_cast<size_t>(cells_.s[0]) * cells_.s[1]))),
      find_flow_(ring.launcher().kernel("find_flow")) {
    const cl_int2 subsampling = ring.subsampling(colour_count_ - 1);
    program_ = ring.launcher().build(text(kernels::network::activations, kernels::denoise::quads,
                                          kernels::denoise::features, kernels::denoise::correct),
                                     Defines()
                                         .set("HALVES", halves)
                                         .set("COLOURS", colour_count_)
                                         .set("SUB_X", subsampling.s[0])
                                         .set("SUB_Y", subsampling.s[1])
                                         .set("NEIGHBOURS", neighbours));
    average_ = cl::Kernel(program_, "average_cells");
    write_ = cl::Kernel(program_, "write_features");
}

unsigned Features::planes_of(const FrameRing &ring) {
    const quell_plane *planes = ring.layout().format().planes;
    const auto makes_quads = [&](int quell_plane::*subsampling) {
        return planes[0].*subsampling == 0 && planes[1].*subsampling == planes[2].*subsampling &&
               planes[1].*subsampling <= most_log2_subsampling;
    };
    const bool has_colour = ring.is_difference(2) && makes_quads(&quell_plane::log2_subsampling_x) &&
                            makes_quads(&quell_plane::log2_subsampling_y);
    return has_colour ? colour_planes : 1;
}

void Features::align(const Window &window) {
    if (window.starts.count == 0)
        return;
    set_arguments(find_flow_, 0, window.frames, window.starts, colours_[0], window.vectors, window.motion, flow_,
                  field_);
    ring_.launcher().on_blocks(find_flow_, field_.columns, field_.rows, window.starts.count);
}

double Features::set_frame(const Window &window, const FrameNoise &noise, const cl::Buffer &guide) {
    const std::span<const PlaneNoise> planes(noise.data(), colour_count_);
    const double white = find_white(white_, planes);
    const PlaneNoise &light = noise[0];
    const PlaneNoise colour = colour_count_ > 1 ? std::ranges::max(planes.subspan(1), {}, deviation_of) : PlaneNoise{};
    const double unit = std::hypot(least_unit * white, std::max(deviation_of(light), deviation_of(colour)));
    if (!(unit >= FLT_MIN && unit <= FLT_MAX))
        return 0;

    const auto centre_of = [&](int plane) { return static_cast<float>(noise[plane].median); };
    const Scale scale = {.centres = {{centre_of(0), centre_of(1), centre_of(2), 0}},
                         .to_units = static_cast<float>(1 / unit),
                         .reach = static_cast<float>(2 * white / unit),
                         .to_brightness = static_cast<float>(unit / white),
                         .centre_brightness = static_cast<float>(std::clamp(centre_of(0) / white, 0.0, 1.0))};
    const auto spatial = [&](const PlaneNoise &plane) {
        return std::min(std::sqrt(plane.spatial_variance) / unit, 4.0);
    };
    const auto coarseness = [](const PlaneNoise &plane) { return std::log(plane.model.spectrum[0]) / 2; };
    const cl_int2 subsampling = ring_.subsampling(colour_count_ - 1);
    const std::array<double, 10> values = {1,
                                           spatial(light),
                                           spatial(colour),
                                           coarseness(light),
                                           coarseness(colour),
                                           std::log(unit / (least_unit * white)),
                                           1.0 * window.starts.count / neighbours_,
                                           1.0 * light.is_still,
                                           1.0 * (colour_count_ == 1),
                                           0.5 * ((subsampling.s[0] > 0) + (subsampling.s[1] > 0))};
    Context context;
    std::ranges::copy(values, context.begin());

    set_arguments(average_, 0, guide, colours_, scale, means_, cells_);
    ring_.launcher().device().launch(average_, cl::NDRange(cells_.s[0], cells_.s[1], colour_count_), {8, 4, 1});
    tile_argument_ =
        set_arguments(write_, 0, window.frames, window.starts, colours_, guide, flow_, field_, means_, cells_, scale,
                      context, for_device(light.model, false), for_device(colour.model, true));
    return unit;
}

void Features::write(const QuadTile &tile, const cl::Buffer &features) {
    set_arguments(write_, tile_argument_, tile, features);
    ring_.launcher().device().launch(write_, cl::NDRange(tile.size.s[0], tile.size.s[1]), {32, 4});
}

} // namespace quell
