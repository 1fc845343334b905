#include "denoise/classic_method.hpp"

namespace quell {

ClassicMethod::ClassicMethod(Device &device, const FrameRing &ring, const Frames &source, SpikeFilter *spikes,
                             const quell_denoise_params &params)
    : ring_(ring), recipe_(preset_of(params).classic), classic_(device, ring, preset_of(params).still_search_radius) {
    if (params.span > 0) {
        long_window_.emplace(device, ring, source, classic_, spikes, params.span, params.live);
        // The short window then serves only where things move, and its time is better spent on the long one.
        recipe_.passes.back().phases = std::max(recipe_.passes.back().phases / 2, 4);
    }
    classic_.prepare(recipe_);
    if (keeps_events(params, ring.layout())) {
        events_.emplace(device, ring, long_window_ ? long_window_->gates() : cl::Buffer());
        estimate_ = ring.allocate_planes(device, "the events");
    }
}

void ClassicMethod::accept(int64_t frame) {
    if (long_window_)
        long_window_->accept(frame);
}

void ClassicMethod::open(const Window &window) {
    if (long_window_)
        long_window_->open(window);
}

void ClassicMethod::run(const Window &window, const FrameNoise &noise, const PlaneStrengths &strengths, unsigned planes,
                        const cl::Buffer &result) {
    unsigned with_events = 0;
    for (int plane = 0; plane < QUELL_MAX_PLANES; plane++)
        if (strengths[plane] > 0 && noise[plane].model.variance() > 0 &&
            (long_window_ || (events_ && !ring_.is_difference(plane))))
            with_events |= 1U << plane;
    classic_.run(recipe_, window, noise, strengths, planes & ~with_events, result);
    classic_.run(recipe_, window, noise, strengths, with_events, estimate_);
    for (int plane = 0; plane < QUELL_MAX_PLANES; plane++) {
        if (!has_plane(with_events, plane))
            continue;
        const NoiseModel model = noise[plane].model.times(strengths[plane] * strengths[plane]);
        if (long_window_)
            long_window_->run(window, plane, model, noise[plane].persistence, estimate_);
        const bool is_time_lapse =
            ring_.layout().colour_plane_count() == 1 && window.starts.count > 0 && !noise[plane].is_still;
        events_->run(window, plane, model, is_time_lapse, estimate_, result);
    }
}

} // namespace quell
