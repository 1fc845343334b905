#include "denoise/classic_method.hpp"

namespace quell {

ClassicMethod::ClassicMethod(Device &device, const FrameRing &ring, const Frames &source, SpikeFilter *spikes,
                             const quell_denoise_params &params)
    : ring_(ring), recipe_(preset_of(params).classic), classic_(device, ring, preset_of(params).still_search_radius) {
    if (params.span > 0)
        long_window_.emplace(device, ring, source, classic_, spikes, params.span, params.live);
    classic_.prepare(recipe_);
    if (keeps_events(params, ring.layout())) {
        events_.emplace(device, ring, long_window_.has_value());
        estimate_ = ring.allocate_planes(device, "the events");
    }
}

void ClassicMethod::accept(int64_t frame) {
    if (long_window_)
        long_window_->accept(frame);
}

void ClassicMethod::run(const Window &window, const FrameNoise &noise, const PlaneStrengths &strengths, unsigned planes,
                        const cl::Buffer &result) {
    // The first plane says how the frames fit together.
    const bool is_long = long_window_ && noise[0].model.variance() > 0;
    unsigned with_events = 0;
    for (int plane = 0; plane < QUELL_MAX_PLANES; plane++)
        if (strengths[plane] > 0 && noise[plane].model.variance() > 0 &&
            (long_window_ ? is_long : events_ && !ring_.is_difference(plane)))
            with_events |= 1U << plane;
    classic_.run(recipe_, window, noise, strengths, planes & ~with_events, result);
    classic_.run(recipe_, window, noise, strengths, with_events, estimate_);
    if (is_long)
        long_window_->open(window, noise[0]);
    for (int plane = 0; plane < QUELL_MAX_PLANES; plane++) {
        if (!has_plane(with_events, plane))
            continue;
        const NoiseModel model = noise[plane].model.times(strengths[plane] * strengths[plane]);
        const EventSides sides = is_long ? long_window_->run(window, plane, model, estimate_) : EventSides{};
        events_->run(window, plane, model, estimate_, sides, result);
    }
}

} // namespace quell
