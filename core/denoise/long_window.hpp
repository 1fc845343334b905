#pragma once

#include "denoise/classic.hpp"
#include "denoise/groups.hpp"
#include "denoise/spikes.hpp"

namespace quell {

/// The stage for `span`. It denoises the mean of a long window, gives the places that vary the brightness that they
/// have in the frame, and takes that in place of the short window's result wherever nothing has moved. What happens
/// only once is lost in such a mean, so Events must follow.
class LongWindow {
public:
    /// The ring, the source, the classic stage and the spike filter, if there is one, must outlive this.
    LongWindow(Device &device, const FrameRing &ring, const Frames &source, ClassicStage &classic, SpikeFilter *spikes,
               int span, bool live);

    void accept(int64_t frame) { groups_.add(frame); }
    /// Enqueues the part of a frame's work that needs no noise model.
    void open(const Window &window) { groups_.average(window, window.frame - earlier_frames_); }
    /// Then enqueues the improving of a plane of `result`, and the writing of its gates. The model must have some
    /// noise.
    void run(const Window &window, int plane, const NoiseModel &model, double persistence, const cl::Buffer &result);
    /// For Events.
    [[nodiscard]] const cl::Buffer &gates() const { return gates_; }

private:
    void denoise_mean(const Window &window, int plane, const NoiseModel &model);
    void fit_brightness(const Window &window, int plane, const NoiseModel &model, double persistence);
    void choose(const Window &window, int plane, const NoiseModel &model, const cl::Buffer &result);
    /// Those of CORE_PARAMS in denoise/cores.cl. Returns the index after them.
    cl_uint set_core_arguments(cl::Kernel &kernel, int plane, const NoiseModel &model) const;

    const FrameRing &ring_;
    ClassicStage &classic_;
    SpikeFilter *spikes_;
    int earlier_frames_;
    Groups groups_;
    cl::Buffer without_spikes_, lasting_, fitted_, moments_, places_, lines_, gates_, moving_, ties_, followed_,
        contacts_, apart_, climbs_, changes_, differences_;
    cl::Kernel find_moments_, judge_places_, find_cores_, find_contacts_, fit_places_, follow_footprints_, refit_lines_,
        add_lines_, compare_, choose_;
};

} // namespace quell
