#pragma once

#include "base/error.hpp"
#include "cl/opencl.hpp"

namespace quell {

/// Keeps the host at most two portions of work ahead of the device, so that a long frame can be abandoned.
/// Work is counted in steps: one step compares two samples and weighs the result, in about 15 operations.
class Pacer {
public:
    /// A portion takes about a fifth of a second on an integrated GPU, or on two CPU cores. Desktops reset a GPU after
    /// two seconds in one launch.
    explicit Pacer(bool gpu = false, quell_interrupt interrupt = {})
        : portion_(gpu ? 0x1p32 : 0x1p30), interrupt_(interrupt) {}

    [[nodiscard]] double portion() const { return portion_; }

    void start_frame() {
        steps_ = 0;
        portion_done_ = cl::Event();
    }

    /// Called after work was enqueued. Throws if the caller has asked to stop.
    void count(const cl::CommandQueue &queue, double steps) {
        steps_ += steps;
        if (steps_ < portion_ / 2)
            return;
        steps_ = 0;
        const cl::Event earlier = portion_done_;
        queue.enqueueMarkerWithWaitList(nullptr, &portion_done_);
        queue.flush();
        if (!earlier())
            return;
        earlier.wait();
        if (interrupt_.check && interrupt_.check(interrupt_.opaque))
            throw Error(QUELL_ERROR_INTERRUPTED, "Interrupted: the unfinished frames are dropped");
    }

private:
    double portion_;
    quell_interrupt interrupt_;
    double steps_ = 0;
    cl::Event portion_done_;
};

} // namespace quell
