#include "learned/tiling.hpp"

#include "base/arithmetic.hpp"
#include "network/network.hpp"

namespace quell {
namespace {

/// A tile along one axis.
struct Stretch {
    int origin, size, written_origin, written_size;
};

std::vector<Stretch> cut_axis(int quads, int largest, Layers layers) {
    // Winograd's squares of 4x4 then lie alike in every tile, at every size, and round alike.
    const int alignment = 4 * Networks::alignment(layers);
    // A square spreads the roundings of a wrong input over all its outputs, a little beyond the reach.
    const int reach = round_up(Networks::reach(layers) + 4, alignment);
    const int count = quads <= largest ? 1 : divide_up(quads - 2 * reach, largest - 2 * reach);
    const int step = count == 1 ? quads : round_up(divide_up(quads - 2 * reach, count), alignment);
    std::vector<Stretch> stretches;
    for (int first = 0; first < quads; first += stretches.back().written_size) {
        const int origin = std::max(first - reach, 0);
        const int end = std::min(origin + step + 2 * reach, quads);
        stretches.push_back({origin, end - origin, first, (end < quads ? end - reach : end) - first});
    }
    return stretches;
}

} // namespace

cl_int2 Tiling::largest_for(const Traits &traits, cl_int2 size) {
    // It holds a 1080p frame, or a quarter of a 2160p one with its overlap.
    constexpr cl_int2 usual = {{1024, 592}};
    constexpr size_t ample_bytes = size_t{15} << 30U;
    const bool has_room = traits.gpu && !traits.shares_memory && traits.memory_bytes >= ample_bytes;
    return has_room && size.s[0] * size.s[1] <= 4 * usual.s[0] * usual.s[1] ? size : usual;
}

Tiling::Tiling(cl_int2 size, cl_int2 largest, Layers layers) {
    for (const Stretch &y : cut_axis(size.s[1], largest.s[1], layers)) {
        for (const Stretch &x : cut_axis(size.s[0], largest.s[0], layers)) {
            tiles.push_back({{{{x.origin, y.origin}}, {{x.size, y.size}}},
                             {{{x.written_origin, y.written_origin}}, {{x.written_size, y.written_size}}}});
            most_quads = std::max(most_quads, static_cast<size_t>(x.size) * y.size);
        }
    }
}

} // namespace quell
