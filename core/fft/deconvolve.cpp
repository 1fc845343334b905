#include "fft/deconvolve.hpp"

#include <algorithm>
#include <cfloat>
#include <utility>

#include "base/error.hpp"

namespace quell {
namespace {

constexpr int max_iterations = 10000;
constexpr double max_fwhm = 1000;
/// The padding is measured for these at the least, to leave room for commands: they cannot plan again.
constexpr double usual_noise = 0.01;
constexpr int usual_iterations = 10;

/// A sheet's buffers after its canvas and gain. The last two are Richardson-Lucy's.
enum Buffer { psf_spectrum = 2, observed, estimate };

} // namespace

Deconvolve::Deconvolve(const Device & /*device*/, const StreamSpec &spec, const quell_deconvolve_params &params)
    : spec_(spec), params_(params) {
    require_range("fwhm", params.fwhm, 0, max_fwhm);
    require(spec.second.has_value() != (params.fwhm > 0),
            "Deconvolution needs either the PSF as a second input, or fwhm");
    require_range("background", params.background, -FLT_MAX, FLT_MAX);
    require(params.background == 0 || spec.second, "background is for a measured PSF, not for fwhm");
    require_range("offset", params.offset, -FLT_MAX, FLT_MAX);
    require_range("method", params.method, QUELL_DECONVOLVE_WIENER, QUELL_DECONVOLVE_RL);
    require_range("impulse", params.impulse, QUELL_IMPULSE_ALL, QUELL_IMPULSE_FIRST);
    require(params.reserved == 0, "reserved must be 0");
    update(params);
}

void Deconvolve::update(const quell_deconvolve_params &params) {
    require_range("noise", params.noise, 0, FLT_MAX);
    require_range("iterations", params.iterations, 0, max_iterations);
    params_.noise = params.noise;
    params_.iterations = params.iterations;
}

void Deconvolve::prepare(Device &device, const Storage &storage) {
    if (storage.second)
        psf_.emplace(device, spec_.layout, *storage.second, params_.background, Impulse::Scale::sum, "PSF",
                     "Deconvolution always has to normalize it");
    else
        psf_.emplace(device, spec_.layout, params_.fwhm);
    engine_.emplace(device, spec_, storage, is_wiener() ? Engine::Samples::linear : Engine::Samples::positive,
                    is_wiener() ? 1 : 3, [&](int plane) { return psf_->serving(plane); });
    engine_->set_black(params_.offset);
    for (Engine::Sheet &sheet : engine_->sheets()) {
        // Enough for most, which then need no second plan.
        const auto first_margin = [](int reach) { return reach + std::min(2 * reach + 8, 40); };
        const Size reach = psf_->reach(sheet.planes[0]);
        engine_->pad(sheet, {first_margin(reach.width), first_margin(reach.height)});
        divide_ = sheet.spectra->kernel("divide");
        correct_ = sheet.spectra->kernel("correct");
    }
}

void Deconvolve::adopt_psf(Engine::Sheet &sheet) {
    engine_->fit(sheet, [&] {
        psf_->transform(sheet.planes[0], *sheet.spectra, sheet.buffers[psf_spectrum]);
        const double strength =
            is_wiener() ? std::min(params_.noise, usual_noise) : std::max(params_.iterations, usual_iterations);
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

/// The first estimate is flat, and so is its blur: the first ratio is the observed picture itself.
void Deconvolve::iterate(const Engine::Sheet &sheet, int plane) {
    Spectra &spectra = *sheet.spectra;
    const Size reach = psf_->reach(plane);
    const auto most = static_cast<float>(4.0 * (2 * reach.width + 1) * (2 * reach.height + 1));
    engine_->extend(sheet, plane, sheet.canvas());
    spectra.device().queue().enqueueCopyBuffer(sheet.canvas(), sheet.buffers[observed], 0, 0, spectra.bytes());
    set_arguments(divide_, 0, sheet.canvas(), sheet.buffers[observed], spectra.vectors(), most);
    for (int iteration = 0; iteration < params_.iterations; iteration++) {
        if (iteration > 0) {
            spectra.filter(sheet.canvas(), sheet.buffers[psf_spectrum], false);
            spectra.launch_vectors(divide_);
        }
        spectra.filter(sheet.canvas(), sheet.buffers[psf_spectrum], true);
        set_arguments(correct_, 0, sheet.canvas(), sheet.buffers[estimate], spectra.vectors(), most,
                      cl_int{iteration == 0});
        spectra.launch_vectors(correct_);
    }
    engine_->crop(sheet, plane);
}

} // namespace quell
