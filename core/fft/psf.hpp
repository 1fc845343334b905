// What the host works out about a kernel or PSF, of a plane or of a volume.
#pragma once

#include <array>
#include <vector>

#include "fft/transform.hpp"

namespace quell {

constexpr double max_fwhm = 1000;

/// Out to five deviations, with a peak of 1 in the middle. A width of 0 gives that one sample.
std::vector<double> gaussian(double fwhm);

/// Throws if a kernel's sum is no more than the rounding of its magnitudes' sum.
void require_sum(const std::string &subject, double sum, double magnitudes, const char *advice);

/// The x, y and z of the brightest place: of the samples near the top, the one with the most light round it, or the
/// middle of several such. A hot pixel does not count.
std::array<int, 3> find_peak(std::span<const float> samples, Size size);

} // namespace quell
