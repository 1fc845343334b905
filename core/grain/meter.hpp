#pragma once

#include <deque>

#include "cl/pinned.hpp"
#include "frame/method.hpp"
#include "grain/removed.hpp"

namespace quell::grain {

/// Throws unless AV1 can describe the grain of such frames.
Shape shape_of(const StreamSpec &spec);

struct Reading {
    Removed removed;
    Thumbnail thumbnail;
};

/// Measures the source less the target on the device.
class Meter {
public:
    /// `spec` is of whole frames, which is how AV1 adds grain. `storage` may be that of a field.
    Meter(Device &device, const StreamSpec &spec, const Storage &storage);

    /// Enqueues the work on a frame whose result is in the target. Up to `async_depth` frames may wait for read().
    void measure(int64_t frame);
    /// Waits for the oldest of them.
    Reading read();

private:
    struct Copy {
        const float *results;
        cl::Event done;
    };

    const Device &device_;
    Storage storage_;
    Layout layout_;
    Shape shape_;
    int depth_;
    cl::Buffer planes_, tile_sums_, results_;
    Pinned copies_;
    cl::Kernel sum_tiles_, add_tiles_, make_thumbnail_;
    std::deque<Copy> waiting_;
};

} // namespace quell::grain
