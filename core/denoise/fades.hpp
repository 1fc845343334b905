#pragma once

#include "motion/flow.hpp"

namespace quell {

/// Keeps `repair` from taking the frames where a fade begins or ends for flicker.
class Fades {
public:
    /// `reel` must outlive this.
    Fades(const Reel &reel, int square_side);

    /// Enqueues the finding of what is given back to the frame, from and into the squares of denoise/balance.cl.
    void measure(int64_t frame, Run run, const cl::Buffer &squares);

private:
    const Reel &reel_;
    cl::Kernel measure_;
};

} // namespace quell
