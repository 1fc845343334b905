#pragma once

#include "learned/quads.hpp"

namespace quell {

/// What learned/cells.cl measures, for each frame in the ring.
class Cells {
public:
    /// `quads` must outlive this.
    Cells(Device &device, const Quads &quads);

    /// Enqueues the measuring of a frame, unless that has been done. Returns the index of its first cell.
    cl_ulong measure(int64_t frame);

    [[nodiscard]] const cl::Buffer &buffer() const { return cells_; }
    [[nodiscard]] cl_int2 count() const { return count_; }
    /// For each slot of the ring, the share of the networks' change that its frame gets. A drawing gets none.
    [[nodiscard]] const cl::Buffer &shares() const { return shares_; }

private:
    const Quads &quads_;
    cl_int2 count_;
    std::vector<int64_t> measured_; ///< For each slot.
    cl::Buffer blocks_, cells_, shares_;
    cl::Kernel measure_blocks_, measure_cells_;
};

} // namespace quell
