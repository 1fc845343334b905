#pragma once

#include "denoise/shrinkage.hpp"

namespace quell {

/// Takes out blotches. A block's mean is never shrunk, so noise that is wider than a block outlasts the other passes.
/// This shrinks a copy of their result at a quarter of the size, and adds the change to the result.
class CoarseScale {
public:
    CoarseScale(Device &device, const FrameRing &ring, Shrinkage &shrinkage);

    /// `model` is of the noise before any pass, and `frames` is how many the result is a mean of.
    void run(const Window &window, int plane, const NoiseModel &model, double strength, double frames,
             const cl::Buffer &result);

private:
    const FrameRing &ring_;
    Shrinkage &shrinkage_;
    cl::Buffer reduced_, shrunk_;
    cl::Kernel reduce_, add_change_;
};

} // namespace quell
