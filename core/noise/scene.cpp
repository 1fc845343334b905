#include "noise/scene.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace quell {
namespace {

/// Of a block's mean, relative to that of a sample.
constexpr double mean_deviation = 1.0 / 8;

} // namespace

void find_range(PlaneNoise &noise, std::span<const BlockSample> frame) {
    std::vector<float> levels;
    for (size_t index = 0; index < frame.size(); index += 1 + frame.size() / 128)
        if (std::isfinite(frame[index].level))
            levels.push_back(frame[index].level);
    if (levels.empty())
        return;
    std::ranges::sort(levels);
    const size_t outside = std::min(levels.size() / 50 + 1, (levels.size() - 1) / 2);
    noise.darkest = levels[outside];
    noise.model.level = levels[levels.size() / 2];
    noise.brightest = levels[levels.size() - 1 - outside];
}

bool is_steady(std::span<const BlockSample> frame, std::vector<float> &levels, const NoiseModel &model) {
    const double limit = 3 * mean_deviation * std::sqrt(2 * model.variance() * model.spectrum[0]);
    levels.resize(frame.size(), NAN);
    size_t alike = 0;
    for (size_t index = 0; index < frame.size(); index++)
        alike += std::abs(frame[index].level - std::exchange(levels[index], frame[index].level)) < limit;
    return 10 * alike > 8 * frame.size();
}

} // namespace quell
