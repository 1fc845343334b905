#pragma once

#include <vector>

#include "cl/opencl.hpp"
#include "network/models.hpp"

namespace quell {

/// Cuts a frame into tiles that overlap by a network's reach, so that they give the result of one large tile.
struct Tiling {
    /// In quads. It holds a 1080p frame, or a quarter of a 2160p one with its overlap.
    static constexpr cl_int2 largest_tile = {{1024, 576}};

    /// A rectangle of quads. Mirrors Tile in learned/stage.cl.
    struct Rectangle {
        cl_int2 origin, size;
    };
    static_assert(sizeof(Rectangle) == 16);

    struct Tile {
        Rectangle read, written;
    };

    /// The frame's `size` is a multiple of the network's alignment.
    Tiling(cl_int2 size, cl_int2 largest, Layers layers);

    std::vector<Tile> tiles;
    size_t most_quads = 0; ///< That one reads.
};

} // namespace quell
