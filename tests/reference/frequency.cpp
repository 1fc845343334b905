#include "reference/frequency.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "reference/planes.hpp"

namespace reference {
namespace {

constexpr double turn = 2 * std::numbers::pi;

/// A piece of the extended plane which, repeated, is that plane to at least `reach` samples round the original.
Plane one_period(const Plane &plane, Border border, int reach) {
    const auto length = [&](int size) {
        return border == Border::repeat ? size : border == Border::mirror ? 2 * size : size + 2 * reach;
    };
    const int width = length(plane.width);
    const int height = length(plane.height);
    return plane_of(width, height, [&](int x, int y) {
        return read(plane, x < plane.width + reach ? x : x - width, y < plane.height + reach ? y : y - height, border);
    });
}

/// The Fourier sum along each row, written as columns.
std::vector<Complex> transform_rows(const std::vector<Complex> &rows, size_t width, int sign) {
    const size_t height = rows.size() / width;
    std::vector<Complex> roots(width);
    std::vector<Complex> columns(rows.size());
    for (size_t index = 0; index < width; index++)
        roots[index] = std::polar(1.0, sign * turn * static_cast<double>(index) / static_cast<double>(width));
    for (size_t y = 0; y < height; y++)
        for (size_t term = 0; term < width; term++)
            for (size_t x = 0, root = 0; x < width; x++, root += root + term < width ? term : term - width)
                columns[term * height + y] += rows[y * width + x] * roots[root];
    return columns;
}

} // namespace

Plane convolve(const Plane &plane, const Plane &kernel, Border border, bool correlate) {
    const int sign = correlate ? 1 : -1;
    return plane_of(plane.width, plane.height, [&](int x, int y) {
        double sum = 0;
        for (int row = 0; row < kernel.height; row++)
            for (int column = 0; column < kernel.width; column++)
                sum += kernel.at(column, row) * read(plane, x + sign * (column - kernel.width / 2),
                                                     y + sign * (row - kernel.height / 2), border);
        return sum;
    });
}

Plane normalised(Plane kernel) {
    const double sum = std::accumulate(kernel.samples.begin(), kernel.samples.end(), 0.0);
    for (double &sample : kernel.samples)
        sample /= sum;
    return kernel;
}

Plane gaussian(double fwhm) {
    const int radius = static_cast<int>(2.5 * fwhm) + 1;
    return normalised(plane_of(2 * radius + 1, 2 * radius + 1, [&](int x, int y) {
        return std::pow(0.5, std::pow(2 * std::hypot(x - radius, y - radius) / fwhm, 2));
    }));
}

Plane subsampled(const Plane &kernel, int factor_x, int factor_y) {
    const auto share = [](int from, int size, int factor, int to) {
        const int centre = size / 2;
        return std::max(1 - std::abs(1.0 * (from - centre) / factor - (to - centre)), 0.0);
    };
    return plane_of(kernel.width | 1, kernel.height | 1, [&](int x, int y) {
        double sum = 0;
        for (int row = 0; row < kernel.height; row++)
            for (int column = 0; column < kernel.width; column++)
                sum += kernel.at(column, row) * share(column, kernel.width, factor_x, x) *
                       share(row, kernel.height, factor_y, y);
        return sum;
    });
}

Plane apply_gain(const Plane &plane, const Gain &gain, Border border, int reach) {
    const Plane period = one_period(plane, border, reach);
    const auto transform = [&](const std::vector<Complex> &terms, int sign) {
        return transform_rows(transform_rows(terms, period.width, sign), period.height, sign);
    };
    const auto frequency = [](int term, int length) {
        return 1.0 * (2 * term <= length ? term : term - length) / length;
    };
    std::vector<Complex> terms = transform({period.samples.begin(), period.samples.end()}, -1);
    for (int y = 0, index = 0; y < period.height; y++)
        for (int x = 0; x < period.width; x++)
            terms[index++] *= gain(frequency(x, period.width), frequency(y, period.height));
    terms = transform(terms, 1);
    return plane_of(plane.width, plane.height, [&](int x, int y) {
        return terms[y * period.width + x].real() / static_cast<double>(terms.size());
    });
}

Complex spectrum_at(const Plane &kernel, double fx, double fy) {
    const int centre_x = kernel.width / 2;
    const int centre_y = kernel.height / 2;
    const Complex step = std::polar(1.0, -turn * fx);
    Complex sum = 0;
    for (int y = 0; y < kernel.height; y++) {
        Complex phase = std::polar(1.0, -turn * (fy * (y - centre_y) - fx * centre_x));
        for (int x = 0; x < kernel.width; x++, phase *= step)
            sum += kernel.at(x, y) * phase;
    }
    return sum;
}

Gain wiener_gain(const Plane &psf, double noise) {
    return [=](double fx, double fy) {
        const Complex spectrum = spectrum_at(psf, fx, fy);
        return (1 + noise) * std::conj(spectrum) / (std::norm(spectrum) + noise);
    };
}

Gain pictured_gain(const Plane &picture) {
    const auto sample = [=](double fx, double fy) {
        const double x = std::floor(picture.width / 2.0) + fx * picture.width;
        const double y = std::floor(picture.height / 2.0) + fy * picture.height;
        double sum = 0;
        for (const double row : {std::floor(y), std::floor(y) + 1})
            for (const double column : {std::floor(x), std::floor(x) + 1})
                sum += (1 - std::abs(x - column)) * (1 - std::abs(y - row)) *
                       read(picture, static_cast<int>(column), static_cast<int>(row), Border::repeat);
        return sum;
    };
    return [=](double fx, double fy) { return (sample(fx, fy) + sample(-fx, -fy)) / 2; };
}

Plane richardson_lucy(const Plane &plane, const Plane &psf, int iterations, Border border) {
    const Plane observed = one_period(plane, border, iterations * std::max(psf.width, psf.height));
    Plane estimate(observed.width, observed.height, 1);
    for (int iteration = 0; iteration < iterations; iteration++) {
        Plane ratio = convolve(estimate, psf, Border::repeat);
        for (size_t index = 0; index < ratio.samples.size(); index++)
            ratio.samples[index] = observed.samples[index] > 0 ? observed.samples[index] / ratio.samples[index] : 0;
        const Plane correction = convolve(ratio, psf, Border::repeat, true);
        for (size_t index = 0; index < ratio.samples.size(); index++)
            estimate.samples[index] *= correction.samples[index];
    }
    return plane_of(plane.width, plane.height, [&](int x, int y) { return estimate.at(x, y); });
}

} // namespace reference
