#pragma once

#include <span>

#include "quell/quell.h"

namespace quell {

/// How far deconvolution reaches along one axis, from the PSF's sums across the two others, whose centre is at
/// `centre`. Those sums pass through the filter as the PSF does, so no volume has to be transformed to find this.
int deconvolution_reach(std::span<const double> sums, int centre, const quell_deconvolve_params &params);

} // namespace quell
