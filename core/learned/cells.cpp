#include "learned/cells.hpp"

#include <numeric>
#include <utility>

#include "base/arithmetic.hpp"
#include "kernels.hpp"

namespace quell {
namespace {

constexpr size_t cells_across = 16, cells_down = 8;
constexpr int most_judged_blocks = 2048;

} // namespace

Cells::Cells(Device &device, const Quads &quads)
    : quads_(quads), count_{{divide_up(quads.blocks.s[0], 2), divide_up(quads.blocks.s[1], 2)}},
      measured_(quads.ring.shape().slots, -1),
      blocks_(device.allocate(sizeof(cl_float8) * quads.blocks.s[0] * quads.blocks.s[1], "the local measures")),
      cells_(device.allocate(sizeof(cl_float8) * count_.s[0] * count_.s[1] * measured_.size(), "the local measures")),
      shares_(device.table(std::vector<cl_float>(measured_.size()))) {
    const cl::Program program =
        quads.build(kernels::learned::cells, Defines().set("JUDGES", cells_across * cells_down));
    measure_blocks_ = cl::Kernel(program, "measure_blocks");
    measure_cells_ = cl::Kernel(program, "measure_cells");
    const auto [across, down] = quads.blocks.s;
    // A stride that shares no factor with the width meets every column.
    int stride = divide_up(across * down, most_judged_blocks);
    while (std::gcd(stride, across) != 1)
        stride++;
    // The padding repeats samples, and makes up most of the blocks of a very narrow frame.
    const int judged = std::min(across, down) > 2 ? across * down : 0;
    set_arguments(measure_cells_, 2, blocks_, quads.blocks, quads.range, cells_, count_, judged, stride, shares_);
}

cl_ulong Cells::measure(int64_t frame) {
    const FrameRing &ring = quads_.ring;
    const int slot = ring.slot(frame);
    const cl_ulong start = static_cast<cl_ulong>(slot) * count_.s[0] * count_.s[1];
    if (std::exchange(measured_[slot], frame) == frame)
        return start;
    const Device &device = ring.launcher().device();
    const auto [across, down] = quads_.blocks.s;
    set_arguments(measure_blocks_, 0, ring.buffer(), ring.start(frame), quads_.colours, quads_.range, blocks_,
                  quads_.blocks);
    device.launch(measure_blocks_, cl::NDRange(across, down), {16, 4});
    set_arguments(measure_cells_, 0, start, slot);
    device.launch(measure_cells_, cl::NDRange(count_.s[0], cells_down + count_.s[1]), {cells_across, cells_down});
    return start;
}

} // namespace quell
