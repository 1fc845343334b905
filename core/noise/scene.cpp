#include "noise/scene.hpp"

#include <cmath>
#include <utility>

namespace quell {
namespace {

/// Of a block's mean, relative to that of a sample.
constexpr double mean_deviation = 1.0 / 8;

} // namespace

bool is_steady(std::span<const BlockSample> frame, std::vector<float> &levels, const NoiseModel &model) {
    const double limit = 3 * mean_deviation * std::sqrt(2 * model.variance() * model.spectrum[0]);
    levels.resize(frame.size(), NAN);
    size_t alike = 0;
    for (size_t index = 0; index < frame.size(); index++)
        alike += std::abs(frame[index].level - std::exchange(levels[index], frame[index].level)) < limit;
    return 10 * alike > 8 * frame.size();
}

} // namespace quell
