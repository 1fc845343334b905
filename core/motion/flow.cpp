#include "motion/flow.hpp"

#include "base/arithmetic.hpp"
#include "kernels.hpp"

namespace quell {
namespace {

/// Mirrors its namesake in motion/flow.cl.
struct Ways {
    std::array<cl_int, max_window_neighbours> offset, place;
};
static_assert(sizeof(Ways) == 64);

/// GUESS_PARTS and GUESS_MARGIN in motion/flow.cl.
constexpr size_t guess_parts = 5, guess_margin = 32;

std::vector<int> with_adjacent(std::vector<int> offsets) {
    offsets.insert(offsets.end(), {-1, 1});
    std::ranges::sort(offsets);
    offsets.erase(std::unique(offsets.begin(), offsets.end()), offsets.end());
    return offsets;
}

} // namespace

Flow::Flow(Device &device, Reel &reel, std::vector<int> offsets)
    : reel_(reel),
      offsets_(with_adjacent(std::move(offsets))), fields_{divide_up(reel.ring().plane(0).width, block_side),
                                                           divide_up(reel.ring().plane(0).height, block_side),
                                                           reel.ring().shape().slots, place_of(-1), place_of(1)},
      program_(reel.ring().launcher().build(
          text(kernels::motion::lanes, kernels::motion::search, kernels::motion::flow, kernels::motion::pooling),
          Defines()
              .set("IGNORES_LEVEL", 1)
              .set("LANES", reel.ring().launcher().lanes())
              .set("GUESS_PARTS", guess_parts)
              .set("GUESS_MARGIN", guess_margin))),
      search_(device, reel.ring(), {2, 4, coarsest_side, true, fields_.slots}, {program_, "find_motion"}),
      windows_(fields_.slots, Window{-1, {}, {}, {}, {}, {}}), found_(offsets_.size() * fields_.slots, -1),
      flows_(device.allocate(sizeof(cl_float4) * fields_.columns * fields_.rows * found_.size(), "the flow")),
      guesses_(device.allocate(sizeof(float) *
                                   (guess_parts * fields_.columns * fields_.rows * offsets_.size() + 2 * guess_margin),
                               "the flow")),
      find_(program_, "find_flow"), pool_(program_, "pool_flow") {}

int Flow::place_of(int offset) const {
    return static_cast<int>(std::ranges::find(offsets_, offset) - offsets_.begin());
}

size_t Flow::index_of(int64_t frame, int offset) const {
    return static_cast<size_t>(place_of(offset)) * fields_.slots + reel_.ring().slot(frame);
}

cl_ulong Flow::start(int64_t frame, int offset) const {
    return index_of(frame, offset) * fields_.columns * fields_.rows;
}

const Window &Flow::find_adjacent(int64_t frame, Run run) {
    Window &window = windows_[reel_.ring().slot(frame)];
    if (window.frame != frame) {
        window = reel_.open(search_, frame, frame > run.first, frame < run.last);
        launch(window);
    }
    return window;
}

void Flow::find(int64_t frame, std::span<const int> offsets, Run run) {
    const FrameRing &ring = reel_.ring();
    const Window &adjacent = find_adjacent(frame, run);
    Window far = {frame, {}, ring.buffer(), {ring.start(frame), {}, 0}, adjacent.vectors, {}};
    for (const int offset : offsets) {
        if (found_[index_of(frame, offset)] == frame)
            continue;
        for (int step = 1; step < std::abs(offset); step++)
            find_adjacent(frame + (offset > 0 ? step : -step), run);
        far.offsets.push_back(offset);
        far.starts.neighbours[far.starts.count++] = ring.start(frame + offset);
    }
    launch(far);
}

void Flow::launch(const Window &window) {
    if (window.offsets.empty())
        return;
    Ways ways{};
    for (size_t index = 0; const int offset : window.offsets) {
        ways.offset[index] = offset;
        ways.place[index++] = place_of(offset);
        found_[index_of(window.frame, offset)] = window.frame;
    }
    const FrameRing &ring = reel_.ring();
    set_arguments(find_, 0, window.frames, window.starts, ways, ring.slot(window.frame), ring.plane(0), window.vectors,
                  window.motion, reel_.cuts().flags(), flows_, fields_, guesses_);
    ring.launcher().on_blocks(find_, fields_.columns, fields_.rows, window.starts.count);
    set_arguments(pool_, 0, guesses_, ways, ring.slot(window.frame), flows_, fields_);
    const size_t lanes = ring.launcher().lanes();
    ring.launcher().device().launch(
        pool_, cl::NDRange(divide_up<size_t>(fields_.columns, lanes), fields_.rows, window.starts.count),
        {16 / lanes, 8, 1});
}

} // namespace quell
