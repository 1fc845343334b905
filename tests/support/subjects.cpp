#include "support/subjects.hpp"

#include "support/bilateral.hpp"
#include "support/frequency.hpp"
#include "support/nlmeans.hpp"
#include "support/scenes.hpp"

namespace support {
namespace {

template <typename Function, typename Params>
auto creator(Function function, const Params &params) {
    return [=](Library &library, const Input &input) { return create(function, library, input, params); };
}

std::vector<Subject> list_subjects() {
    quell_nlmeans_params nlmeans = nlmeans_params(5, 3, 5);
    nlmeans.prev = nlmeans.next = 1;
    quell_bilateral_params grid = bilateral_params(4, 0.1);
    grid.method = QUELL_BILATERAL_FAST;
    quell_deconvolve_params wiener = defaults(quell_deconvolve_defaults);
    wiener.fwhm = 2.5;
    quell_deconvolve_params lucy = wiener;
    lucy.method = QUELL_DECONVOLVE_RL;
    lucy.iterations = 2;
    quell_denoise_params learned = defaults(quell_denoise_defaults);
    learned.method = QUELL_DENOISE_LEARNED;
    return {
        {"Denoise", "quell=1", creator(quell_denoise_create, defaults(quell_denoise_defaults))},
        {"Nlmeans", "quell_nlmeans=5:3:0:5:prev=1:next=1", creator(quell_nlmeans_create, nlmeans)},
        {"Bilateral", "quell_bilateral=1:0.1", creator(quell_bilateral_create, bilateral_params(1, 0.1))},
        {"FastBilateral", "quell_bilateral=4:0.1:method=fast", creator(quell_bilateral_create, grid)},
        {"Convolve", "quell_convolve=mode=convolve", creator(quell_convolve_create, defaults(quell_convolve_defaults)),
         true},
        {"Wiener", "quell_deconvolve=2.5", creator(quell_deconvolve_create, wiener)},
        {"Lucy", "quell_deconvolve=2.5:method=rl:iterations=2", creator(quell_deconvolve_create, lucy)},
        {"Bandpass", "quell_bandpass=3:40", creator(quell_bandpass_create, defaults(quell_bandpass_defaults))},
        {"Learned", "quell=method=learned", creator(quell_denoise_create, learned)},
    };
}

} // namespace

Input Subject::input(const Format &format, int frames) const {
    Input input(format, noisy_scene(format, frames, 1));
    if (takes_kernel)
        set_kernel(input, random_kernel(33, 25, 1)); // For 32x24 frames, a transform of the same size as the others'.
    return input;
}

Clip Subject::run(Library &library, const Input &input) const {
    return support::run(library, create(library, input), input).clip;
}

const std::vector<Subject> &subjects() {
    static const std::vector<Subject> all = list_subjects();
    return all;
}

} // namespace support
