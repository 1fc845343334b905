#include "motion/search.hpp"

#include "base/arithmetic.hpp"

namespace quell {
namespace {

/// On the coarsest level: a thirtieth of the frame or more for each frame apart.
constexpr int widest_reach = 4;

} // namespace

MotionSearch::MotionSearch(Device &device, const FrameRing &ring, const Shape &shape, cl::Kernel find)
    : ring_(ring), shape_(shape), find_(std::move(find)) {
    const int side = 1 << shape.log2_cell;
    size_t count = 0;
    for (const PaddedPlane &plane : ring.pyramid()) {
        const int slots = fields_.empty() ? shape.slots : 1;
        const MotionField &field = fields_.emplace_back(
            MotionField{count, divide_up(plane.width, side), divide_up(plane.height, side), shape.log2_cell});
        count += static_cast<size_t>(field.columns) * field.rows * shape.most_neighbours * slots;
        if (std::max(plane.width, plane.height) <= shape.coarsest_side)
            break;
    }
    vectors_ = device.allocate(count * sizeof(cl_int2), "the motion");
}

Window MotionSearch::find(int64_t frame, int64_t earlier, int later) {
    fields_[0].start = frame % shape_.slots * fields_[0].columns * fields_[0].rows * shape_.most_neighbours;
    Window window = {frame, {}, ring_.buffer(), {ring_.start(frame), {}, 0}, vectors_, fields_[0]};
    FrameStarts &starts = window.starts;
    for (int distance = 1; distance <= shape_.most_neighbours; distance++) {
        for (const int offset : {-distance, distance}) {
            if (starts.count < shape_.most_neighbours && -offset <= earlier && offset <= later &&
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
