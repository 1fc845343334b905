#pragma once

#include "noise/model.hpp"
#include "volume/volume.hpp"

namespace quell {

/// The smallest volume whose noise can be measured.
constexpr Size noise_brick = {8, 8, 4};

/// The noise of a whole stack. Each slice has noise of its own, and a picture that changes slowly from one to the next,
/// so the finest change along z is nearly all noise, even in a textured place.
NoiseModel measure_noise(const Volume &volume, quell_model slope);

} // namespace quell
