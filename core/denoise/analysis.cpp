#include "denoise/analysis.hpp"

#include "motion/opponents.hpp"

namespace quell {
namespace {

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

Analysis::Analysis(Device &device, const Reel &reel, const StreamSpec &spec, const quell_denoise_params &params,
                   int most_blocks)
    : ring_(reel.ring()), requests_(list_requests(ring_, spec.planes, model_of(params))),
      estimator_(device, reel, requests_, most_blocks, spec.full_scale()) {}

Analysis::Noise Analysis::measure(const Window &window, const quell_denoise_params &known) {
    Noise noise;
    std::vector<PlaneNoise> estimates = estimator_.estimate(window);
    for (size_t index = 0; PlaneNoise & measured : estimates) {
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
