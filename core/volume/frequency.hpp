// Convolution and deconvolution of volumes.
#pragma once

#include "volume/workspace.hpp"

namespace quell {

void convolve_volume(Workspace &workspace, const quell_convolve_params &given, const Volume &kernel,
                     const Volume &input, const Volume &output);

/// Without a PSF, it takes the Gaussian of the workspace's options.
void deconvolve_volume(Workspace &workspace, quell_deconvolve_params params, const std::optional<Volume> &psf,
                       const Volume &input, const Volume &output);

} // namespace quell
