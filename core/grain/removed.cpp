#include "grain/removed.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace quell::grain {
namespace {

/// The least changes that count: in the logarithm of the deviation, and in the correlation between neighbours.
constexpr double visible_strength = 0.1, visible_correlation = 0.07;
/// Added to variances before they are compared, so that changes in noise too faint to see do not count.
constexpr double variance_floor = faintest_deviation * faintest_deviation;

double sum_of(const PlaneSums::Sums &sums) {
    return std::accumulate(sums.begin(), sums.end(), 0.0);
}

int shift_index(int right, int down) {
    return -down * shifts_across + right + shifts_across / 2;
}

/// Level by level, as the same noise is stronger in some pictures than in others.
double strength_change(const PlaneSums &earlier, const PlaneSums &later) {
    double expected = 0, found = 0;
    for (int range = 0; range < level_ranges; range++) {
        const double shared = std::min(earlier.count[range], later.count[range]);
        if (shared > 0) {
            expected += shared * (earlier.energy[range] / earlier.count[range] + variance_floor);
            found += shared * (later.energy[range] / later.count[range] + variance_floor);
        }
    }
    return expected > 0 ? std::abs(std::log(found / expected)) / 2 : 0;
}

double neighbour_correlation(const PlaneSums &plane) {
    return (plane.covariance(1, 0) + plane.covariance(0, 1)) / 2 / (plane.variance() + variance_floor);
}

} // namespace

double PlaneSums::samples() const {
    return sum_of(count);
}

double PlaneSums::variance() const {
    return covariance(0, 0);
}

double PlaneSums::luma_variance() const {
    return sum_of(luma_energy) / std::max(samples(), 1.0);
}

double PlaneSums::covariance(int right, int down) const {
    return own[down > 0 ? shift_index(-right, -down) : shift_index(right, down)] / std::max(samples(), 1.0);
}

double PlaneSums::luma_covariance(int right, int down) const {
    return with_luma[shift_index(right, down)] / std::max(samples(), 1.0);
}

void Removed::add(const Removed &more) {
    shape = more.shape;
    frames += more.frames;
    for (int plane = 0; plane < shape.planes; plane++)
        for (const auto sums : {&PlaneSums::count, &PlaneSums::level, &PlaneSums::energy, &PlaneSums::luma_energy,
                                &PlaneSums::flat, &PlaneSums::own, &PlaneSums::with_luma})
            for (int index = 0; index < level_ranges; index++)
                (planes[plane].*sums)[index] += (more.planes[plane].*sums)[index];
}

bool Removed::is_faint() const {
    return std::all_of(planes.begin(), planes.end(),
                       [](const PlaneSums &plane) { return plane.variance() < variance_floor; });
}

bool Removed::is_nothing() const {
    return std::all_of(planes.begin(), planes.end(), [](const PlaneSums &plane) { return plane.variance() == 0; });
}

double Removed::distance_to(const Removed &later) const {
    double distance = 0;
    for (int plane = 0; plane < shape.planes; plane++) {
        const PlaneSums &before = planes[plane], &after = later.planes[plane];
        distance =
            std::max({distance, strength_change(before, after) / visible_strength,
                      std::abs(neighbour_correlation(after) - neighbour_correlation(before)) / visible_correlation});
    }
    return distance;
}

} // namespace quell::grain
