#include "frame/extents.hpp"

#include "base/arithmetic.hpp"
#include "kernels.hpp"

namespace quell {
namespace {

constexpr int extent_items = 128;
constexpr int extent_rows = 32;

int count_tiles(int width, int height) {
    return divide_up(width, extent_items) * divide_up(height, extent_rows);
}

} // namespace

Extents::Extents(Device &device, const Frames &frames)
    : device_(device), frames_(frames),
      tiles_(
          device.allocate(count_tiles(frames.layout().format().width, frames.layout().format().height) * sizeof(Extent),
                          "the range of a plane")),
      extents_(device.table(std::vector<Extent>(QUELL_MAX_PLANES))) {
    Defines defines;
    frames.define_source(defines);
    const cl::Program program = device.build({kernels::frame::samples, kernels::frame::extent},
                                             defines.set("ITEMS", extent_items).set("ROWS", extent_rows));
    measure_tiles_ = cl::Kernel(program, "measure_tiles");
    merge_tiles_ = cl::Kernel(program, "merge_tiles");
}

void Extents::measure(int plane) {
    const Plane &size = frames_.layout().planes()[plane];
    frames_.set_images(measure_tiles_,
                       set_arguments(measure_tiles_, 0, frames_.buffer(), frames_.planes(), plane, tiles_));
    device_.launch(measure_tiles_, cl::NDRange(size.width, divide_up(size.height, extent_rows)), {extent_items, 1});
    set_arguments(merge_tiles_, 0, tiles_, count_tiles(size.width, size.height), extents_, plane);
    device_.launch(merge_tiles_, {extent_items}, {extent_items});
}

std::array<Extent, QUELL_MAX_PLANES> Extents::read() const {
    std::array<Extent, QUELL_MAX_PLANES> extents{};
    device_.queue().enqueueReadBuffer(extents_, CL_TRUE, 0, sizeof extents, extents.data());
    return extents;
}

} // namespace quell
