#include "noise/evidence.hpp"

#include "base/arithmetic.hpp"
#include "noise/ranking.hpp"

namespace quell {
namespace {

/// A change with this much more variance than the frame itself holds a cut, or motion that was not followed.
constexpr double most_change = 1.15;
/// A change with less than this is mostly a copy of the same noise, if the other neighbour shows more.
constexpr double least_change = 0.3;
/// After a rise of the noise by this factor, the change holds a mixture of the old and the new.
constexpr double most_step = 1.5;
/// Consecutive means of n frames differ by 1/n of their noise, and by twice that over two frames. A still texture
/// differs by no more over two, and a moving one by four times as much.
constexpr double most_change_of_mean = 0.6, growth_tolerance = 0.4;
constexpr double most_persistence = 32;

void find_levels(PlaneNoise &noise, std::span<const BlockSample> samples) {
    std::vector<float> levels;
    for (size_t index = 0; index < samples.size(); index += 1 + samples.size() / 256)
        if (std::isfinite(samples[index].level))
            levels.push_back(samples[index].level);
    if (levels.empty())
        return;
    const size_t outside = std::min(divide_up<size_t>(levels.size(), 50), (levels.size() - 1) / 2);
    noise.darkest = ranked(levels, outside);
    noise.median = ranked(levels, levels.size() / 2);
    noise.brightest = ranked(levels, levels.size() - 1 - outside);
}

} // namespace

Evidence::Evidence(const SampledPlane &frame, NoiseShape shape)
    : frame_(frame), shape_(shape),
      usable_(select_blocks(frame)), picture_{.drawn_detail = find_drawn_detail(frame.samples)} {
    find_levels(picture_, frame.samples);
}

void Evidence::add_change(std::span<const BlockSample> change, double neighbours_variance) {
    std::vector<int> changing = usable_;
    if (!drop_overlays({change, frame_.columns}, changing))
        return;
    const NoiseModel model = fit_noise(change, changing, shape_);
    spatial_variance_ = fit_noise(frame_.samples, changing, shape_, &model.spectrum).variance();
    const bool stepped = neighbours_variance > 0 && neighbours_variance * most_step < spatial_variance_;
    if (stepped || model.variance() > most_change * spatial_variance_) {
        // Even so, the change holds half of this frame's noise.
        ceiling_ = std::min(ceiling_, (stepped ? 2 : 1) * model.variance());
        rejected_ = model;
        return;
    }
    if (!temporal_ || model.variance() > temporal_->variance())
        temporal_ = model;
    settled_ = model.variance() >= least_change * spatial_variance_;
}

bool Evidence::may_be_averaged() const {
    return shape_.expects_photons && temporal_ && temporal_->variance() > 0 &&
           temporal_->variance() < most_change_of_mean * spatial_variance_;
}

void Evidence::add_longer_change(std::span<const BlockSample> change) {
    const double shorter = temporal_->variance();
    if (std::abs(fit_noise(change, usable_, shape_, &temporal_->spectrum).variance() / shorter - 2) < growth_tolerance)
        persistence_ = std::min(spatial_variance_ / shorter, most_persistence);
}

PlaneNoise Evidence::estimate() const {
    PlaneNoise noise = picture_;
    noise.spatial_variance = spatial_variance_;
    if (temporal_) {
        noise.model = temporal_->times(persistence_);
        noise.persistence = persistence_;
    } else if (const NoiseModel spatial = fit_noise(frame_.samples, usable_, shape_); spatial.variance() > ceiling_) {
        noise.model = rejected_; // The spatial estimate has taken texture for noise.
    } else {
        noise.model = spatial;
        noise.spatial_variance = spatial.variance();
        noise.is_still = true;
    }
    return noise;
}

} // namespace quell
