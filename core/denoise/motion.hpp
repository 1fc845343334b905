#pragma once

#include "denoise/workspace.hpp"

namespace quell {

/// Finds where each block of the current frame's first plane lies in each neighbour.
class Motion {
public:
    /// Cells that share a vector are 8 or 16 samples wide.
    Motion(Device &device, const Workspace &workspace, int most_neighbours, int log2_cell);

    /// Builds the pyramid of a frame whose first plane is in the ring.
    void accept(int64_t frame);
    void find(const Window &window);

    /// Sets the arguments `ring, window, grid, vectors, field, subsampling`, with which kernels that follow motion
    /// open.
    cl_uint set_arguments(cl::Kernel &kernel, const Window &window, int plane) const;

private:
    const Workspace &workspace_;
    std::vector<Field> fields_; ///< For each level of the pyramid.
    cl::Buffer vectors_;
    cl::Kernel halve_, find_;
};

} // namespace quell
