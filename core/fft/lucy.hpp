// Richardson-Lucy's iteration, for planes and volumes: the host's side of lucy.cl.
#pragma once

#include "fft/spectra.hpp"

namespace quell {

/// How many buffers of the canvas's size it works in.
constexpr int lucy_buffers(bool accelerated) {
    return accelerated ? 3 : 2;
}

/// About how many plain iterations sharpen as much as these.
double plain_iterations(int iterations, bool accelerated);

/// Replaces the observed samples in `canvas` with their estimate. It accelerates if `work` has the buffers for that.
void richardson_lucy(Spectra &spectra, const cl::Buffer &canvas, const cl::Buffer &psf_spectrum, Size psf_size,
                     int iterations, std::span<const cl::Buffer> work);

} // namespace quell
