#include "grain/scaling.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace quell::grain {
namespace {

/// Levels with fewer samples are pooled with the next, as their deviation would be off by more than a few percent.
constexpr double fewest_samples = 1000;

constexpr int levels_in_range = 256 / level_ranges;
/// The range that holds black in video of limited range. In full range, black is in the first.
constexpr int last_black_range = 16 / levels_in_range;
/// Grain in a clean bar shows far more than its lack does in a shadow, so a bar wins over shadows this many times its
/// size.
constexpr double bar_weight = 16;

struct Pool {
    double count = 0, level_sum = 0, energy = 0;

    [[nodiscard]] double level() const { return level_sum / count; }
    [[nodiscard]] double deviation() const { return std::sqrt(energy / count); }
};

/// AV1 knows a sample only by its level. So the ranges up to that of clean black bars get no grain, though noisy
/// shadows may share them. Returns how many ranges that is.
int ranges_without_grain(const PlaneSums &plane) {
    int ranges = 0;
    double noisy = 0;
    for (int range = 0; range <= last_black_range; range++) {
        noisy += plane.count[range] - plane.flat[range];
        if (bar_weight * plane.flat[range] > noisy)
            ranges = range + 1;
    }
    return ranges;
}

std::vector<Pool> pool_levels(const PlaneSums &plane, int first_range) {
    std::vector<Pool> pools;
    double left = std::accumulate(plane.count.begin() + first_range, plane.count.end(), 0.0);
    for (int range = first_range; range < level_ranges; range++) {
        if (plane.count[range] == 0)
            continue;
        if (pools.empty() || (pools.back().count >= fewest_samples && left >= fewest_samples))
            pools.emplace_back();
        pools.back().count += plane.count[range];
        pools.back().level_sum += plane.level[range];
        pools.back().energy += plane.energy[range];
        left -= plane.count[range];
    }
    return pools;
}

/// The squared relative error, over all samples between two pools, of a straight line from one to the other.
double line_error(const std::vector<Pool> &pools, size_t first, size_t last) {
    double error = 0;
    for (size_t index = first + 1; index < last; index++) {
        const Pool &pool = pools[index];
        const double share = (pool.level() - pools[first].level()) / (pools[last].level() - pools[first].level());
        const double line = std::lerp(pools[first].deviation(), pools[last].deviation(), share);
        error += pool.count * std::pow((line - pool.deviation()) / (pool.deviation() + faintest_deviation), 2);
    }
    return error;
}

} // namespace

double unrounded_deviation(double variance, int depth) {
    const double step = std::ldexp(1.0, 8 - depth), wanted = variance / (step * step);
    if (wanted > 1) // Here rounding adds a twelfth, to many digits.
        return step * std::sqrt(wanted - 1.0 / 12);
    double low = 0, high = 1;
    for (int halving = 0; halving < 20; halving++) {
        const double middle = (low + high) / 2;
        double rounded = 0; // The square gains 2n - 1 where the magnitude passes n - 1/2.
        for (int n = 1; n <= 6; n++)
            rounded += (2 * n - 1) * std::erfc((n - 0.5) / middle / std::numbers::sqrt2);
        (rounded < wanted ? low : high) = middle;
    }
    return step * low;
}

std::vector<CurvePoint> fit_curve(const PlaneSums &plane, int depth, size_t most) {
    std::vector<CurvePoint> points;
    const int clean_ranges = ranges_without_grain(plane);
    if (clean_ranges > 0)
        points.push_back({clean_ranges * levels_in_range - 1, 0});

    const std::vector<Pool> pools = pool_levels(plane, clean_ranges);
    std::vector<size_t> kept(pools.size());
    std::iota(kept.begin(), kept.end(), 0);
    while (points.size() + kept.size() > most) {
        std::vector<double> losses;
        for (size_t at = 1; at + 1 < kept.size(); at++)
            losses.push_back(line_error(pools, kept[at - 1], kept[at + 1]) - line_error(pools, kept[at - 1], kept[at]) -
                             line_error(pools, kept[at], kept[at + 1]));
        kept.erase(kept.begin() + 1 + (std::min_element(losses.begin(), losses.end()) - losses.begin()));
    }

    for (const size_t index : kept) {
        const int level = std::min(static_cast<int>(std::lround(pools[index].level())), 255);
        if (points.empty() || level > points.back().level)
            points.push_back({level, unrounded_deviation(pools[index].energy / pools[index].count, depth)});
    }
    return points.empty() ? std::vector<CurvePoint>{{0, 0}} : points;
}

} // namespace quell::grain
