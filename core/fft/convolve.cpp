#include "fft/convolve.hpp"

#include <cfloat>

#include "base/error.hpp"

namespace quell {
namespace {

/// For a gain whose reach has yet to be measured.
constexpr Size first_margin = {32, 32};

} // namespace

quell_convolve_params checked(quell_convolve_params params) {
    require_range("background", params.background, -FLT_MAX, FLT_MAX);
    require_range("normalize", params.normalize, QUELL_UNSET, 1);
    require_range("mode", params.mode, QUELL_MODE_CONVOLVE, QUELL_MODE_CORRELATE);
    require_range("impulse", params.impulse, QUELL_IMPULSE_ALL, QUELL_IMPULSE_FIRST);
    require_range("domain", params.domain, QUELL_DOMAIN_SPACE, QUELL_DOMAIN_FREQUENCY);
    if (params.normalize == QUELL_UNSET)
        params.normalize = params.mode == QUELL_MODE_CONVOLVE;
    return params;
}

Convolve::Convolve(const Device & /*device*/, const StreamSpec &spec, const quell_convolve_params &params)
    : spec_(spec), params_(checked(params)) {
    require(spec.second.has_value(), "Convolution needs the kernel as a second input");
}

void Convolve::prepare(Device &device, const Storage &storage) {
    const bool in_space = params_.domain == QUELL_DOMAIN_SPACE;
    kernel_.emplace(device, spec_.layout, *storage.second, params_.background,
                    params_.normalize && in_space ? Impulse::Scale::sum : Impulse::Scale::full_scale,
                    QUELL_CENTRE_MIDDLE, "kernel", "Set normalize=0");
    engine_.emplace(device, spec_, storage, Engine::Samples::linear, 0,
                    [&](int plane) { return kernel_->serving(plane); });
    for (Engine::Sheet &sheet : engine_->sheets())
        engine_->pad(sheet, in_space ? kernel_->reach(sheet.planes[0]) : first_margin);
}

unsigned Convolve::plan(const Position &position) {
    if (!kernel_->take(position, spec_.planes))
        return spec_.planes;
    for (Engine::Sheet &sheet : engine_->sheets()) {
        if (params_.domain == QUELL_DOMAIN_SPACE)
            sheet.factor = kernel_->transform(sheet.planes[0], *sheet.spectra, sheet.gain());
        else
            engine_->fit(sheet, [&] { sheet.factor = kernel_->sample(sheet.planes[0], *sheet.spectra, sheet.gain()); });
    }
    return spec_.planes;
}

void Convolve::run(const Position & /*position*/) {
    engine_->filter(params_.mode == QUELL_MODE_CORRELATE);
}

} // namespace quell
