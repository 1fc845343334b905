#include "noise/tracker.hpp"

#include <algorithm>
#include <cmath>

namespace quell {
namespace {

/// With the frames that each one's evidence reads, this keeps within the 32 that a frame's output may depend on.
constexpr size_t remembered_frames = 16;
/// Variances that differ by this factor are those of other noise. Closer ones count for more to each other.
constexpr double other_noise = 1.5;
/// Consecutive means of n frames differ by 1/n of their noise, and by twice that over two frames, within this
/// tolerance. A still texture differs by no more over two, and a moving one by four times as much.
constexpr double growth_tolerance = 0.4;
/// Their change is alike in two thirds of the blocks. An encoder copies some blocks and not others, which leaves under
/// a third alike.
constexpr double least_flat_share = 0.45;
constexpr double most_persistence = 32;

} // namespace

Survey NoiseTracker::pooled(const Survey &latest, bool of_changes) const {
    Survey pool = latest.emptied();
    for (const Evidence &earlier : recent_) {
        if (earlier.change.has_value() != of_changes)
            continue;
        const Survey &survey = of_changes ? *earlier.change : earlier.frame;
        const double apart = std::log(latest.ratio_to(survey)) / std::log(other_noise);
        if (std::abs(apart) < 1)
            pool.add(survey, 1 - apart * apart);
    }
    return pool;
}

void NoiseTracker::add(PlaneNoise &noise, const Survey &frame, std::optional<Survey> change, const Change &following,
                       const Change &over_two) {
    // A change holds the noise of two frames, and is of no use if they differ in it.
    const auto is_too_large = [&](const Survey &survey) { return survey.ratio_to(frame) > other_noise; };
    if (change && (is_too_large(*change) || (!recent_.empty() && frame.ratio_to(recent_[0].frame) > other_noise)))
        change.reset();
    // One that is much smaller than the frame's own variance may be that of a repeated frame.
    if (!change || frame.ratio_to(*change) > 2 * other_noise) {
        const std::optional<Survey> other = following();
        if (other && !is_too_large(*other) && (!change || other->ratio_to(*change) > other_noise))
            change = other;
    }
    if (change && shape_.expects_photons && frame.ratio_to(*change) > other_noise &&
        change->flat_share() > least_flat_share) {
        const std::optional<Survey> longer = over_two();
        if (longer && std::abs(longer->ratio_to(*change) - 2) < growth_tolerance) {
            noise.persistence = std::min(frame.ratio_to(*change), most_persistence);
            change = change->times(noise.persistence);
        }
    }
    recent_.push_front({change, frame});
    if (recent_.size() > remembered_frames)
        recent_.pop_back();

    NoiseShape shape = shape_;
    shape.is_change = change.has_value();
    noise.model = fit_noise(pooled(change ? *change : frame, shape.is_change), shape);
    noise.is_still = !change;
}

} // namespace quell
