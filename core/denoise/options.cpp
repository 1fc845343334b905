#include "denoise/options.hpp"

#include <cfloat>
#include <cmath>

#include "base/error.hpp"

namespace quell {
namespace {

constexpr double max_strength = 100;

void check_known(const char *name, double value, double lowest = 0) {
    if (!std::isnan(value))
        require_range(name, value, lowest, FLT_MAX);
}

} // namespace

Preset preset_of(const quell_denoise_params &params) {
    if (params.preset == QUELL_PRESET_FAST)
        return {1, 4, 512, 4, {{4, true}, {4, false}}};
    if (params.preset == QUELL_PRESET_BALANCED)
        return {2, 4, 1536, 7, {{8, true}, {4, false}, {8, true}}};
    return {4, 3, 4096, 7, {{16, true, true}, {8, false}, {16, true}}};
}

bool has_camera(const quell_denoise_params &params) {
    return !std::isnan(params.gain) || !std::isnan(params.offset) || !std::isnan(params.readnoise);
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
    require(params.reserved == 0, "reserved must be 0");
    require(!has_camera(params) || params.model != QUELL_MODEL_GAUSSIAN,
            "gain, offset and readnoise do not apply to model=gaussian");
    require(
        std::isnan(params.sigma) || (!has_camera(params) && params.model != QUELL_MODEL_POISSON),
        "sigma is noise that is the same at every level. It does not go with model=poisson, gain, offset or readnoise");
}

} // namespace quell
