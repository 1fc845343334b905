// What the levels of the sampled blocks say of the scene: whether it has stayed, or is another.
#pragma once

#include "noise/model.hpp"
#include "noise/selection.hpp"

namespace quell {

/// Whether most blocks have the level that they had before, as far as the noise shows. Replaces the `levels`.
bool is_steady(std::span<const BlockSample> frame, std::vector<float> &levels, const NoiseModel &model);

/// Whether most blocks differ from where motion leads by more than noise, flicker or a fade could make them.
bool is_cut(std::span<const BlockSample> frame, std::span<const BlockSample> change);

} // namespace quell
