#include "motion/search.hpp"

#include "base/arithmetic.hpp"

namespace quell {
namespace {

/// Mirrors its namesake in motion/search.cl.
struct Level {
    PaddedPlane plane;
    MotionField field;
};
static_assert(sizeof(Level) == 48);

/// Its namesake in motion/search.cl.
constexpr int wide_squares = 9;
/// A level with more for each of a GPU's compute units is better off with a launch of its own.
constexpr int cells_for_unit = 32;

} // namespace

MotionSearch::MotionSearch(Device &device, const FrameRing &ring, const Shape &shape, cl::Kernel find)
    : ring_(ring), shape_(shape), find_(std::move(find)) {
    const int side = 1 << shape.log2_cell;
    size_t count = 0;
    std::vector<Level> levels;
    for (const PaddedPlane &plane : ring.pyramid()) {
        const int slots = fields_.empty() ? shape.slots : 1;
        const int columns = divide_up(plane.width, side), rows = divide_up(plane.height, side);
        fields_.push_back({count, columns, rows, shape.log2_cell, columns * rows});
        levels.push_back({plane, fields_.back()});
        count += static_cast<size_t>(columns) * rows * shape.most_neighbours * slots;
        if (std::max(plane.width, plane.height) <= shape.coarsest_side)
            break;
    }
    levels.emplace_back();
    levels_ = device.table(levels);
    vectors_ = device.allocate(count * sizeof(cl_int2), "the motion");
}

MotionField MotionSearch::field_of(int64_t frame) const {
    MotionField field = fields_[0];
    field.start = frame % shape_.slots * field.step * shape_.most_neighbours;
    return field;
}

Window MotionSearch::find(int64_t frame, int64_t earlier, int later) {
    Window window = {frame, {}, ring_.buffer(), {ring_.start(frame), {}, 0}, vectors_, field_of(frame)};
    FrameStarts &starts = window.starts;
    for (int distance = 1; distance <= shape_.most_neighbours; distance++) {
        for (const int offset : {-distance, distance}) {
            if (starts.count < shape_.most_neighbours && -offset <= earlier && offset <= later &&
                ring_.holds(frame + offset)) {
                window.offsets.push_back(offset);
                starts.later |= (shape_.is_time_lapse && offset > 0 && offset <= earlier ? 1 : 0) << starts.count;
                starts.neighbours[starts.count++] = ring_.start(frame + offset);
            }
        }
    }
    launch(starts, window.motion.start);
    return window;
}

void MotionSearch::link(int64_t frame) {
    launch({ring_.start(frame), {ring_.start(frame - 1)}, 1}, field_of(frame).start);
}

Window MotionSearch::linked(int64_t frame, bool has_earlier, bool has_later) const {
    Window window = {frame, {}, ring_.buffer(), {ring_.start(frame), {}, 0}, vectors_, field_of(frame)};
    MotionField &motion = window.motion;
    const cl_ulong onward = field_of(frame + 1).start + motion.step;
    motion.start = has_earlier ? motion.start : onward;
    motion.step = static_cast<cl_int>(onward - motion.start);
    for (const int offset : {-1, 1}) {
        if (offset < 0 ? has_earlier : has_later) {
            window.offsets.push_back(offset);
            window.starts.neighbours[window.starts.count++] = ring_.start(frame + offset);
        }
    }
    return window;
}

void MotionSearch::launch(const FrameStarts &starts, cl_ulong finest_start) {
    const Launcher &launcher = ring_.launcher();
    const bool is_gpu = launcher.lanes() == 1;
    const int coarsest = static_cast<int>(fields_.size()) - 1;
    const auto is_small = [&](int level) {
        return fields_[level].step * starts.count <= cells_for_unit * launcher.device().traits().compute_units;
    };
    for (int first = starts.count ? coarsest : -1, last = 0; first >= 0; first = last - 1) {
        last = first;
        while (is_gpu && first < coarsest && last > 0 && is_small(last - 1))
            last--;
        set_arguments(find_, 0, ring_.buffer(), starts, levels_, first, last, vectors_, finest_start,
                      first == coarsest && !is_gpu ? wide_squares : 1, cl_int{shape_.is_time_lapse});
        const MotionField &field = fields_[last];
        const int side = first == coarsest ? launcher.group_blocks() : 1;
        launcher.on_blocks(find_, side * field.columns, side * field.rows, starts.count);
    }
}

} // namespace quell
