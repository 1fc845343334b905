// The noise estimator in double precision, with model=poisson, for frames that do not move and whose blocks all count.
#pragma once

#include "reference/picture.hpp"

namespace reference {

struct NoiseLine {
    double gain, intercept;
};

/// For the last of the frames: from the changes that lead up to it, or from itself if it is the only one. The blocks
/// tile the frame within a margin of 8 samples.
NoiseLine estimate_noise(const std::vector<Plane> &frames);

} // namespace reference
