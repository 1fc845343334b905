#include "frame/layers.hpp"

#include <algorithm>
#include <cfloat>

#include "base/arithmetic.hpp"

namespace quell {
namespace {

/// With these, no strength that an integer format can tell from 0 or from infinity is changed.
constexpr double smallest_integer_scale = 0x1p-40;
constexpr double largest_integer_scale = 0x1p20;

} // namespace

void require_affordable(double comparisons, const char *advice) {
    constexpr double most = 0x1p42; // Seconds to half a minute on the fastest GPUs.
    if (comparisons > most)
        throw Error(QUELL_ERROR_LIMIT, "The window takes ", comparisons, " comparisons for each frame; the limit is ",
                    most, ". ", advice);
}

Job job_for(const PlaneGroup &group) {
    Job job;
    std::ranges::copy(group.planes, job.planes.begin());
    std::ranges::copy(group.guide_planes, job.guide_planes.begin());
    return job;
}

int deal_tiles(std::vector<Job> &jobs, const Layout &layout, int tile_width, int tile_height) {
    int tiles = 0;
    for (Job &job : jobs) {
        const Plane &plane = layout.planes()[job.planes[0]];
        job.tiles_across = divide_up(plane.width, tile_width);
        job.end_tile = tiles += job.tiles_across * divide_up(plane.height, tile_height);
    }
    return tiles;
}

Defines layer_defines(const Storage &storage, int joint, quell_border border) {
    Defines defines;
    storage.define(defines);
    return defines.set("GUIDE", storage.second ? storage.second->layout().encoding() : 0)
        .set("GUIDED", storage.second != nullptr)
        .set("JOINT", joint)
        .set("BORDER", border);
}

SearchArguments layer_arguments(const Storage &storage, const Position &position) {
    return {.scales = {},
            .allowances = {},
            .limits = {},
            .source_bytes = storage.source.layout().bytes(),
            .guide_bytes = measured_frames(storage).layout().bytes(),
            .slots = std::max(storage.source.slots(), 1),
            .slot = storage.source.slot(position.frame),
            .before = position.before,
            .after = position.after};
}

double usable_scale(const Layout &measured, double scale) {
    return measured.is_float() ? std::clamp<double>(scale, FLT_MIN, FLT_MAX)
                               : std::clamp(scale, smallest_integer_scale, largest_integer_scale);
}

void set_search(cl::Kernel &kernel, cl_uint first, const Storage &storage, const cl::Buffer &jobs,
                const SearchArguments &arguments) {
    const Frames &guide = measured_frames(storage);
    storage.source.set_images(kernel, set_arguments(kernel, first, storage.source.buffer(), guide.buffer(),
                                                    storage.target.buffer(), storage.source.planes(), guide.planes(),
                                                    jobs, arguments));
}

} // namespace quell
