#pragma once

#include "motion/window.hpp"
#include "noise/model.hpp"

namespace quell {

/// Runs denoise/events.cl, which puts back the spots and cells that an estimate has missed.
class Events {
public:
    /// After a long window, `gates` are its gates for each place. Otherwise that buffer is null.
    Events(Device &device, const FrameRing &ring, cl::Buffer gates = {});

    /// Enqueues the writing of a plane of `result`, which is not the estimate's buffer. The model must have some noise.
    /// `keeps_cells` gives each cell the frame's own light, as a long window does by itself.
    void run(const Window &window, int plane, const NoiseModel &model, bool keeps_cells, const cl::Buffer &estimate,
             const cl::Buffer &result);

private:
    const FrameRing &ring_;
    cl::Buffer gates_, pyramid_, added_, cells_;
    cl::Kernel reduce_residuals_, reduce_level_, find_cells_, expand_level_, add_events_;
};

} // namespace quell
