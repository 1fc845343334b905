#include "noise/tracker.hpp"

#include <algorithm>
#include <cmath>

namespace quell {
namespace {

/// With the frames that each estimate reads, this keeps within the 32 that a frame's output may depend on.
constexpr size_t remembered_frames = 16;
/// Estimates whose variances differ by this factor count for nothing to each other. Closer ones count for more.
constexpr double other_noise = 1.5;

} // namespace

NoiseModel NoiseTracker::add(const NoiseModel &estimate) {
    recent_.push_front(estimate);
    if (recent_.size() > remembered_frames)
        recent_.pop_back();
    if (estimate.variance() == 0)
        return estimate;

    NoiseModel mean = estimate;
    std::vector<Curve::Point> &points = mean.bend.points; // Their values are variances until the line is known.
    double total = 0;
    for (const NoiseModel &earlier : recent_) {
        // Compared at both frames' levels, so that a line is never carried into a scene that it has not seen.
        const double apart = std::max(std::abs(std::log(earlier.variance_at(estimate.level) / estimate.variance())),
                                      std::abs(std::log(earlier.variance() / estimate.variance_at(earlier.level))));
        const double weight = 1 - std::pow(apart / std::log(other_noise), 2);
        if (!(weight > 0))
            continue;
        total += weight;
        const double share = weight / total;
        mean.gain = std::lerp(mean.gain, earlier.gain, share);
        mean.intercept = std::lerp(mean.intercept, earlier.intercept, share);
        mean.least = std::lerp(mean.least, earlier.least, share);
        for (int band = 0; band < band_count; band++)
            mean.spectrum[band] += static_cast<float>(share) * (earlier.spectrum[band] - mean.spectrum[band]);
        for (Curve::Point &point : points)
            point.value = std::lerp(point.value, earlier.variance_at(point.level), share);
    }
    for (Curve::Point &point : points)
        point.value = mean.line_at(point.level) > 0 ? point.value / mean.line_at(point.level) : 1;
    return mean;
}

} // namespace quell
