#include "support/frequency.hpp"

#include <cmath>

#include "support/scenes.hpp"

namespace support {

using reference::Border;

Plane random_kernel(int width, int height, unsigned seed) {
    Random random(seed);
    Plane kernel(width, height);
    for (double &sample : kernel.samples)
        sample = between(random, 1, 255);
    return kernel;
}

void set_kernel(Input &input, const Plane &kernel, const char *format) {
    input.second_format = Format(format, kernel.width, kernel.height);
    input.second = {{kernel}};
}

Clip run_convolve(Library &library, const Input &input, const quell_convolve_params &params) {
    return run(library, create(quell_convolve_create, library, input, params), input).clip;
}

Clip run_deconvolve(Library &library, const Input &input, const quell_deconvolve_params &params) {
    return run(library, create(quell_deconvolve_create, library, input, params), input).clip;
}

Clip run_bandpass(Library &library, const Input &input, const quell_bandpass_params &params) {
    return run(library, create(quell_bandpass_create, library, input, params), input).clip;
}

PlaneFilter convolution(const Plane &kernel, bool correlate) {
    return [=](const Plane &plane, int factor_x, int factor_y, Border border) {
        return reference::convolve(plane, reference::subsampled(kernel, factor_x, factor_y), border, correlate);
    };
}

PlaneFilter wiener(const Plane &psf, double noise) {
    return [=](const Plane &plane, int factor_x, int factor_y, Border border) {
        return reference::apply_gain(
            plane, reference::wiener_gain(reference::subsampled(psf, factor_x, factor_y), noise), border);
    };
}

PlaneFilter bandpass(const quell_bandpass_params &params) {
    return [=](const Plane &plane, int factor_x, int factor_y, Border border) {
        const auto bell = [](double size, double frequency) { return std::exp(-std::pow(2 * size * frequency, 2)); };
        const auto gain = [&](double own_x, double own_y) {
            const double fx = own_x / factor_x;
            const double fy = own_y / factor_y;
            const double f = std::hypot(fx, fy);
            const bool vertical = params.stripes == QUELL_STRIPES_VERTICAL;
            const double stripes =
                bell(params.stripe_length, vertical ? fy : fx) * (1 - bell(params.stripe_width, vertical ? fx : fy));
            return (params.largest > 0 ? 1 - bell(params.largest, f) : 1) * bell(params.smallest, f) *
                   (params.stripes ? 1 - stripes : 1);
        };
        Plane result = reference::apply_gain(plane, gain, border);
        const double level = params.largest > 0 ? mean(reference::convolve(plane, Plane(1, 1, 1), border)) : 0;
        for (double &sample : result.samples)
            sample += level;
        return result;
    };
}

testing::AssertionResult follows_filter(const Input &input, const Clip &result, const PlaneFilter &filter,
                                        Check check) {
    const auto formula = [&](int frame, int plane) {
        const quell_plane &own = input.format.raw.planes[plane];
        return exactly(filter(input.clip[frame][plane], 1 << own.log2_subsampling_x, 1 << own.log2_subsampling_y,
                              border_of(input, Border::mirror)));
    };
    return follows(input, result, formula, check) << ": " << input.format.name << " " << input.format.raw.width << "x"
                                                  << input.format.raw.height << " border=" << input.border;
}

} // namespace support
