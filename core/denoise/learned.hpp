#pragma once

#include "denoise/features.hpp"
#include "denoise/options.hpp"
#include "network/network.hpp"

namespace quell {

/// A picture that is only repeated has no neighbours to offer.
Window without_copies(const Window &window, const FrameNoise &noise);

/// Enqueues the classic result that the network sees. Only a frame with no neighbours at all takes the slower way for
/// stills, which an encoder's frozen noise would otherwise bring about in every other frame.
void write_guide(ClassicStage &classic, const Preset &preset, const Window &window, FrameNoise noise, unsigned planes,
                 const cl::Buffer &guide);

/// The stage that denoises with the network, tile by tile.
class LearnedStage {
public:
    /// In quads. It holds a 1080p frame, or a quarter of a 2160p one with its overlap.
    static constexpr cl_int2 default_tile = {{1024, 640}};

    LearnedStage(Device &device, const FrameRing &ring, ClassicStage &classic, const Preset &preset,
                 quell_network_kernel kernel, double white, cl_int2 largest_tile);

    /// The mask of the planes that run() writes.
    [[nodiscard]] unsigned planes() const { return Features::planes_of(ring_); }
    /// Enqueues the part that needs no noise model, which keeps the device busy while the host fits one.
    void align(const Window &window) { features_.align(window); }
    void run(const Window &whole, const FrameNoise &noise, const PlaneStrengths &strengths, const cl::Buffer &result);

private:
    /// Along one axis, in quads: what a tile covers, and the part of that which it writes.
    struct Span {
        int origin, size, inner_origin, inner_size;
    };

    static std::vector<Span> cut(int samples, int largest, const NetworkWeights &weights);
    void correct(const Window &window, cl_float4 units, const cl::Buffer &result);

    const FrameRing &ring_;
    ClassicStage &classic_;
    Preset preset_;
    std::vector<Span> across_, down_;
    Features features_;
    Network network_;
    cl::Buffer guide_;
    cl::Kernel correct_, copy_;
};

} // namespace quell
