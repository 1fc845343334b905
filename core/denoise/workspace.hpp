// The host's side of blocks.cl and denoise/window.cl: the ring of padded float frames that all of the denoiser's parts
// read.
#pragma once

#include <array>

#include "frame/method.hpp"

namespace quell {

constexpr int block_side = 8;
/// Room for a block that overhangs the plane, and for the search for similar ones round it.
constexpr int grid_padding = 32;
constexpr int max_denoise_neighbours = 8;

/// These four mirror their namesakes in the kernels.
struct Grid {
    cl_ulong start;
    cl_int pitch, width, height;
};

struct Window {
    cl_ulong current;
    std::array<cl_ulong, max_denoise_neighbours> neighbours;
    cl_int count;
};

struct Field {
    cl_ulong start;
    cl_int columns, rows;
    cl_int log2_cell;
};

struct Noise {
    cl_float unit, pivot, slope, least;
};

class Workspace {
public:
    /// Holds the planes in `plane_mask`, which must include the first. With `shared_blocks`, eight items share a block.
    Workspace(Device &device, const Layout &layout, unsigned plane_mask, const Needs &needs, bool shared_blocks);

    [[nodiscard]] const Device &device() const { return device_; }
    [[nodiscard]] const cl::Buffer &ring() const { return ring_; }
    [[nodiscard]] const Grid &plane(int index) const { return planes_[index]; }
    [[nodiscard]] cl_int2 subsampling(int plane) const { return subsampling_[plane]; }
    /// The first plane, then ever smaller copies of it.
    [[nodiscard]] const std::vector<Grid> &pyramid() const { return pyramid_; }
    /// Floats in the largest padded plane.
    [[nodiscard]] size_t plane_size() const { return plane_size_; }
    [[nodiscard]] cl_ulong start(int64_t frame) const { return frame % slots_ * frame_size_; }
    /// Earlier neighbours from the nearest on, then later ones likewise.
    [[nodiscard]] Window window(const Moment &moment) const;

    /// A kernel that needs no defines of its own. These share one program, as each costs time to load.
    [[nodiscard]] cl::Kernel kernel(const char *name) const { return {common_, name}; }
    /// Builds `source` after the headers that it needs.
    [[nodiscard]] cl::Program build(std::string_view source, Defines defines) const;
    /// Launches a kernel on blocks, `across` of them along dimension 0.
    void launch_blocks(const cl::Kernel &kernel, int across, int down, int deep = 1) const;
    /// Launches a kernel with an item for each column and for each ITEM_ROWS rows.
    void launch_samples(const cl::Kernel &kernel, int width, int height) const;
    /// The same for a plane with its padding.
    void launch_padded(const cl::Kernel &kernel, const Grid &grid) const {
        launch_samples(kernel, grid.width + 2 * grid_padding, grid.height + 2 * grid_padding);
    }

private:
    Grid add_grid(int width, int height);

    const Device &device_;
    int slots_;
    int side_items_;
    size_t frame_size_ = 0, plane_size_ = 0;
    std::array<Grid, QUELL_MAX_PLANES> planes_{};
    std::array<cl_int2, QUELL_MAX_PLANES> subsampling_{};
    std::vector<Grid> pyramid_;
    cl::Buffer ring_;
    cl::Program common_;
};

} // namespace quell
