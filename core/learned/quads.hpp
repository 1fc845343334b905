#pragma once

#include "motion/ring.hpp"

namespace quell {

/// A ring's frames as learned/quads.cl sees them: in quads, which are 2x2 samples of the first plane with their colour.
struct Quads {
    /// Mirrors its namesake in learned/quads.cl.
    struct Range {
        cl_float white, quantum, neutral;
    };
    static_assert(sizeof(Range) == 12);

    /// `white` is the format's full scale.
    Quads(const FrameRing &ring, double white);

    /// Builds `source` after learned/quads.cl.
    [[nodiscard]] cl::Program build(std::string_view source, Defines defines) const;

    const FrameRing &ring;
    unsigned planes; ///< Mask of those that the networks see: three colours where they make quads, else the first.
    std::array<PaddedPlane, 3> colours;
    cl_int2 subsampling; ///< Of the colours.
    cl_int2 blocks;      ///< The frame is rounded up to whole ones.
    cl_int2 size;
    Range range;
};

} // namespace quell
