// Motion between frames, and cuts, in double precision.
#pragma once

#include <vector>

#include "reference/picture.hpp"

namespace reference {

struct Vector {
    int x, y;
    bool operator==(const Vector &) const = default;
};

struct MotionShape {
    int cell, coarsest_side;
    bool ignores_level;
    bool is_time_lapse = false;
};

/// Where each cell of `own` lies in `other`, row by row. The planes are mirrored beyond their edges.
std::vector<Vector> search_motion(const Plane &own, const Plane &other, MotionShape shape);

/// Whether two frames show different scenes, given the motion of cells of 16 samples, and how it was found.
bool is_cut(const Plane &own, const Plane &other, const std::vector<Vector> &motion, bool ignores_level);

} // namespace reference
