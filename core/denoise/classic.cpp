#include "denoise/classic.hpp"
namespace quell {

ClassicStage::ClassicStage(Device &device, const FrameRing &ring, int still_search_radius)
    : device_(device), ring_(ring), shrinkage_(device, ring), still_pilot_(device, ring, still_search_radius) {}

void ClassicStage::prepare(const ClassicRecipe &recipe) {
    for (const std::vector<Pass> *passes : {&recipe.passes, &recipe.still_passes})
        for (const Pass &pass : *passes)
            shrinkage_.prepare(pass);
    if (recipe.has_coarse_scale && !coarse_scale_)
        coarse_scale_.emplace(device_, ring_, shrinkage_);
}

void ClassicStage::run(const ClassicRecipe &recipe, const Window &window, const FrameNoise &noise,
                       const PlaneStrengths &strengths, unsigned planes, const cl::Buffer &result) {
    const auto is_filtered = [&](int plane) {
        return has_plane(planes, plane) && strengths[plane] > 0 && noise[plane].model.variance() > 0;
    };
    PlaneStrengths stills{};
    for (int plane = 0; plane < QUELL_MAX_PLANES; plane++)
        stills[plane] =
            is_filtered(plane) && noise[plane].is_still ? recipe.still_pilot_strength * strengths[plane] : 0;
    still_pilot_.run(window, noise, stills, result);

    for (int plane = 0; plane < QUELL_MAX_PLANES; plane++) {
        const Shrinkage::Subject subject = shrinkage_.subject(plane);
        const NoiseModel &model = noise[plane].model;
        const bool is_still = noise[plane].is_still;
        if (is_filtered(plane)) {
            for (const Pass &pass : is_still ? recipe.still_passes : recipe.passes)
                shrinkage_.run(pass, window, subject, model, strengths[plane], result);
            if (recipe.has_coarse_scale)
                coarse_scale_->run(window, plane, model, strengths[plane], is_still ? 1 : 1 + window.starts.count,
                                   result);
        } else if (has_plane(planes, plane)) {
            const size_t start = subject.plane.start;
            device_.queue().enqueueCopyBuffer(window.frames, result, (window.starts.current + start) * sizeof(float),
                                              start * sizeof(float), subject.plane.size() * sizeof(float));
        }
    }
}

} // namespace quell
