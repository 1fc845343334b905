#pragma once

#include "motion/window.hpp"
#include "noise/model.hpp"

namespace quell {

/// A rectangle of quads, which are 2x2 samples of the first plane. Mirrors Tile in denoise/quads.cl.
struct QuadTile {
    cl_int2 origin, size;
};

/// The network's input, as denoise/features.cl writes it.
class Features {
public:
    /// `white` is the format's full scale. With `halves`, features are half floats.
    Features(Device &device, const FrameRing &ring, int neighbours, bool halves, double white);

    /// The mask of the planes that the network sees: three colours where they make quads, else the first.
    [[nodiscard]] static unsigned planes_of(const FrameRing &ring);
    /// It also holds the kernel of denoise/correct.cl.
    [[nodiscard]] const cl::Program &program() const { return program_; }
    [[nodiscard]] const std::array<PaddedPlane, 3> &colours() const { return colours_; }

    /// What motion/flow.cl has found.
    [[nodiscard]] const cl::Buffer &flow() const { return flow_; }

    /// Enqueues the part that needs only the window.
    void align(const Window &window);
    /// Then takes the noise and the classic result. Returns the features' unit, which is 0 for a flat picture.
    double set_frame(const Window &window, const FrameNoise &noise, const cl::Buffer &guide);
    /// Then enqueues the writing of a part of the frame's features.
    void write(const QuadTile &tile, const cl::Buffer &features);

private:
    const FrameRing &ring_;
    int neighbours_, colour_count_;
    double white_;
    std::array<PaddedPlane, 3> colours_;
    MotionField field_;
    cl_int2 cells_;
    cl::Buffer flow_, means_;
    cl::Program program_;
    cl::Kernel find_flow_, average_, write_;
    cl_uint tile_argument_ = 0;
};

} // namespace quell
