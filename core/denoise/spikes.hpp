#pragma once

#include "motion/window.hpp"
#include "noise/model.hpp"

namespace quell {

/// Runs denoise/spikes.cl. It keeps a clean copy of the ring, as the estimator must go on seeing the frames themselves:
/// else each estimate would depend on all earlier ones.
class SpikeFilter {
public:
    SpikeFilter(Device &device, const FrameRing &ring);

    /// The same window without spikes. A frame is cleaned by the noise of the first window that has it.
    Window clean(Window window, const FrameNoise &noise);
    /// Enqueues the cleaning of one plane of the window's own frame, into the same place in `result`.
    void clean_plane(const Window &window, int plane, const NoiseModel &model, const cl::Buffer &result);

private:
    const FrameRing &ring_;
    cl::Buffer frames_;
    std::vector<int64_t> cleaned_; ///< The frame in each slot.
    cl::Kernel kernel_;
};

} // namespace quell
