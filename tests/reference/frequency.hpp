// The frequency-domain filters on an endlessly extended plane, by direct sums.
#pragma once

#include <complex>
#include <functional>

#include "reference/picture.hpp"

namespace reference {

using Complex = std::complex<double>;
/// Of a frequency in cycles a sample, across and down.
using Gain = std::function<Complex(double, double)>;

/// Kernels have their centre at (width / 2, height / 2).
Plane convolve(const Plane &plane, const Plane &kernel, Border border, bool correlate = false);
Plane normalised(Plane kernel);
Plane gaussian(double fwhm);
/// For a plane that is subsampled by these factors: each sample is shared between the two nearest on each axis.
Plane subsampled(const Plane &kernel, int factor_x, int factor_y);

/// Exact for mirror and repeat. Otherwise the gain's response must have died out within `reach` samples.
Plane apply_gain(const Plane &plane, const Gain &gain, Border border, int reach = 80);
Complex spectrum_at(const Plane &kernel, double fx, double fy);
Gain wiener_gain(const Plane &psf, double noise);
Gain pictured_gain(const Plane &picture);

Plane richardson_lucy(const Plane &plane, const Plane &psf, int iterations, Border border);

} // namespace reference
