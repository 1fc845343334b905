#include "denoise/analysis.hpp"

#include "denoise/opponents.hpp"
namespace quell {
namespace {

/// Things move further between frames that are further apart, so the pyramid ends at this side over their distance.
constexpr int coarsest_side = 128;
/// As a share of white. Runs of one value beside fainter detail may be the work of rounding.
constexpr double least_drawn_detail = 0.01;

quell_model model_of(const quell_denoise_params &params) {
    return has_camera(params) ? QUELL_MODEL_POISSON : params.model;
}

FrameRing::Shape shape_ring(const StreamSpec &spec, quell_denoise_params params) {
    const Layout &layout = spec.layout;
    const bool has_colour = layout.colour_plane_count() >= 3;
    params.sigma = NAN; // It may be unset midway.
    const bool may_learn = is_learned(params, layout);
    const auto is_like_first = [&](int plane) {
        const Plane &own = layout.planes()[plane];
        return own.width == layout.planes()[0].width && own.height == layout.planes()[0].height;
    };
    // Where photons are counted, the planes may be unrelated channels, and must not show through in each other.
    const bool opponents = has_colour && layout.format().colour == QUELL_COLOUR_RGB && is_like_first(1) &&
                           is_like_first(2) && (may_learn || model_of(params) != QUELL_MODEL_POISSON);
    params.span = 0;
    const Needs needs = Analysis::needs(params);
    return {.planes = spec.planes | (opponents || (has_colour && may_learn) ? colour_planes : 1U),
            .opponents = opponents,
            .slots = needs.before + 1 + needs.after,
            .coarsest_side = coarsest_side / needs.before,
            .border = spec.border};
}

std::vector<NoiseEstimator::Request> list_requests(const FrameRing &ring, unsigned filtered, quell_model model) {
    const NoiseShape of_light = {model, model == QUELL_MODEL_AUTO, false, ring.layout().colour_plane_count() == 1};
    const NoiseShape of_difference = {QUELL_MODEL_GAUSSIAN, model != QUELL_MODEL_GAUSSIAN, true};
    std::vector<NoiseEstimator::Request> requests;
    for (int plane = 0; plane < QUELL_MAX_PLANES; plane++) {
        if (has_plane(ring.shape().planes, plane))
            requests.push_back({{plane}, ring.is_difference(plane) ? of_difference : of_light});
        if (ring.shape().opponents && has_plane(filtered & colour_planes, plane))
            requests.push_back({{plane, true}, of_light});
    }
    return requests;
}

} // namespace

Analysis::Analysis(Device &device, const StreamSpec &spec, const Frames &source, const quell_denoise_params &params,
                   bool shared_blocks)
    : white_(spec.full_scale()), later_frames_(params.live ? 0 : preset_of(params).radius),
      launcher_(device, shared_blocks), ring_(device, launcher_, source, shape_ring(spec, params)),
      motion_(device, ring_, 2 * preset_of(params).radius, preset_of(params).log2_motion_cell),
      requests_(list_requests(ring_, spec.planes, model_of(params))),
      estimator_(device, ring_, requests_, preset_of(params).sampled_blocks) {}

Needs Analysis::needs(const quell_denoise_params &params) {
    const int radius = preset_of(params).radius;
    return {.before = params.live ? 2 * radius : radius,
            .after = params.live   ? 0
                     : params.span ? params.span
                                   : radius,
            .reads_images = false};
}

Window Analysis::open(const Position &position) {
    run_start_ = position.before == 0 ? position.frame : std::max(run_start_, estimator_.last_cut());
    const int later = std::min(position.after, later_frames_);
    for (int64_t frame = position.frame; frame <= position.frame + later; frame++)
        if (!ring_.holds(frame))
            ring_.store(frame);
    Window window = motion_.find(position.frame, position.frame - run_start_, later);
    estimator_.sample(window);
    return window;
}

Analysis::Noise Analysis::measure(const Window &window, const quell_denoise_params &known) {
    Noise noise;
    std::vector<PlaneNoise> estimates = estimator_.estimate(window);
    // Dense text passes for noise. In grey it stays in doubt, as sparse photons look much the same.
    const bool is_drawing = ring_.is_difference(1) && estimates[0].drawn_detail > least_drawn_detail * white_;
    for (size_t index = 0; PlaneNoise & measured : estimates) {
        if (is_drawing)
            measured.model = {.level = measured.model.level};
        const auto [plane, from_opponents] = requests_[index++].source;
        const bool is_opponent = ring_.shape().opponents && has_plane(colour_planes, plane) && !from_opponents;
        // What the user knows is of the frame's own planes.
        const double share = is_opponent ? opponents_variance : 1;
        const bool counts_light = ring_.shape().opponents || !ring_.is_difference(plane);
        measured.model = with_known_values(measured.model.times(1 / share), known, counts_light).times(share);
        if (!is_opponent)
            noise.stored[plane] = measured.model;
        if (!from_opponents)
            noise.working[plane] = measured;
    }
    return noise;
}

} // namespace quell
