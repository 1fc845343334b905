#pragma once

#include <array>

#include "frame/frames.hpp"

namespace quell {

/// Mirrors the float4 of extent.cl.
struct Extent {
    cl_float lowest, highest, mean, mean_magnitude;
};
static_assert(sizeof(Extent) == sizeof(cl_float4));

/// Measures the planes of a frame that is held alone.
class Extents {
public:
    /// Both arguments must outlive this.
    Extents(Device &device, const Frames &frames);

    /// Enqueues the measuring of one plane.
    void measure(int plane);
    /// An Extent for each plane, for kernels.
    [[nodiscard]] const cl::Buffer &buffer() const { return extents_; }
    /// The same for the host, which waits for them.
    [[nodiscard]] std::array<Extent, QUELL_MAX_PLANES> read() const;

private:
    const Device &device_;
    const Frames &frames_;
    cl::Buffer tiles_, extents_;
    cl::Kernel measure_tiles_, merge_tiles_;
};

} // namespace quell
