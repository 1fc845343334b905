#pragma once

#include "denoise/classic.hpp"
#include "denoise/events.hpp"
#include "denoise/groups.hpp"
#include "denoise/spikes.hpp"
#include "noise/device_model.hpp"

namespace quell {

/// The stage for `span`. It denoises the mean of a long window, and takes that in place of the short window's result
/// wherever nothing has moved. Events are lost in such a mean, so Events must follow.
class LongWindow {
public:
    /// The ring, the source, the classic stage and the spike filter, if there is one, must outlive this.
    LongWindow(Device &device, const FrameRing &ring, const Frames &source, ClassicStage &classic, SpikeFilter *spikes,
               int span, bool live);

    void accept(int64_t frame) { groups_.add(frame); }
    /// Enqueues the fitting of the window's parts to its frame. The first plane must have some noise.
    void open(const Window &window, const PlaneNoise &first);
    /// Then enqueues the improving of a plane of `result`. What it returns is valid until the next call.
    EventSides run(const Window &window, int plane, const NoiseModel &model, const cl::Buffer &result);

private:
    /// A range of the parts, and the frames that it holds.
    struct Range {
        int first = 0, end = 0;
        float count = 0;
    };

    void average(cl::Kernel &kernel, const cl::Buffer &parts, Range range, int plane, const DeviceNoise &noise,
                 const Window &fallback, const cl::Buffer &mean);

    const FrameRing &ring_;
    ClassicStage &classic_;
    SpikeFilter *spikes_;
    int span_;
    bool live_;
    Groups groups_;
    Range all_groups_;
    std::array<Range, 2> sides_;
    cl::Buffer fits_, totals_, differences_, context_;
    cl::Buffer lasting_, scatter_;
    std::array<cl::Buffer, 2> means_; ///< Of the groups, and then of the sides.
    cl::Kernel fit_parts_, average_groups_, average_side_, compare_, choose_;
};

} // namespace quell
