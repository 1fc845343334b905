#include "fft/deconvolve.hpp"

#include <algorithm>
#include <cfloat>
#include <utility>

#include "base/error.hpp"
#include "fft/lucy.hpp"
#include "fft/psf.hpp"

namespace quell {
namespace {

constexpr int max_iterations = 10000;
/// The padding is measured for these at the least, to leave room for commands: they cannot plan again.
constexpr double usual_noise = 0.01;
constexpr int usual_iterations = 10;

/// A sheet's buffers after its canvas and gain. The second and those after it are Richardson-Lucy's.
enum Buffer { psf_spectrum = 2, lucy_first };

} // namespace

void check_options(const quell_deconvolve_params &params) {
    require_range("fwhm", params.fwhm, 0, max_fwhm);
    require_range("background", params.background, -FLT_MAX, FLT_MAX);
    require_range("offset", params.offset, -FLT_MAX, FLT_MAX);
    require_range("method", params.method, QUELL_DECONVOLVE_WIENER, QUELL_DECONVOLVE_RL);
    require_range("impulse", params.impulse, QUELL_IMPULSE_ALL, QUELL_IMPULSE_FIRST);
    require_range("noise", params.noise, 0, FLT_MAX);
    require_range("iterations", params.iterations, 0, max_iterations);
    require_range("centre", params.centre, QUELL_CENTRE_PEAK, QUELL_CENTRE_MIDDLE);
    require_range("accelerate", params.accelerate, QUELL_UNSET, 1);
    require(params.reserved == 0, "reserved must be 0");
}

Deconvolve::Deconvolve(const Device & /*device*/, const StreamSpec &spec, const quell_deconvolve_params &params)
    : spec_(spec), params_(params) {
    check_options(params);
    require(spec.second.has_value() != (params.fwhm > 0),
            "Deconvolution needs either the PSF as a second input, or fwhm");
    require(params.background == 0 || spec.second, "background is for a measured PSF, not for fwhm");
}

void Deconvolve::update(const quell_deconvolve_params &params) {
    quell_deconvolve_params changed = params_;
    changed.noise = params.noise;
    changed.iterations = params.iterations;
    check_options(changed);
    params_ = changed;
}

void Deconvolve::prepare(Device &device, const Storage &storage) {
    if (storage.second)
        psf_.emplace(device, spec_.layout, *storage.second, params_.background, Impulse::Scale::sum, params_.centre,
                     "PSF", "Deconvolution always has to normalize it");
    else
        psf_.emplace(device, spec_.layout, params_.fwhm);
    engine_.emplace(device, spec_, storage, is_wiener() ? Engine::Samples::linear : Engine::Samples::positive,
                    is_wiener() ? 1 : 1 + lucy_buffers(accelerates()), [&](int plane) { return psf_->serving(plane); });
    engine_->set_black(params_.offset);
    for (Engine::Sheet &sheet : engine_->sheets()) {
        // Enough for most, which then need no second plan.
        const auto first_margin = [](int reach) { return reach + std::min(2 * reach + 8, 40); };
        const Size reach = psf_->reach(sheet.planes[0]);
        engine_->pad(sheet, {first_margin(reach.width), first_margin(reach.height)});
    }
}

void Deconvolve::adopt_psf(Engine::Sheet &sheet) {
    engine_->fit(sheet, [&] {
        psf_->transform(sheet.planes[0], *sheet.spectra, sheet.buffers[psf_spectrum]);
        const double strength = is_wiener()
                                    ? std::min(params_.noise, usual_noise)
                                    : plain_iterations(std::max(params_.iterations, usual_iterations), accelerates());
        sheet.spectra->make_gain(is_wiener() ? "wiener_gain" : "lucy_gain", sheet.gain(), sheet.buffers[psf_spectrum],
                                 static_cast<float>(strength));
    });
    gains_noise_ = std::min(params_.noise, usual_noise);
}

unsigned Deconvolve::plan(const Position &position) {
    if (psf_->take(position, spec_.planes))
        for (Engine::Sheet &sheet : engine_->sheets())
            adopt_psf(sheet);
    if (is_wiener() && std::exchange(gains_noise_, params_.noise) != params_.noise)
        for (const Engine::Sheet &sheet : engine_->sheets())
            sheet.spectra->make_gain("wiener_gain", sheet.gain(), sheet.buffers[psf_spectrum],
                                     static_cast<float>(params_.noise));
    return is_wiener() || params_.iterations > 0 ? spec_.planes : 0;
}

void Deconvolve::run(const Position & /*position*/) {
    if (is_wiener())
        return engine_->filter(false);
    for (const Engine::Sheet &sheet : engine_->sheets())
        for (const int plane : sheet.planes)
            if (params_.iterations > 0)
                iterate(sheet, plane);
}

void Deconvolve::iterate(const Engine::Sheet &sheet, int plane) {
    const Size reach = psf_->reach(plane);
    engine_->extend(sheet, plane, sheet.canvas());
    richardson_lucy(*sheet.spectra, sheet.canvas(), sheet.buffers[psf_spectrum],
                    {2 * reach.width + 1, 2 * reach.height + 1}, params_.iterations,
                    std::span(sheet.buffers).subspan(lucy_first));
    engine_->crop(sheet, plane);
}

} // namespace quell
