#include "volume/tiles.hpp"

#include <cmath>

#include "base/arithmetic.hpp"
#include "base/error.hpp"

namespace quell {
namespace {

/// Tiles may take this many times the work of the uncut axis.
constexpr double most_waste = 4;

struct AxisCut {
    int results, length;
    double work;
};

std::vector<AxisCut> cuts_along(size_t axis, int side, const CanvasLength &length_of, int step) {
    std::vector<AxisCut> cuts;
    const double uncut = length_of(axis, side);
    for (int count = 1; count <= divide_up(side, step); count += 1 + count / 16) {
        const int results = std::min(round_up(divide_up(side, count), step), side);
        const int length = length_of(axis, results);
        const double work = 1.0 * length * divide_up(side, results);
        if (length <= longest_length && work <= most_waste * uncut)
            cuts.push_back({results, length, work});
    }
    return cuts;
}

} // namespace

Size canvas_of(const VolumeTile &tile) {
    const auto length = [&](size_t axis) { return static_cast<int>(tile[axis].positions.size()); };
    return {length(0), length(1), length(2)};
}

Triple choose_tiles(Size volume, const CanvasLength &length_of, int step, double most_samples) {
    const std::vector<AxisCut> across = cuts_along(0, volume.width, length_of, step);
    const std::vector<AxisCut> down = cuts_along(1, volume.height, length_of, step);
    const std::vector<AxisCut> deep = cuts_along(2, volume.depth, length_of, step);
    Triple best{};
    double least_work = INFINITY;
    double smallest = INFINITY;
    for (const AxisCut &x : across) {
        for (const AxisCut &y : down) {
            for (const AxisCut &z : deep) {
                const double samples = (x.length + 2.0) * y.length * z.length;
                smallest = std::min(smallest, samples);
                if (samples <= most_samples && x.work * y.work * z.work < least_work) {
                    least_work = x.work * y.work * z.work;
                    best = {x.results, y.results, z.results};
                }
            }
        }
    }
    if (!best[0])
        throw Error(QUELL_ERROR_LIMIT, "A volume of ", to_text(volume), " cannot be cut into tiles that fit: with its ",
                    "margins, the smallest takes ", decimal(smallest / most_samples, 3),
                    " times the device memory that it may have. Allow more, or take a smaller PSF or span");
    return best;
}

void for_each_tile(Size volume, Triple results,
                   const std::function<TileAxis(size_t axis, int start, int count)> &axis_of,
                   const std::function<void(const VolumeTile &)> &work) {
    const Triple sides = sides_of(volume);
    const auto along = [&](size_t axis, int start) {
        return axis_of(axis, start, std::min(results[axis], sides[axis] - start));
    };
    for (int z = 0; z < volume.depth; z += results[2])
        for (int y = 0; y < volume.height; y += results[1])
            for (int x = 0; x < volume.width; x += results[0])
                work({along(0, x), along(1, y), along(2, z)});
}

} // namespace quell
