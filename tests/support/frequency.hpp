// Running the frequency-domain filters, and holding a result against the references.
#pragma once

#include "reference/frequency.hpp"
#include "support/follows.hpp"

namespace support {

/// Seeded, positive and lopsided.
Plane random_kernel(int width, int height, unsigned seed);
/// Makes a grey kernel the second input.
void set_kernel(Input &input, const Plane &kernel, const char *format = "grayf32le");

Clip run_convolve(Library &library, const Input &input,
                  const quell_convolve_params &params = defaults(quell_convolve_defaults));
Clip run_deconvolve(Library &library, const Input &input, const quell_deconvolve_params &params);
Clip run_bandpass(Library &library, const Input &input, const quell_bandpass_params &params);

/// Gives a plane's reference from the plane, its subsampling and the border.
using PlaneFilter = std::function<Plane(const Plane &, int factor_x, int factor_y, reference::Border)>;

PlaneFilter convolution(const Plane &kernel, bool correlate = false);
PlaneFilter wiener(const Plane &psf, double noise);
PlaneFilter bandpass(const quell_bandpass_params &params);

/// For filters whose response has no end, which the padding cuts off: the 1 in 1000 that is promised.
constexpr Check endless = {.tolerance = 1e-3};

testing::AssertionResult follows_filter(const Input &input, const Clip &result, const PlaneFilter &filter,
                                        Check check = {});

} // namespace support
