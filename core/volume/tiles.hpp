// How a volume is cut into tiles that fit the device.
#pragma once

#include "volume/volume.hpp"

namespace quell {

/// One axis of a tile's canvas.
struct TileAxis {
    std::vector<int> positions; ///< In the volume, of each of the canvas's samples. Negative where it holds 0.
    int first, count;           ///< The samples of the canvas that are the tile's results. The others are its margins.
};

using VolumeTile = std::array<TileAxis, 3>;

Size canvas_of(const VolumeTile &tile);

/// The length of a canvas that holds so many results along an axis, with their margins.
using CanvasLength = std::function<int(size_t axis, int results)>;

/// The results along each axis, in multiples of `step`, of the tiles whose canvases have the fewest samples in all and
/// at most `most_samples` each. Throws if there are none but those that are nearly all margin.
Triple choose_tiles(Size volume, const CanvasLength &length_of, int step, double most_samples);

/// Calls `work` with each tile. `axis_of` lays out a canvas for `count` results from `start` on.
void for_each_tile(Size volume, Triple results,
                   const std::function<TileAxis(size_t axis, int start, int count)> &axis_of,
                   const std::function<void(const VolumeTile &)> &work);

} // namespace quell
