// The host's side of layers.cl.
#pragma once

#include <array>

#include "frame/grouping.hpp"

namespace quell {

constexpr int max_joint = 3;
constexpr int max_jobs = 4;

/// Planes that are filtered together. Mirrors Job in layers.cl.
struct Job {
    std::array<cl_int, max_joint> planes{}, guide_planes{};
    cl_int end_tile = 0, tiles_across = 0;
};
static_assert(sizeof(Job) == (2 * max_joint + 2) * sizeof(cl_int));

/// Mirrors Search in layers.cl.
struct SearchArguments {
    cl_float4 scales, allowances, limits;
    cl_ulong source_bytes, guide_bytes;
    cl_int slots, slot, before, after;
};
static_assert(sizeof(SearchArguments) == 80);

/// The frames that distances are measured on.
inline const Frames &measured_frames(const Storage &storage) {
    return storage.second ? *storage.second : storage.source;
}

/// Throws, with the advice, if one plane of one frame would take too many comparisons of samples.
void require_affordable(double comparisons, const char *advice);

Job job_for(const PlaneGroup &group);
/// Gives the jobs consecutive ranges of tiles of this size, and returns the number of all.
int deal_tiles(std::vector<Job> &jobs, const Layout &layout, int tile_width, int tile_height);

Defines layer_defines(const Storage &storage, int joint, quell_border border);
/// With every scale 0.
SearchArguments layer_arguments(const Storage &storage, const Position &position);
/// The nearest to `scale` that kernels can work with, on samples of this layout.
double usable_scale(const Layout &measured, double scale);

/// Sets a kernel's SEARCH_PARAMS, which start at argument `first`.
void set_search(cl::Kernel &kernel, cl_uint first, const Storage &storage, const cl::Buffer &jobs,
                const SearchArguments &arguments);

} // namespace quell
