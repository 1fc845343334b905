#pragma once

#include "motion/window.hpp"

namespace quell {

/// Makes windows: chooses a frame's neighbours, and finds where each part of its first plane lies in each.
class MotionSearch {
public:
    struct Shape {
        int most_neighbours;
        int log2_cell;              ///< Cells that share a vector are 8 or 16 samples wide.
        int coarsest_side;          ///< The search starts on the first level of the pyramid that is no larger.
        int slots = 1;              ///< A window stays valid until a frame this much later is searched.
        bool is_time_lapse = false; ///< The frames may show cells, and no long window looks after their answers.
    };

    /// `find` is the kernel of motion/search.cl.
    MotionSearch(Device &device, const FrameRing &ring, const Shape &shape, cl::Kernel find);

    [[nodiscard]] const cl::Buffer &vectors() const { return vectors_; }
    /// Where find() and link() leave a frame's vectors.
    [[nodiscard]] MotionField field_of(int64_t frame) const;
    /// Enqueues the search. `earlier` frames are of the same run, and earlier
    /// ones stand in for the later ones that the end of a run lacks.
    Window find(int64_t frame, int64_t earlier, int later);
    /// Enqueues the search from a frame to the one before it.
    void link(int64_t frame);
    /// A window from the frame's link, and from the way back along the next frame's, which the caller has left as that
    /// one's second neighbour.
    [[nodiscard]] Window linked(int64_t frame, bool has_earlier, bool has_later) const;

private:
    void launch(const FrameStarts &starts, cl_ulong finest_start);

    const FrameRing &ring_;
    Shape shape_;
    std::vector<MotionField> fields_; ///< For each level of the pyramid.
    cl::Buffer levels_, vectors_;
    cl::Kernel find_;
};

} // namespace quell
