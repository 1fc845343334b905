#include "cases.hpp"

namespace check {
namespace {

template <typename Params>
auto bound(auto create, const Params &params) {
    return [=](const quell_device *device, const quell_stream_params *stream, quell_filter **filter) {
        return create(device, stream, &params, filter);
    };
}

} // namespace

std::vector<Case> cases() {
    const auto denoise = defaults(quell_denoise_defaults);
    auto fast = denoise, long_window = denoise, repair = denoise;
    repair.repair = 1;
    fast.preset = QUELL_PRESET_FAST;
    long_window.span = 4;
    auto nlmeans = defaults(quell_nlmeans_defaults);
    nlmeans.s = 10;
    auto bilateral = defaults(quell_bilateral_defaults);
    bilateral.sigma_r = 0.1;
    auto deconvolve = defaults(quell_deconvolve_defaults);
    deconvolve.fwhm = 2;
    return {{"quell", bound(quell_denoise_create, denoise)},
            {"quell=preset=fast", bound(quell_denoise_create, fast)},
            {"quell=repair=1", bound(quell_denoise_create, repair)},
            {"quell=span=4", bound(quell_denoise_create, long_window)},
            {"quell_nlmeans=10", bound(quell_nlmeans_create, nlmeans)},
            {"quell_bilateral=3:0.1", bound(quell_bilateral_create, bilateral)},
            {"quell_convolve", bound(quell_convolve_create, defaults(quell_convolve_defaults)), true},
            {"quell_deconvolve=2", bound(quell_deconvolve_create, deconvolve)},
            {"quell_bandpass", bound(quell_bandpass_create, defaults(quell_bandpass_defaults))}};
}

} // namespace check
