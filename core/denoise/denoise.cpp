#include "denoise/denoise.hpp"

#include "base/error.hpp"

namespace quell {
namespace {

/// A GPU with fewer compute units, or without tensor cores, may not keep up with video.
constexpr int ample_compute_units = 32;
/// Things move further between frames that are further apart, so the pyramid ends at this side over their distance.
constexpr int coarsest_side = 128;
/// If no result depends on the noise, it is measured in so many blocks, and in one of so many frames of a scene. More
/// would take the host longer than a GPU takes for the frames.
constexpr int reported_blocks = 512, reported_interval = 4;

Needs needs_of(const quell_denoise_params &params) {
    const int radius = preset_of(params).radius;
    return {.before = params.live ? 2 * radius : radius,
            .after = params.live   ? 0
                     : params.span ? params.span
                                   : radius,
            .reads_images = false};
}

/// Grey frames may be photon counts, for which the network of `fast` is too small.
quell_preset preset_of_model(const quell_denoise_params &params, const Layout &layout) {
    return std::max(params.preset, layout.colour_plane_count() == 1 ? QUELL_PRESET_BALANCED : QUELL_PRESET_FAST);
}

const Model &model_for(const quell_denoise_params &params, const Layout &layout) {
    return choose_model(preset_of_model(params, layout), params.repair ? Subject::film : Subject::video);
}

FrameRing::Shape shape_ring(const StreamSpec &spec, const quell_denoise_params &given) {
    const Layout &layout = spec.layout;
    const bool has_colour = layout.colour_plane_count() >= 3;
    quell_denoise_params params = given;
    params.sigma = NAN; // It may be unset midway.
    const bool may_learn = is_learned(params, layout);
    const auto is_like_first = [&](int plane) {
        const Plane &own = layout.planes()[plane];
        return own.width == layout.planes()[0].width && own.height == layout.planes()[0].height;
    };
    // Where photons are counted, the planes may be unrelated channels, and must not show through in each other.
    const bool opponents = has_colour && layout.format().colour == QUELL_COLOUR_RGB && is_like_first(1) &&
                           is_like_first(2) && (may_learn || model_of(params) != QUELL_MODEL_POISSON);
    // What the user knows of the noise is in the frames' own units.
    const bool is_curved = opponents && layout.format().transfer == QUELL_TRANSFER_LINEAR && !is_noise_given(given);
    params.span = 0;
    const Needs needs = needs_of(params);
    const int earlier = may_learn ? Cascade::earlier_frames(model_for(params, layout)) : 0;
    return {.planes = spec.planes | (opponents || (has_colour && may_learn) ? colour_planes : 1U),
            .opponents = opponents,
            .slots = std::max(needs.before, earlier) + 1 + needs.after,
            .coarsest_side = std::min(coarsest_side / needs.before, may_learn ? Flow::coarsest_side : coarsest_side),
            .border = spec.border,
            .linear_white = is_curved ? static_cast<float>(spec.full_scale()) : 0,
            .is_for_networks = may_learn};
}

} // namespace

Denoise::Denoise(const Device &device, const StreamSpec &spec, const quell_denoise_params &params, Overrides overrides)
    : spec_(spec), params_(params), preset_(preset_of(params)), overrides_(overrides),
      summary_(spec.is_second_field ? Log() : device.log(), spec.planes) {
    check_options(params);
    require(!spec.second, "The denoiser takes no second input");
    kernel_ = !overrides.instructions.empty() ? QUELL_NETWORK_KERNEL_TENSOR
                                              : choose_network_kernel(device.traits(), params.kernel);
    spec_.border = spec.border_or(QUELL_BORDER_MIRROR);
    if (params_.dither == QUELL_UNSET && spec.layout.colour_plane_count() == 1)
        params_.dither = 1;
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

Needs Denoise::needs() const {
    return needs_of(params_);
}

Reach Denoise::reach() const {
    return reach_of(params_);
}

void Denoise::prepare(Device &device, const Storage &storage) {
    device_ = &device;
    source_ = &storage.source;
    reel_.emplace(device, storage.source, shape_ring(spec_, params_),
                  overrides_.shared_blocks.value_or(device.traits().gpu));
    // The one pass of `fast` would leave the ghost of a flash in a picture that is held still.
    const MotionSearch::Shape search = {.most_neighbours = 2 * preset_.radius,
                                        .log2_cell = preset_.log2_motion_cell,
                                        .coarsest_side = coarsest_side / needs_of(params_).before,
                                        .is_time_lapse = spec_.layout.colour_plane_count() == 1 && params_.span == 0 &&
                                                         params_.preset != QUELL_PRESET_FAST};
    search_.emplace(device, ring(), search, ring().launcher().kernel("find_motion"));
    output_.emplace(device, *reel_, spec_, storage, params_);
    result_ = ring().allocate_planes(device, "the denoised frame");
    if (params_.spikes == QUELL_SPIKES_REMOVE)
        spikes_.emplace(device, ring());
    prepare_methods(params_);
    analysis_.emplace(device, *reel_, spec_, params_,
                      needs_noise(classic_.has_value()) ? preset_.sampled_blocks : reported_blocks);
}

void Denoise::make_network(std::optional<LearnedMethod> &network, const Model &model) {
    network.emplace(*device_, *reel_, model, spec_.full_scale(),
                    Cascade::Shape{kernel_, needs().after, overrides_.largest_tile, overrides_.instructions});
}

/// Setting or unsetting `sigma` midway may call for the other method.
void Denoise::prepare_methods(const quell_denoise_params &params) {
    const bool learns = is_learned(params, spec_.layout);
    if (learns && !learned_) {
        make_network(learned_, model_for(params, spec_.layout));
        const bool is_slow =
            kernel_ != QUELL_NETWORK_KERNEL_TENSOR || device_->traits().compute_units < ample_compute_units;
        if (is_slow && params.preset != QUELL_PRESET_FAST && !params.repair)
            summary_.suggest_fast_preset();
    }
    if (!classic_ && !(learns && (spec_.planes & ~learned_->planes()) == 0))
        classic_.emplace(*device_, ring(), *source_, spikes_ ? &*spikes_ : nullptr, params_);
    output_->prepare(classic_.has_value());
}

/// A live stream's first frame has no neighbours yet, but later frames draw on it.
LearnedMethod &Denoise::network_for(const Position &position) {
    const quell_preset preset = preset_of_model(params_, spec_.layout);
    // On YUV, the largest model for video does a little better.
    const bool is_yuv = ring().is_difference(1) && !ring().shape().opponents;
    const bool gains = preset == QUELL_PRESET_BALANCED || (preset == QUELL_PRESET_BEST && !is_yuv);
    if (position.before > 0 || position.after > 0 || params_.live || params_.repair || !gains)
        return *learned_;
    if (!for_stills_)
        make_network(for_stills_, choose_model(preset, Subject::still));
    return *for_stills_;
}

void Denoise::accept(int64_t frame) {
    waiting_.push_back(params_);
    if (classic_)
        classic_->accept(frame);
}

/// With the neighbours that the classic method takes. It waits to learn of cuts.
Window Denoise::open_window(const Position &position) {
    for (int64_t frame = std::max(run_start_ + 1, position.frame - needs().before); frame <= position.frame; frame++)
        if (reel_->cuts().begins_scene(frame))
            scene_start_ = frame;
    const int64_t earlier = position.frame - std::max(run_start_, scene_start_);
    return reel_->open(*search_, position.frame, earlier, std::min(position.after, preset_.radius));
}

unsigned Denoise::plan(const Position &position) {
    const quell_denoise_params params = waiting_.front();
    waiting_.pop_front();
    prepare_methods(params);
    reel_->cuts().send();
    run_start_ = position.before == 0 ? position.frame : run_start_;
    const int64_t last = position.frame + std::min(position.after, preset_.radius);
    for (int64_t frame = position.frame; frame <= last; frame++)
        reel_->store(frame);

    Job &job = job_.emplace(Job{.params = params, .run = {run_start_, last}});
    for (int plane = 0; plane < QUELL_MAX_PLANES; plane++) {
        job.strengths[plane] = params.strength * (ring().is_difference(plane) ? params.chroma : 1);
        const bool changes = (ring().shape().opponents ? params.strength : job.strengths[plane]) > 0;
        job.planes |= changes || params.show == QUELL_SHOW_NOISE ? spec_.planes & (1U << plane) : 0;
    }
    const bool learns = is_learned(params, spec_.layout);
    job.classic_planes = ring().working_planes(job.planes) & ~(learns ? learned_->planes() : 0);
    job.network = learns ? &network_for(position) : nullptr;
    if (learns)
        job.window = job.network->open(position.frame, job.run);
    if (!learns || job.classic_planes != 0)
        job.window = open_window(position);
    job.is_due = needs_noise(job.classic_planes != 0) || position.before == 0 || position.frame >= next_estimate_;
    const bool is_next_due = job.is_due ? needs_noise(job.classic_planes != 0) : position.frame + 1 == next_estimate_;
    if (job.is_due)
        analysis_->sample(job.window);
    if (is_next_due)
        analysis_->sample_next(job.window);
    // Else the host needs them only for the next frame.
    if (needs_noise(job.classic_planes != 0) || last == position.frame)
        reel_->cuts().send();
    if (learns)
        job.network->prepare(position.frame);
    if (job.classic_planes != 0)
        classic_->open(job.window);
    return job.planes;
}

/// The host waits for the estimate here, so all that can do without it is enqueued first.
void Denoise::measure(Job &job) {
    device_->queue().flush();
    job.noise = analysis_->measure(job.window, job.params);
    if (job.noise->working[0].shares_noise())
        job.window = job.window.alone();
    if (spikes_)
        job.window = spikes_->clean(job.window, job.noise->working);
}

void Denoise::run(const Position &position) {
    Job &job = *job_;
    if (job.planes == 0)
        return;
    const bool learns = ring().working_planes(job.planes) != job.classic_planes;
    const Squares *removed = learns ? job.network->run(position.frame, job.strengths, result_) : nullptr;
    if (!needs_noise(job.classic_planes != 0))
        return output_->write(job.window, job.run, {}, {}, result_, job.planes, job.params, removed);
    measure(job);
    if (learns && spikes_)
        job.network->take_over_changes(job.window, result_);
    PlaneStrengths classic_strengths{};
    for (int plane = 0; plane < QUELL_MAX_PLANES; plane++)
        classic_strengths[plane] = has_plane(job.classic_planes, plane) ? job.strengths[plane] : 0;
    if (job.classic_planes != 0)
        classic_->run(job.window, job.noise->working, classic_strengths, job.classic_planes, result_);
    output_->write(job.window, job.run, job.noise->working, classic_strengths, result_, job.planes, job.params);
}

void Denoise::conclude(const Position &position, Measurements &measurements) {
    Job &job = *job_;
    device_->queue().flush();
    if (!job.is_due && reel_->cuts().begins_scene(position.frame)) {
        job.is_due = true;
        analysis_->sample(job.window);
    }
    if (job.is_due) {
        if (!job.noise)
            measure(job);
        stored_noise_ = job.noise->stored;
        next_estimate_ = position.frame + (needs_noise(job.classic_planes != 0) ? 1 : reported_interval);
    }
    summary_.add_noise(is_learned(job.params, spec_.layout), stored_noise_, measurements);
    if (spec_.layout.colour_plane_count() == 1 && has_plane(job.planes, 0)) {
        const bool rounds = !spec_.layout.is_float() && !spec_.float_output;
        summary_.advise(job.noise->working[0], params_.span > 0, rounds);
    }
    if (position.frame + 1 == next_estimate_)
        analysis_->work_ahead();
}

void Denoise::work_ahead() {
    reel_->cuts().send();
    if (job_->network)
        job_->network->work_ahead(job_->window.frame + 1);
}

void Denoise::report(int64_t frame, Measurements &measurements) {
    summary_.add_removed(output_->removed(frame), measurements);
}

} // namespace quell
