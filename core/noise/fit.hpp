// Fits a noise model to a survey of blocks, most of which hold some picture besides their noise.
#pragma once

#include "noise/witnesses.hpp"

namespace quell {

/// A model of no noise if the witnesses are too few, or show none. A known colour saves most of the work.
NoiseModel fit_noise(std::span<const BlockSample> samples, const std::vector<int> &witnesses, quell_model kind,
                     const Bands *known_colour = nullptr);

} // namespace quell
