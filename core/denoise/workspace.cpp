#include "denoise/workspace.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "kernels.hpp"

namespace quell {
namespace {

/// The pyramid ends at a level of at most this many samples on its longer side. It goes deeper for frames that are
/// further apart, between which things move further.
constexpr int coarsest_side = 128;
constexpr int item_rows = 4;
/// As Pacer counts, for the costliest kernel.
constexpr double steps_for_block = 2000;

} // namespace

Workspace::Workspace(Device &device, const Layout &layout, unsigned plane_mask, const Needs &needs, bool shared_blocks)
    : device_(device), slots_(needs.before + 1 + needs.after), side_items_(shared_blocks ? block_side : 1) {
    const quell_plane &first = layout.format().planes[0];
    for (int index = 0; index < layout.plane_count(); index++) {
        if (!has_plane(plane_mask, index))
            continue;
        const quell_plane &plane = layout.format().planes[index];
        planes_[index] = add_grid(layout.planes()[index].width, layout.planes()[index].height);
        subsampling_[index] = {{std::max(plane.log2_subsampling_x - first.log2_subsampling_x, 0),
                                std::max(plane.log2_subsampling_y - first.log2_subsampling_y, 0)}};
    }
    pyramid_.push_back(planes_[0]);
    while (std::max(pyramid_.back().width, pyramid_.back().height) > coarsest_side / needs.before)
        pyramid_.push_back(add_grid(divide_up(pyramid_.back().width, 2), divide_up(pyramid_.back().height, 2)));
    ring_ = device.allocate(frame_size_ * slots_ * sizeof(float), "the neighbouring frames");
    common_ = build(text(kernels::denoise::motion, kernels::noise::sample, kernels::denoise::stabilise), {});
}

Grid Workspace::add_grid(int width, int height) {
    const int pitch = round_up(width + 2 * grid_padding, grid_padding);
    const Grid grid = {frame_size_, pitch, width, height};
    const size_t size = static_cast<size_t>(pitch) * (height + 2 * grid_padding);
    frame_size_ += size;
    plane_size_ = std::max(plane_size_, size);
    return grid;
}

Window Workspace::window(const Moment &moment) const {
    Window window = {start(moment.frame), {}, 0};
    for (int distance = 1; distance <= moment.before; distance++)
        window.neighbours[window.count++] = start(moment.frame - distance);
    for (int distance = 1; distance <= moment.after; distance++)
        window.neighbours[window.count++] = start(moment.frame + distance);
    return window;
}

cl::Program Workspace::build(std::string_view source, Defines defines) const {
    defines.set("SIDE_ITEMS", side_items_)
        .set("PTX", device_.traits().nvidia)
        .set("ITEM_ROWS", item_rows)
        .set("PAD", grid_padding);
    return device_.build({kernels::frame::samples, kernels::denoise::blocks, kernels::denoise::window, source},
                         defines);
}

void Workspace::launch_blocks(const cl::Kernel &kernel, int across, int down, int deep) const {
    device_.launch_in_parts(kernel, cl::NDRange(static_cast<size_t>(across) * side_items_, down, deep),
                            side_items_ > 1 ? cl::NDRange(32, 4, 1) : cl::NDRange(1, 1, 1), deep > down ? 2 : 1,
                            steps_for_block * across * down * deep);
}

void Workspace::launch_samples(const cl::Kernel &kernel, int width, int height) const {
    device_.launch(kernel, cl::NDRange(width, divide_up(height, item_rows)), {64, 2});
}

} // namespace quell
