#include "fft/bandpass.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.hpp"

namespace quell {
namespace {

constexpr double max_size = 1e6;

/// The sizes along one axis of a plane, in its samples.
struct Sizes {
    float smallest, largest, stripe_length, stripe_width;

    Sizes(const quell_bandpass_params &params, quell_stripes along, int log2_subsampling) {
        const auto own = [&](double size) { return static_cast<float>(std::ldexp(size, -log2_subsampling)); };
        smallest = own(params.smallest);
        largest = own(params.largest);
        stripe_length = params.stripes == along ? own(params.stripe_length) : 0;
        stripe_width = params.stripes != along && params.stripes != QUELL_STRIPES_NONE ? own(params.stripe_width) : 0;
    }

    /// The response is a sum of Gaussians, of which this is the widest.
    [[nodiscard]] int margin() const {
        constexpr double deviations = 3.3; // They leave out 1 in 2000.
        constexpr int least = 32;          // A narrow Gaussian is cut off at half a cycle a sample, and rings.
        const double size = std::hypot(smallest, largest, stripe_length + stripe_width);
        return std::max(static_cast<int>(std::ceil(deviations * std::numbers::sqrt2 / std::numbers::pi * size)), least);
    }
};

} // namespace

Bandpass::Bandpass(const Device & /*device*/, const StreamSpec &spec, const quell_bandpass_params &params)
    : spec_(spec), params_(params) {
    require(!spec.second, "The bandpass takes no second input");
    require_range("small", params.smallest, 0, max_size);
    require_range("large", params.largest, 0, max_size);
    require_range("stripe_length", params.stripe_length, 0, max_size);
    require_range("stripe_width", params.stripe_width, 0, max_size);
    require_range("stripes", params.stripes, QUELL_STRIPES_NONE, QUELL_STRIPES_VERTICAL);
    require(params.reserved == 0, "reserved must be 0");
}

void Bandpass::prepare(Device &device, const Storage &storage) {
    engine_.emplace(device, spec_, storage, params_.largest > 0 ? Engine::Samples::mean_kept : Engine::Samples::linear,
                    0, [](int) { return 0; });
    for (Engine::Sheet &sheet : engine_->sheets()) {
        const quell_plane &plane = spec_.layout.format().planes[sheet.planes[0]];
        const Sizes across(params_, QUELL_STRIPES_HORIZONTAL, plane.log2_subsampling_x);
        const Sizes down(params_, QUELL_STRIPES_VERTICAL, plane.log2_subsampling_y);
        const auto both = [&](float Sizes::*size) { return cl_float2{{across.*size, down.*size}}; };
        engine_->pad_within_reason(sheet, {across.margin(), down.margin()});
        sheet.spectra->make_gain("bandpass_gain", sheet.gain(), both(&Sizes::smallest), both(&Sizes::largest),
                                 both(&Sizes::stripe_length), both(&Sizes::stripe_width));
    }
}

} // namespace quell
