// What a filter's arithmetic has to offer the stream that feeds it.
#pragma once

#include <optional>
#include <vector>

#include "frame/frames.hpp"
#include "frame/measurements.hpp"

namespace quell {

/// The checked options that every filter has.
struct StreamSpec {
    Layout layout;
    std::optional<Layout> second;
    unsigned planes; ///< Mask of those to filter.
    int bits;
    quell_border border;

    [[nodiscard]] double full_scale() const { return layout.full_scale(bits); }
};

struct Needs {
    int before = 0, after = 0; ///< Neighbouring frames.
    bool reads_images = false; ///< Its kernels read each sample so few times that a copy of an image would not pay.
};

/// Where a stream keeps its frames. The target holds one.
struct Storage {
    const Frames &source;
    const Frames *second;
    const Frames &target;
};

class Method {
public:
    virtual ~Method() = default;

    [[nodiscard]] virtual Needs needs() const = 0;
    /// Builds programs and allocates. Called once; the device and the frames outlive the method.
    virtual void prepare(Device &device, const Storage &storage) = 0;
    /// A frame has been enqueued into the source. Settings in force now are the ones for it.
    virtual void accept(int64_t frame) = 0;
    /// Called once for each frame, in order. Returns the mask of planes that run() would write.
    virtual unsigned plan(const Moment &moment) = 0;
    /// Enqueues the filtering of the frame just planned. Not called for a frame that is bypassed.
    virtual void run(const Moment &moment) = 0;
    /// Ends each frame, and says what was measured on it. May still correct what run() has enqueued.
    virtual void conclude(const Moment &moment, Measurements &measurements) = 0;
};

} // namespace quell
