#include "grain/meter.hpp"

#include <algorithm>
#include <cmath>

#include "base/arithmetic.hpp"
#include "kernels.hpp"

namespace quell::grain {
namespace {

constexpr int tile_side = 32;
/// For each plane of each frame. That many samples give a deviation to within 1%, even of coarse grain.
constexpr int most_tiles = 128;
constexpr size_t plane_sums = sizeof(PlaneSums) / sizeof(double);
constexpr size_t result_floats = std::tuple_size_v<Thumbnail> + 3 * plane_sums;
/// The golden ratio's share of 65536, with which successive frames fill the gaps between each other's tiles.
constexpr uint16_t phase_step = 40503;

} // namespace

Shape shape_of(const StreamSpec &spec) {
    const Layout &layout = spec.layout;
    const quell_format &format = layout.format();
    require(format.colour == QUELL_COLOUR_YUV, "grain_table describes YUV or grey, and the frames are RGB. ",
            "Convert them to the encoder's format first");
    require(!layout.is_float() && !spec.float_output && layout.depth() >= 8,
            "grain_table describes integers of 8 bits or more, in and out. Convert the frames to the encoder's format "
            "first");
    const int planes = layout.colour_plane_count();
    const auto subsampling = [&](int plane) {
        return std::pair(format.planes[plane].log2_subsampling_x, format.planes[plane].log2_subsampling_y);
    };
    const auto [across, down] = subsampling(planes - 1);
    require(subsampling(0) == std::pair(0, 0) && down <= across && across <= 1 &&
                (planes == 1 || (planes == 3 && subsampling(1) == subsampling(2))),
            "grain_table describes grey, 4:2:0, 4:2:2 and 4:4:4, as AV1 has no other subsampling. ",
            "Convert the frames to the encoder's format first");
    return {format.width, format.height, layout.depth(), planes, across, down};
}

Meter::Meter(Device &device, const StreamSpec &spec, const Storage &storage)
    : device_(device), storage_(storage), layout_(spec.layout), shape_(shape_of(spec)), depth_(spec.async_depth),
      planes_(device.table(layout_.planes())),
      tile_sums_(device.allocate(most_tiles * plane_sums * sizeof(float), "the grain's statistics")),
      results_(device.allocate(result_floats * sizeof(float), "the grain's statistics")),
      copies_(device, depth_ * result_floats * sizeof(float)) {
    Defines defines;
    storage.define(defines);
    defines.set("TILE", tile_side).set("THUMBNAIL", thumbnail_side);
    defines.set("SHIFTS_ACROSS", shifts_across).set("SHIFTS_UP", shifts_up);
    const cl::Program program = device.build({kernels::frame::samples, kernels::grain::removed}, defines);
    sum_tiles_ = cl::Kernel(program, "sum_tiles");
    add_tiles_ = cl::Kernel(program, "add_tiles");
    make_thumbnail_ = cl::Kernel(program, "make_thumbnail");
}

void Meter::measure(int64_t frame) {
    const cl::Buffer &target = storage_.target.buffer();
    const float to_8_bits = std::ldexp(1.0F, 8 - shape_.depth);
    const cl_uint phase = static_cast<uint16_t>(frame * phase_step);
    const cl::NDRange group(level_ranges);
    for (int index = 0; index < shape_.planes; index++) {
        const Plane &plane = layout_.planes()[index];
        const int tiles = std::min(divide_up(plane.width, tile_side) * divide_up(plane.height, tile_side), most_tiles);
        const cl_int2 subsampling = index ? cl_int2{{shape_.log2_subsampling_x, shape_.log2_subsampling_y}} : cl_int2{};
        set_arguments(sum_tiles_, 0, storage_.source.buffer(), cl_ulong{storage_.source.offset(frame)}, target, planes_,
                      index, subsampling, to_8_bits, phase, tile_sums_);
        device_.launch(sum_tiles_, {static_cast<size_t>(tiles) * level_ranges}, group);
        set_arguments(add_tiles_, 0, tile_sums_, tiles, index, results_);
        device_.launch(add_tiles_, {plane_sums}, group);
    }
    set_arguments(make_thumbnail_, 0, target, planes_, to_8_bits, results_);
    device_.launch(make_thumbnail_, {std::tuple_size_v<Thumbnail>}, group);

    float *copy = reinterpret_cast<float *>(copies_.data()) + frame % depth_ * result_floats;
    const size_t floats = std::tuple_size_v<Thumbnail> + shape_.planes * plane_sums;
    waiting_.push_back({copy, {}});
    device_.queue().enqueueReadBuffer(results_, CL_FALSE, 0, floats * sizeof(float), copy, nullptr,
                                      &waiting_.back().done);
}

Reading Meter::read() {
    waiting_.front().done.wait();
    const float *next = waiting_.front().results;
    waiting_.pop_front();
    const auto take = [&](auto &values) {
        std::copy_n(next, values.size(), values.begin());
        next += values.size();
    };
    Reading reading = {.removed = {.shape = shape_, .frames = 1}, .thumbnail = {}};
    take(reading.thumbnail);
    for (int index = 0; index < shape_.planes; index++) {
        PlaneSums &plane = reading.removed.planes[index];
        for (auto *sums :
             {&plane.count, &plane.level, &plane.energy, &plane.luma_energy, &plane.flat, &plane.own, &plane.with_luma})
            take(*sums);
    }
    return reading;
}

} // namespace quell::grain
