#include "denoise/options.hpp"

#include <cfloat>
#include <cmath>

#include "base/error.hpp"

namespace quell {
namespace {

constexpr double max_strength = 100;
constexpr int max_span = 128;
/// In frames. Neither the noise estimate nor a network looks further.
constexpr int short_reach = 32;
/// A narrower frame is mostly its own mirror image, which a network takes for stripes.
constexpr int least_learned_side = 4;

void check_known(const char *name, double value, double lowest = 0) {
    if (!std::isnan(value))
        require_range(name, value, lowest, FLT_MAX);
}

} // namespace

Preset preset_of(const quell_denoise_params &params) {
    constexpr Pass threshold = {4, false};
    constexpr Pass wiener = {8, true};
    constexpr Pass with_similar = {16, true, true};
    const ClassicRecipe one_pass = {{threshold}, {{4, true}}, false};
    if (params.preset == QUELL_PRESET_FAST)
        return {
            .radius = 1, .log2_motion_cell = 4, .sampled_blocks = 512, .still_search_radius = 4, .classic = one_pass};
    if (params.preset == QUELL_PRESET_BALANCED)
        return {.radius = 2,
                .log2_motion_cell = 4,
                .sampled_blocks = 1536,
                .still_search_radius = 7,
                .classic = {{threshold, wiener}, {wiener}, true}};
    return {.radius = 4,
            .log2_motion_cell = 3,
            .sampled_blocks = 4096,
            .still_search_radius = 7,
            .classic = {{{8, false}, {16, true}}, {{8, true, true}, with_similar}, true, 0.9}};
}

bool has_camera(const quell_denoise_params &params) {
    return !std::isnan(params.gain) || !std::isnan(params.offset) || !std::isnan(params.readnoise);
}

quell_model model_of(const quell_denoise_params &params) {
    return has_camera(params) ? QUELL_MODEL_POISSON : params.model;
}

bool is_noise_given(const quell_denoise_params &params) {
    return !std::isnan(params.sigma) || model_of(params) != QUELL_MODEL_AUTO;
}

bool is_learned(const quell_denoise_params &params, const Layout &layout) {
    if (!params.repair && std::min(layout.format().width, layout.format().height) < least_learned_side)
        return false;
    if (params.repair || params.method != QUELL_DENOISE_AUTO)
        return params.method != QUELL_DENOISE_CLASSIC;
    return layout.colour_plane_count() >= 3 && params.span == 0 && !is_noise_given(params);
}

bool keeps_events(const quell_denoise_params &params, const Layout &layout) {
    return params.preset != QUELL_PRESET_FAST || params.span > 0 || layout.colour_plane_count() == 1;
}

Reach reach_of(const quell_denoise_params &params) {
    const int span = std::clamp(params.span, 0, max_span);
    return {.frames = 2 * span + short_reach, .step = std::max(span, 1)};
}

void check_options(const quell_denoise_params &params) {
    require_range("strength", params.strength, 0, max_strength);
    require_range("chroma", params.chroma, 0, max_strength);
    require_range("keep", params.keep, 0, 1);
    check_known("sigma", params.sigma);
    check_known("gain", params.gain);
    check_known("offset", params.offset, -FLT_MAX);
    check_known("readnoise", params.readnoise);
    require_range("preset", params.preset, QUELL_PRESET_FAST, QUELL_PRESET_BEST);
    require_range("model", params.model, QUELL_MODEL_AUTO, QUELL_MODEL_POISSON);
    require_range("show", params.show, QUELL_SHOW_RESULT, QUELL_SHOW_NOISE);
    require_range("dither", params.dither, QUELL_UNSET, 1);
    require_range("method", params.method, QUELL_DENOISE_AUTO, QUELL_DENOISE_LEARNED);
    require_range("kernel", params.kernel, QUELL_NETWORK_KERNEL_AUTO, QUELL_NETWORK_KERNEL_CPU);
    require_range("span", params.span, 0, max_span);
    require_range("spikes", params.spikes, QUELL_SPIKES_KEEP, QUELL_SPIKES_REMOVE);
    require(params.span == 0 || params.method != QUELL_DENOISE_LEARNED, "span is for method=classic");
    require_range("repair", params.repair, 0, 1);
    require(!params.repair || (params.span == 0 && params.method != QUELL_DENOISE_CLASSIC),
            "repair uses a network, so it does not go with method=classic or span");
    require(params.reserved == 0 && params.reserved_too == 0, "reserved must be 0");
    require(!has_camera(params) || params.model != QUELL_MODEL_GAUSSIAN,
            "gain, offset and readnoise do not apply to model=gaussian");
    require(
        std::isnan(params.sigma) || (!has_camera(params) && params.model != QUELL_MODEL_POISSON),
        "sigma is noise that is the same at every level. It does not go with model=poisson, gain, offset or readnoise");
}

} // namespace quell
