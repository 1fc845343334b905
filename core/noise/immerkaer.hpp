#pragma once

#include "frame/frames.hpp"

namespace quell {

/// Immerkaer's estimate of the deviation of white noise.
class Immerkaer {
public:
    Immerkaer(Device &device, const Frames &frames);

    /// In own units; 0 for a plane with no interior. Waits for the device.
    double measure(int64_t frame, int plane);

private:
    const Device &device_;
    const Frames &frames_;
    cl::Kernel kernel_;
    cl::Buffer totals_;
};

} // namespace quell
