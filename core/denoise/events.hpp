#pragma once

#include "motion/window.hpp"
#include "noise/model.hpp"

namespace quell {

/// What the frames before and after show. For each sample of a plane, without padding, `context` has a float4: nothing,
/// the residual of each side in units of the noise, and the activity from 0 to 1.
struct EventSides {
    cl::Buffer context;
    cl_float2 counts, weights; ///< As Sides in denoise/events.cl has them.
};

/// Runs denoise/events.cl, which puts back the spots and cells that an estimate has missed.
class Events {
public:
    Events(Device &device, const FrameRing &ring, bool has_sides);

    /// Enqueues the writing of a plane of `result`, which is not the estimate's buffer. The model must have some noise.
    void run(const Window &window, int plane, const NoiseModel &model, const cl::Buffer &estimate,
             const EventSides &sides, const cl::Buffer &result);

private:
    const FrameRing &ring_;
    bool has_sides_;
    cl::Buffer pyramid_, gates_;
    cl::Kernel reduce_residuals_, reduce_level_, expand_level_, add_events_;
};

/// The variance of a model's noise after the first reduction of denoise/events.cl, relative to that of white noise.
double fine_coarseness(const NoiseModel &model);

} // namespace quell
