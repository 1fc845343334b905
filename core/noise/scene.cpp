#include "noise/scene.hpp"

#include <cmath>
#include <utility>

#include "noise/ranking.hpp"

namespace quell {
namespace {

/// Of a block's mean, relative to that of a sample.
constexpr double mean_deviation = 1.0 / 8;
/// Of the spread of the picture's levels. Followed motion gives under a tenth.
constexpr double cut_share = 0.25;
constexpr size_t least_blocks_for_cut = 32;

float median_of(std::vector<float> &values) {
    return ranked(values, values.size() / 2);
}

/// The median distance from the median.
float spread_of(std::vector<float> values) {
    const float median = median_of(values);
    for (float &value : values)
        value = std::abs(value - median);
    return median_of(values);
}

} // namespace

bool is_steady(std::span<const BlockSample> frame, std::vector<float> &levels, const NoiseModel &model) {
    const double limit = 3 * mean_deviation * std::sqrt(2 * model.variance() * model.spectrum[0]);
    levels.resize(frame.size(), NAN);
    size_t alike = 0;
    for (size_t index = 0; index < frame.size(); index++)
        alike += std::abs(frame[index].level - std::exchange(levels[index], frame[index].level)) < limit;
    return 10 * alike > 8 * frame.size();
}

bool is_cut(std::span<const BlockSample> frame, std::span<const BlockSample> change) {
    std::vector<float> levels, steps, amplitudes;
    for (size_t index = 0; index < frame.size(); index += 1 + frame.size() / 128) {
        // A change has the mean of both levels.
        const float step = 2 * (frame[index].level - change[index].level);
        if (std::isfinite(step + change[index].amplitudes[0])) {
            levels.push_back(frame[index].level);
            steps.push_back(step);
            amplitudes.push_back(change[index].amplitudes[0]);
        }
    }
    if (steps.size() < least_blocks_for_cut)
        return false;
    // Noise alone gives the steps a spread of about that of a block's mean.
    const float spread = spread_of(steps);
    return spread > cut_share * spread_of(levels) && spread > 3 * mean_deviation * median_of(amplitudes);
}

} // namespace quell
