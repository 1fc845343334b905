#include "denoise/denoise.hpp"

#include "base/error.hpp"

namespace quell {
namespace {

/// A GPU with fewer compute units, or without tensor cores, may not keep up with video.
constexpr int ample_compute_units = 32;

} // namespace

Denoise::Denoise(const Device &device, const StreamSpec &spec, const quell_denoise_params &params, Overrides overrides)
    : spec_(spec), params_(params), preset_(preset_of(params)), overrides_(overrides),
      summary_(spec.is_second_field ? Log() : device.log(), spec.planes) {
    check_options(params);
    require(!spec.second, "The denoiser takes no second input");
    kernel_ = choose_network_kernel(device.traits(), params.kernel);
    spec_.border = spec.border_or(QUELL_BORDER_MIRROR);
    if (params_.dither == QUELL_UNSET)
        params_.dither = spec.layout.colour_plane_count() == 1;
}

void Denoise::update(const quell_denoise_params &params) {
    quell_denoise_params updated = params_;
    updated.strength = params.strength;
    updated.chroma = params.chroma;
    updated.keep = params.keep;
    updated.sigma = params.sigma;
    updated.show = params.show;
    check_options(updated);
    params_ = updated;
}

void Denoise::prepare(Device &device, const Storage &storage) {
    device_ = &device;
    analysis_.emplace(device, spec_, storage.source, params_, overrides_.shared_blocks.value_or(device.traits().gpu));
    classic_.emplace(device, analysis_->ring(), preset_.still_search_radius);
    output_.emplace(device, analysis_->ring(), spec_, storage);
    result_ = analysis_->ring().allocate_planes(device, "the denoised frame");
    if (params_.spikes == QUELL_SPIKES_REMOVE)
        spikes_.emplace(device, analysis_->ring());
    if (params_.span > 0)
        long_window_.emplace(device, analysis_->ring(), storage.source, *classic_, spikes_ ? &*spikes_ : nullptr,
                             params_.span, params_.live);
    prepare_stages(params_);
}

/// Setting or unsetting `sigma` midway may call for the other method.
void Denoise::prepare_stages(const quell_denoise_params &params) {
    const bool learns = is_learned(params, spec_.layout);
    if (learns && !learned_) {
        learned_.emplace(*device_, analysis_->ring(), *classic_, preset_, kernel_, spec_.full_scale(),
                         overrides_.largest_tile.value_or(LearnedStage::default_tile));
        if (kernel_ != QUELL_NETWORK_KERNEL_TENSOR || device_->traits().compute_units < ample_compute_units)
            summary_.suggest_fast_preset();
    }
    if (learns && (spec_.planes & ~learned_->planes()) == 0)
        return;
    classic_->prepare(preset_.classic);
    if (!events_ && keeps_events(params, spec_.layout)) {
        events_.emplace(*device_, analysis_->ring(), long_window_.has_value());
        estimate_ = analysis_->ring().allocate_planes(*device_, "the events");
    }
}

void Denoise::accept(int64_t frame) {
    waiting_.push_back(params_);
    if (long_window_)
        long_window_->accept(frame);
}

unsigned Denoise::plan(const Position &position) {
    const quell_denoise_params params = waiting_.front();
    waiting_.pop_front();
    prepare_stages(params);
    Job &job = job_.emplace(Job{params, analysis_->open(position), {}, {}, 0});
    if (is_learned(params, spec_.layout))
        learned_->align(job.window);
    device_->queue().flush();
    job.noise = analysis_->measure(job.window, params);
    if (job.noise.working[0].shares_noise())
        job.window = job.window.alone();
    if (spikes_)
        job.window = spikes_->clean(job.window, job.noise.working);

    const FrameRing &ring = analysis_->ring();
    for (int plane = 0; plane < QUELL_MAX_PLANES; plane++) {
        job.strengths[plane] = params.strength * (ring.is_difference(plane) ? params.chroma : 1);
        const bool changes = (ring.shape().opponents ? params.strength : job.strengths[plane]) > 0;
        job.planes |= changes || params.show == QUELL_SHOW_NOISE ? spec_.planes & (1U << plane) : 0;
    }
    return job.planes;
}

void Denoise::run(const Position & /*position*/) {
    const Job &job = *job_;
    if (job.planes == 0)
        return;
    unsigned classic_planes = analysis_->ring().working_planes(job.planes);
    if (is_learned(job.params, spec_.layout) && (classic_planes & learned_->planes()) != 0) {
        learned_->run(job.window, job.noise.working, job.strengths, result_);
        classic_planes &= ~learned_->planes();
    }
    PlaneStrengths classic_strengths{};
    for (int plane = 0; plane < QUELL_MAX_PLANES; plane++)
        classic_strengths[plane] = has_plane(classic_planes, plane) ? job.strengths[plane] : 0;
    run_classic(job, classic_strengths, classic_planes);
    output_->write(job.window, job.noise.working, classic_strengths, result_, job.planes, job.params);
}

void Denoise::run_classic(const Job &job, const PlaneStrengths &strengths, unsigned planes) {
    const FrameNoise &noise = job.noise.working;
    // The first plane says how the frames fit together.
    const bool is_long = long_window_ && noise[0].model.variance() > 0;
    unsigned with_events = 0;
    for (int plane = 0; plane < QUELL_MAX_PLANES; plane++)
        if (strengths[plane] > 0 && noise[plane].model.variance() > 0 &&
            (long_window_ ? is_long : events_ && !analysis_->ring().is_difference(plane)))
            with_events |= 1U << plane;
    classic_->run(preset_.classic, job.window, noise, strengths, planes & ~with_events, result_);
    classic_->run(preset_.classic, job.window, noise, strengths, with_events, estimate_);
    if (is_long)
        long_window_->open(job.window, noise[0]);
    for (int plane = 0; plane < QUELL_MAX_PLANES; plane++) {
        if (!has_plane(with_events, plane))
            continue;
        const NoiseModel model = noise[plane].model.times(strengths[plane] * strengths[plane]);
        const EventSides sides = is_long ? long_window_->run(job.window, plane, model, estimate_) : EventSides{};
        events_->run(job.window, plane, model, estimate_, sides, result_);
    }
}

void Denoise::conclude(const Position & /*position*/, Measurements &measurements) {
    summary_.add_noise(is_learned(job_->params, spec_.layout), job_->noise.stored, measurements);
    if (spec_.layout.colour_plane_count() == 1 && has_plane(job_->planes, 0)) {
        const bool rounds = !spec_.layout.is_float() && !spec_.float_output;
        summary_.advise(job_->noise.working[0], params_.span > 0, rounds);
    }
    device_->queue().flush();
    analysis_->work_ahead();
}

void Denoise::report(int64_t frame, Measurements &measurements) {
    summary_.add_removed(output_->removed(frame), measurements);
}

} // namespace quell
