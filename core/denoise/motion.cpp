#include "denoise/motion.hpp"

#include "base/arithmetic.hpp"

namespace quell {
namespace {

/// On the coarsest level: a thirtieth of the frame or more for each frame apart.
constexpr int widest_reach = 4;

} // namespace

Motion::Motion(Device &device, const Workspace &workspace, int most_neighbours, int log2_cell) : workspace_(workspace) {
    size_t count = 0;
    for (const Grid &level : workspace.pyramid()) {
        const Field &field = fields_.emplace_back(
            Field{count, divide_up(level.width, 1 << log2_cell), divide_up(level.height, 1 << log2_cell), log2_cell});
        count += static_cast<size_t>(field.columns) * field.rows * most_neighbours;
    }
    vectors_ = device.allocate(count * sizeof(cl_int2), "the motion");
    halve_ = workspace.kernel("halve");
    find_ = workspace.kernel("find_motion");
}

void Motion::accept(int64_t frame) {
    const std::vector<Grid> &pyramid = workspace_.pyramid();
    for (size_t level = 1; level < pyramid.size(); level++) {
        quell::set_arguments(halve_, 0, workspace_.ring(), workspace_.start(frame), pyramid[level - 1], pyramid[level]);
        workspace_.launch_padded(halve_, pyramid[level]);
    }
}

void Motion::find(const Window &window) {
    for (size_t level = window.count ? fields_.size() : 0; level-- > 0;) {
        const bool coarsest = level + 1 == fields_.size();
        quell::set_arguments(find_, 0, workspace_.ring(), window, workspace_.pyramid()[level], vectors_, fields_[level],
                             coarsest ? Field{} : fields_[level + 1], coarsest ? widest_reach : 1);
        workspace_.launch_blocks(find_, fields_[level].columns, fields_[level].rows, window.count);
    }
}

cl_uint Motion::set_arguments(cl::Kernel &kernel, const Window &window, int plane) const {
    return quell::set_arguments(kernel, 0, workspace_.ring(), window, workspace_.plane(plane), vectors_, fields_[0],
                                workspace_.subsampling(plane));
}

} // namespace quell
