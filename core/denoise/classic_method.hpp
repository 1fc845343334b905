#pragma once

#include "denoise/events.hpp"
#include "denoise/long_window.hpp"
#include "denoise/options.hpp"

namespace quell {

/// All of method=classic: the block transforms, the long window, and the events that are put back.
class ClassicMethod {
public:
    /// `spikes` may be null. It and the references must outlive this.
    ClassicMethod(Device &device, const FrameRing &ring, const Frames &source, SpikeFilter *spikes,
                  const quell_denoise_params &params);

    /// A frame has been enqueued into the source.
    void accept(int64_t frame);
    /// Enqueues what needs no noise model, which the device can do while the host fits one.
    void open(const Window &window);
    /// Then enqueues the writing of the ring's planes in the mask.
    void run(const Window &window, const FrameNoise &noise, const PlaneStrengths &strengths, unsigned planes,
             const cl::Buffer &result);

private:
    const FrameRing &ring_;
    ClassicRecipe recipe_;
    ClassicStage classic_;
    std::optional<LongWindow> long_window_;
    std::optional<Events> events_;
    cl::Buffer estimate_; ///< What events are added to.
};

} // namespace quell
