#include "motion/flow.hpp"

#include <utility>

#include "base/arithmetic.hpp"
#include "kernels.hpp"

namespace quell {
namespace {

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
    : reel_(reel), looks_ahead_(std::ranges::max(offsets) > 0),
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
      found_(offsets_.size() * fields_.slots, -1),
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

bool Flow::add(std::vector<Way> &ways, int64_t frame, int offset) {
    if (std::exchange(found_[index_of(frame, offset)], frame) == frame)
        return false;
    const FrameRing &ring = reel_.ring();
    ways.push_back({ring.start(frame), ring.start(frame + offset), ring.slot(frame), offset, place_of(offset)});
    return true;
}

void Flow::link(int64_t frame) {
    std::vector<Way> ways;
    if (!add(ways, frame, -1))
        return;
    if (looks_ahead_)
        add(ways, frame - 1, 1);
    reel_.link(search_, frame, looks_ahead_);
    launch(ways, search_.field_of(frame));
}

Window Flow::find_adjacent(int64_t frame, Run run) {
    const bool has_earlier = frame > run.first && reel_.ring().holds(frame - 1), has_later = frame < run.last;
    if (has_earlier)
        link(frame);
    if (has_later)
        link(frame + 1);
    return search_.linked(frame, has_earlier, has_later);
}

void Flow::find(std::span<const Wanted> wanted) {
    std::vector<Way> further;
    for (const auto &[frame, offset] : wanted) {
        for (int step = std::min(offset, 0); step < std::max(offset, 0); step++)
            link(frame + step + 1);
        if (add(further, frame, offset) && further.size() == offsets_.size())
            launch(std::exchange(further, {}), {});
    }
    launch(further, {});
}

void Flow::launch(std::span<const Way> some, const MotionField &motion) {
    if (some.empty())
        return;
    std::array<Way, max_window_neighbours> ways{};
    std::ranges::copy(some, ways.begin());
    const FrameRing &ring = reel_.ring();
    set_arguments(find_, 0, ring.buffer(), ways, ring.plane(0), search_.vectors(), motion, reel_.cuts().flags(), flows_,
                  fields_, guesses_);
    ring.launcher().on_blocks(find_, fields_.columns, fields_.rows, static_cast<int>(some.size()));
    set_arguments(pool_, 0, guesses_, ways, flows_, fields_);
    const size_t lanes = ring.launcher().lanes();
    ring.launcher().device().launch(
        pool_, cl::NDRange(divide_up<size_t>(fields_.columns, lanes), fields_.rows, some.size()), {16 / lanes, 8, 1});
}

} // namespace quell
