#include "motion/search.hpp"

#include "base/arithmetic.hpp"

namespace quell {
namespace {

/// On the coarsest level: a thirtieth of the frame or more for each frame apart.
constexpr int widest_reach = 4;

} // namespace

MotionSearch::MotionSearch(Device &device, const FrameRing &ring, int most_neighbours, int log2_cell)
    : ring_(ring), most_neighbours_(most_neighbours), find_(ring.launcher().kernel("find_motion")) {
    size_t count = 0;
    for (size_t level = 0; level < ring.search_levels(); level++) {
        const PaddedPlane &plane = ring.pyramid()[level];
        const MotionField &field = fields_.emplace_back(MotionField{
            count, divide_up(plane.width, 1 << log2_cell), divide_up(plane.height, 1 << log2_cell), log2_cell});
        count += static_cast<size_t>(field.columns) * field.rows * most_neighbours;
    }
    vectors_ = device.allocate(count * sizeof(cl_int2), "the motion");
}

Window MotionSearch::find(int64_t frame, int64_t earlier, int later) {
    Window window = {frame, {}, ring_.buffer(), {ring_.start(frame), {}, 0}, vectors_, fields_[0]};
    FrameStarts &starts = window.starts;
    for (int distance = 1; distance <= most_neighbours_; distance++) {
        for (const int offset : {-distance, distance}) {
            if (starts.count < most_neighbours_ && -offset <= earlier && offset <= later &&
                ring_.holds(frame + offset)) {
                window.offsets.push_back(offset);
                starts.neighbours[starts.count++] = ring_.start(frame + offset);
            }
        }
    }
    for (size_t level = starts.count ? fields_.size() : 0; level-- > 0;) {
        const bool coarsest = level + 1 == fields_.size();
        set_arguments(find_, 0, window.frames, starts, ring_.pyramid()[level], vectors_, fields_[level],
                      coarsest ? MotionField{} : fields_[level + 1], coarsest ? widest_reach : 1);
        ring_.launcher().on_blocks(find_, fields_[level].columns, fields_[level].rows, starts.count);
    }
    return window;
}

} // namespace quell
