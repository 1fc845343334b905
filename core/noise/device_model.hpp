// A noise model as kernels take it. The structs mirror their namesakes in noise/model.cl.
#pragma once

#include "cl/opencl.hpp"
#include "noise/model.hpp"

namespace quell {

/// Room for a bend, and for a point beyond each of its ends.
constexpr int ramp_count = max_bend_points + 1;

struct Ramps {
    cl_float first;
    std::array<cl_float, ramp_count + 1> knots;
    std::array<cl_float, ramp_count> slopes;
};

struct DeviceNoise {
    cl_float unit, pivot, slope, least, steepest, black;
    Ramps bend;
    cl_float least_bend;
    cl_int by_brightness;
};
static_assert(sizeof(Ramps) == 112 && sizeof(DeviceNoise) == 144);

/// A model of no noise gets a `unit` of 0.
DeviceNoise for_device(const NoiseModel &model, bool by_brightness);

/// What to add to a level, in the units of for_device(), to straighten the bend: the sum has noise that follows the
/// line. `back` undoes it.
struct Straightening {
    Ramps there, back;
};
Straightening straighten(const NoiseModel &model);

} // namespace quell
