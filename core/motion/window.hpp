// What the estimator and the stages work on: a frame, its neighbours in the ring, and the motion to each.
#pragma once

#include <algorithm>

#include "motion/ring.hpp"

namespace quell {

constexpr int max_window_neighbours = 8;

/// These two mirror their namesakes in motion/window.cl.
struct FrameStarts {
    cl_ulong current;
    std::array<cl_ulong, max_window_neighbours> neighbours;
    cl_int count;
    cl_int later = 0;
};

struct MotionField {
    cl_ulong start;
    cl_int columns, rows;
    cl_int log2_cell;
    cl_int step;
};

struct Window {
    int64_t frame;
    std::vector<int> offsets; ///< From the frame to each neighbour. The nearest come first.
    cl::Buffer frames;
    FrameStarts starts; ///< Within `frames`.
    cl::Buffer vectors;
    MotionField motion;    ///< Within `vectors`.
    cl::Buffer averaged{}; ///< If there is one, the frame is a mean of as many as its first float says.

    /// The index of the neighbour at that offset, or -1.
    [[nodiscard]] int find(int offset) const {
        const auto found = std::ranges::find(offsets, offset);
        return found == offsets.end() ? -1 : static_cast<int>(found - offsets.begin());
    }

    /// The same frame with no neighbours.
    [[nodiscard]] Window alone() const { return {frame, {}, frames, {starts.current, {}, 0}, vectors, motion}; }

    /// The same frame with no neighbours, and with its planes taken from a stage's result.
    [[nodiscard]] Window with_planes(const cl::Buffer &planes) const {
        return {frame, {}, planes, {}, vectors, motion, averaged};
    }
};

} // namespace quell
