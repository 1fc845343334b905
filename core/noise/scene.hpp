// What the levels of the sampled blocks say of the scene: how they spread, and whether it has stayed.
#pragma once

#include "noise/model.hpp"
#include "noise/selection.hpp"

namespace quell {

/// Sets the darkest and the brightest level, and the median as the model's.
void find_range(PlaneNoise &noise, std::span<const BlockSample> frame);

/// Whether most blocks have the level that they had before, as far as the noise shows. Replaces the `levels`.
bool is_steady(std::span<const BlockSample> frame, std::vector<float> &levels, const NoiseModel &model);

} // namespace quell
