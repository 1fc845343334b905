// Fits a noise model to sampled blocks, most of which hold some picture besides their noise.
#pragma once

#include "noise/level_curve.hpp"
#include "noise/selection.hpp"

namespace quell {

/// A model of no noise if the usable blocks are too few, or show none. A known spectrum saves most of the work.
NoiseModel fit_noise(std::span<const BlockSample> samples, const std::vector<int> &usable, NoiseShape shape,
                     const Bands *known_spectrum = nullptr);

} // namespace quell
