// Which planes share their weights (`joint`), and which plane of a guide serves each.
#pragma once

#include "frame/method.hpp"

namespace quell {

struct PlaneGroup {
    std::vector<int> planes, guide_planes;
};

/// The planes to filter, each alone or with `joint` together with the colour planes of its size.
/// Throws if the guide has no plane of the right size for one.
std::vector<PlaneGroup> group_planes(const StreamSpec &spec, bool joint);

/// What a difference of 1 in the frame comes to in the guide's units; 1 without a guide.
double guide_units(const StreamSpec &spec);

} // namespace quell
