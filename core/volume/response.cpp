#include "volume/response.hpp"

#include <bit>
#include <complex>
#include <numbers>

#include "fft/lucy.hpp"

namespace quell {
namespace {

using ComplexLine = std::vector<std::complex<double>>;

/// Of a length that is a power of two.
ComplexLine fourier_sums(const ComplexLine &line) {
    const size_t half = line.size() / 2;
    if (half == 0)
        return line;
    std::array<ComplexLine, 2> parts;
    for (size_t index = 0; index < line.size(); index++)
        parts[index % 2].push_back(line[index]);
    parts = {fourier_sums(parts[0]), fourier_sums(parts[1])};
    ComplexLine terms(line.size());
    for (size_t k = 0; k < half; k++) {
        const auto odd =
            parts[1][k] * std::polar(1.0, -std::numbers::pi * static_cast<double>(k) / static_cast<double>(half));
        terms[k] = parts[0][k] + odd;
        terms[k + half] = parts[0][k] - odd;
    }
    return terms;
}

/// wiener_gain or lucy_gain of gains.cl, over the conjugate of the PSF's term.
double gain_at(double power, const quell_deconvolve_params &params) {
    power = std::max(power, 1e-12);
    if (params.method == QUELL_DECONVOLVE_WIENER)
        return (1 + params.noise) / (power + params.noise);
    const double iterations = plain_iterations(params.iterations, params.accelerate == 1);
    return (1 - std::pow(std::max(1 - power, 0.0), iterations)) / power;
}

} // namespace

int deconvolution_reach(std::span<const double> sums, int centre, const quell_deconvolve_params &params) {
    const size_t length = std::bit_ceil(4 * sums.size() + 256);
    ComplexLine line(length);
    for (size_t index = 0; index < sums.size(); index++)
        line[(index + length - centre) % length] = sums[index];
    line = fourier_sums(line);
    for (std::complex<double> &term : line) // Without the conjugate, a second transform is the inverse.
        term *= gain_at(std::norm(term), params);
    std::vector<cl_float2> response;
    for (const std::complex<double> &value : fourier_sums(line))
        response.push_back({{static_cast<float>(value.real()), static_cast<float>(std::norm(value))}});
    return reach_along(response, 1 / static_cast<double>(length));
}

} // namespace quell
