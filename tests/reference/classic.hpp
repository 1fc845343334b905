// The passes of the denoiser's classic stage, in double precision.
#pragma once

#include <array>
#include <functional>

#include "reference/picture.hpp"

namespace reference {

struct Shift {
    int x, y;
};

struct Neighbour {
    Plane plane;
    std::function<Shift(int left, int top)> motion; ///< Of the 8x8 block with that corner.
    bool is_later = false;                          ///< In a time-lapse.
};

struct BlockNoise {
    /// Of the block with that corner and that mean.
    std::function<double(int left, int top, double mean)> variance;
    std::array<float, 64> whitening; ///< At 8 * horizontal + vertical frequency.
    double gain = 0;                 ///< Times the mean, it is the variance of the photons.
};

struct ShrinkPass {
    int phases;
    const Plane *pilot = nullptr; ///< Without one, the pass has a threshold.
    bool merges_similar = false;
};

Plane shrink(const Plane &plane, const std::vector<Neighbour> &neighbours, const BlockNoise &noise, ShrinkPass pass);

/// The means of squares with this side.
Plane reduced(const Plane &plane, int factor);

/// The plane plus the change that a pass with a threshold makes at a quarter of the size. `noise` is the small copy's.
Plane without_blotches(const Plane &plane, const BlockNoise &noise);

} // namespace reference
