#include "frame/grouping.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace quell {
namespace {

constexpr size_t max_group_size = 3;

bool same_size(const Plane &a, const Plane &b) {
    return a.width == b.width && a.height == b.height;
}

/// Unlike same_size, does not change when a frame is so small that rounding hides the subsampling.
bool same_subsampling(const quell_plane &a, const quell_plane &b) {
    return a.log2_subsampling_x == b.log2_subsampling_x && a.log2_subsampling_y == b.log2_subsampling_y;
}

int find_guide_plane(const Layout &layout, const Layout &guide, int plane) {
    const int index = plane < guide.colour_plane_count() || guide.plane_count() == layout.plane_count() ? plane : 0;
    const Plane &wanted = layout.planes()[plane];
    const Plane &found = guide.planes()[index];
    require(same_size(wanted, found), "Plane ", plane, " is ", wanted.width, "x", wanted.height,
            ", but the guide's is ", found.width, "x", found.height,
            plane ? ". Give the guide the same subsampling, or leave the plane out with the planes option"
                  : ". Scale the guide to the size of the frame");
    return index;
}

} // namespace

std::vector<PlaneGroup> group_planes(const StreamSpec &spec, bool joint) {
    const Layout &layout = spec.layout;
    std::vector<PlaneGroup> groups;
    for (int plane = 0; plane < layout.plane_count(); plane++) {
        if (!has_plane(spec.planes, plane))
            continue;
        auto group = std::ranges::find_if(groups, [&](const PlaneGroup &other) {
            return joint && plane < layout.colour_plane_count() && other.planes.size() < max_group_size &&
                   same_subsampling(layout.format().planes[plane], layout.format().planes[other.planes[0]]);
        });
        if (group == groups.end())
            group = groups.emplace(groups.end());
        group->planes.push_back(plane);
        group->guide_planes.push_back(spec.second ? find_guide_plane(layout, *spec.second, plane) : plane);
    }
    return groups;
}

double guide_units(const StreamSpec &spec) {
    if (!spec.second)
        return 1;
    const bool alike = spec.second->depth() == spec.layout.depth() && !spec.second->is_float();
    return spec.second->full_scale(alike ? spec.bits : 0) / spec.full_scale();
}

} // namespace quell
