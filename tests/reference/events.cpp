#include "reference/events.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace reference {
namespace {

template <typename Value>
Plane plane_of(int width, int height, const Value &value) {
    Plane plane(width, height);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            plane.at(x, y) = value(x, y);
    return plane;
}

/// By 1 3 3 1, with zeros outside.
Plane halved(const Plane &plane) {
    return plane_of((plane.width + 1) / 2, (plane.height + 1) / 2, [&](int x, int y) {
        constexpr std::array taps = {0.125, 0.375, 0.375, 0.125};
        double sum = 0;
        for (int down = 0; down < 4; down++)
            for (int across = 0; across < 4; across++)
                sum += taps[down] * taps[across] * read(plane, 2 * x - 1 + across, 2 * y - 1 + down, Border::zero);
        return sum;
    });
}

/// The same, as a mean of what lies inside.
Plane halved_mean(const Plane &plane) {
    const Plane sums = halved(plane), weights = halved(Plane(plane.width, plane.height, 1));
    return plane_of(sums.width, sums.height, [&](int x, int y) { return sums.at(x, y) / weights.at(x, y); });
}

Plane widened(const Plane &plane) {
    return plane_of(plane.width, plane.height, [&](int x, int y) {
        double most = 0;
        for (int near = 0; near < 9; near++)
            most = std::max(most, read(plane, x + near % 3 - 1, y + near / 3 - 1, Border::clamp));
        return most;
    });
}

/// What has been added so far, moved towards `finer` where the gates are open.
Plane through_gates(const Plane &added, const Plane &gates, const Plane &finer) {
    return plane_of(finer.width, finer.height, [&](int x, int y) {
        const auto enlarged = [&](const Plane &plane) { return interpolate(plane, x / 2.0 - 0.25, y / 2.0 - 0.25); };
        return std::lerp(enlarged(added), finer.at(x, y), enlarged(gates));
    });
}

} // namespace

Plane with_events(const Plane &frame, const Plane &estimate, const std::function<double(double)> &variance) {
    constexpr std::array samples = {10.24, 49.9, 209.0, 846.0}, thresholds = {4.2, 3.6, 3.2, 3.0};
    const auto score = [&](double residual, double level) {
        return std::abs(residual) / std::sqrt(variance(level + residual / 3));
    };
    const int width = frame.width, height = frame.height;
    const Plane residual = plane_of(width, height, [&](int x, int y) { return frame.at(x, y) - estimate.at(x, y); });

    std::vector<Plane> residuals = {residual}, gates;
    Plane levels = plane_of((width + 1) / 2, (height + 1) / 2, [&](int x, int y) {
        double sum = 0;
        for (int corner = 0; corner < 4; corner++)
            sum += read(estimate, 2 * x + corner % 2, 2 * y + corner / 2, Border::mirror);
        return sum / 4;
    });
    for (size_t index = 0; index < samples.size(); index++, levels = halved_mean(levels)) {
        const Plane &small = residuals.emplace_back(halved(residuals.back()));
        gates.push_back(widened(plane_of(small.width, small.height, [&](int x, int y) {
            const double deviations = score(small.at(x, y), levels.at(x, y)) * std::sqrt(samples[index]);
            return std::clamp(deviations - thresholds[index] + 0.5, 0.0, 1.0);
        })));
    }

    // The finest residual is blurred by 1 2 1, but for what exceeds 3 deviations.
    const Plane faint = plane_of(width, height, [&](int x, int y) {
        return residual.at(x, y) / std::max(score(residual.at(x, y), estimate.at(x, y)) / 3, 1.0);
    });
    residuals[0] = plane_of(width, height, [&](int x, int y) {
        double sum = residual.at(x, y) - faint.at(x, y);
        for (int down = -1; down <= 1; down++)
            for (int across = -1; across <= 1; across++)
                sum += (2 - std::abs(down)) * (2 - std::abs(across)) / 16.0 *
                       read(faint, x + across, y + down, Border::clamp);
        return sum;
    });
    Plane added(gates.back().width, gates.back().height);
    for (size_t index = gates.size(); index-- > 0;)
        added = through_gates(added, gates[index], residuals[index]);
    return plane_of(width, height, [&](int x, int y) { return estimate.at(x, y) + added.at(x, y); });
}

} // namespace reference
