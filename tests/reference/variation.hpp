// How a window of frames varies over time at each scale, in double precision.
#pragma once

#include "reference/planes.hpp"

namespace reference {

/// White noise with variance = gain * level + intercept.
struct PhotonNoise {
    double gain, intercept;

    [[nodiscard]] double at(double level) const { return gain * level + intercept; }
};

/// Scales 0 to 2 are blurred and halved in turn. These two add up to the first.
constexpr int detail_scale = 3, smooth_scale = 4;

Plane mean_of(const std::vector<Plane> &planes);

/// The factor by which the mirror image raises the noise's variance along an edge.
int folds_at(const Plane &plane, int x, int y);

/// The variances are over that of the noise.
struct Variation {
    Plane fast;     ///< Of the frames.
    Plane slow;     ///< From the groups' means.
    Plane usual;    ///< Without the two most restless groups.
    Plane unsteady; ///< About a straight line through the groups.
    Plane mean;
    Plane noise;  ///< Its variance.
    double share; ///< Of a sample's variance, that white noise has here.
};

Variation variation_at(const std::vector<Plane> &frames, int group_size, PhotonNoise noise, int scale);

/// The slope of the finest scale against the smooth one, without what noise gives to it.
Plane footprints_of(const std::vector<Plane> &frames, const Variation &smooth);

} // namespace reference
