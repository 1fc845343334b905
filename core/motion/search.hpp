#pragma once

#include "motion/window.hpp"

namespace quell {

/// Makes windows: chooses a frame's neighbours, and finds where each part of its first plane lies in each.
class MotionSearch {
public:
    /// Cells that share a vector are 8 or 16 samples wide.
    MotionSearch(Device &device, const FrameRing &ring, int most_neighbours, int log2_cell);

    /// Enqueues the search. The window is valid until the next call. `earlier` frames are of the same run, and earlier
    /// ones stand in for the later ones that the end of a run lacks.
    Window find(int64_t frame, int64_t earlier, int later);

private:
    const FrameRing &ring_;
    int most_neighbours_;
    std::vector<MotionField> fields_; ///< For each level of the pyramid.
    cl::Buffer vectors_;
    cl::Kernel find_;
};

} // namespace quell
