#pragma once

#include <optional>

#include "denoise/coarse_scale.hpp"
#include "denoise/still_pilot.hpp"

namespace quell {

struct ClassicRecipe {
    std::vector<Pass> passes;       ///< In turn, for a plane that has neighbours.
    std::vector<Pass> still_passes; ///< For one that has none, after the still pilot.
    bool has_coarse_scale;
    double still_pilot_strength = 1; ///< Each pass smooths further, so the pilot for several is weaker.
};

/// The stage that denoises with block transforms alone.
class ClassicStage {
public:
    ClassicStage(Device &device, const FrameRing &ring, int still_search_radius);

    /// Builds what a recipe needs, unless that has been done.
    void prepare(const ClassicRecipe &recipe);
    /// Enqueues the writing of the planes in the mask. One with no noise or no strength is copied.
    void run(const ClassicRecipe &recipe, const Window &window, const FrameNoise &noise,
             const PlaneStrengths &strengths, unsigned planes, const cl::Buffer &result);

private:
    Device &device_;
    const FrameRing &ring_;
    Shrinkage shrinkage_;
    StillPilot still_pilot_;
    std::optional<CoarseScale> coarse_scale_;
};

} // namespace quell
