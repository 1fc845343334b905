#pragma once

#include <vector>

#include "cl/device.hpp"
#include "network/models.hpp"

namespace quell {

/// Cuts a frame into tiles that overlap by a network's reach, so that they give the result of one large tile.
struct Tiling {
    /// The largest tile for a frame of this size, both in quads.
    [[nodiscard]] static cl_int2 largest_for(const Traits &traits, cl_int2 size);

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
