#pragma once

#include "motion/cuts.hpp"
#include "motion/search.hpp"

namespace quell {

/// A stream's latest frames, and the cuts between them: what the noise estimator and both methods of denoising share.
class Reel {
public:
    /// `source` must outlive this. With `shared_blocks`, kernels take the form that suits a GPU.
    Reel(Device &device, const Frames &source, const FrameRing::Shape &shape, bool shared_blocks)
        : launcher_(device, shared_blocks), ring_(device, launcher_, source, shape), cuts_(device, ring_) {}

    [[nodiscard]] const FrameRing &ring() const { return ring_; }
    [[nodiscard]] const Cuts &cuts() const { return cuts_; }
    [[nodiscard]] Cuts &cuts() { return cuts_; }

    /// Enqueues the copying of a frame from the source, unless the ring holds it.
    void store(int64_t frame) {
        if (!ring_.holds(frame))
            ring_.store(frame);
    }

    /// As MotionSearch::find, and enqueues the search for cuts beside the frame.
    Window open(MotionSearch &search, int64_t frame, int64_t earlier, int later) {
        Window window = search.find(frame, earlier, later);
        cuts_.examine(window);
        cuts_.send();
        return window;
    }

private:
    Launcher launcher_;
    FrameRing ring_;
    Cuts cuts_;
};

} // namespace quell
