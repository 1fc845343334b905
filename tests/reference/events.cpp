#include "reference/events.hpp"

#include <array>
#include <cmath>

#include "reference/contacts.hpp"
#include "reference/planes.hpp"

namespace reference {
namespace {

Plane widened(const Plane &plane) {
    return plane_of(plane.width, plane.height, [&](int x, int y) {
        double most = 0;
        for (int near = 0; near < 9; near++)
            most = std::max(most, read(plane, x + near % 3 - 1, y + near / 3 - 1, Border::clamp));
        return most;
    });
}

/// The mean of the estimate on a ring round an entry of the level that has this step.
double ground_round(const Plane &estimate, int x, int y, int step) {
    constexpr std::array ring = {4, 3, 0, -3, -4, -3, 0, 3};
    double sum = 0;
    for (int index = 0; index < 8; index++)
        sum += read(estimate, x * step + (ring[index] + 1) * step / 2,
                    y * step + (ring[(index + 6) % 8] + 1) * step / 2, Border::clamp);
    return sum / 8;
}

/// For each entry of the second level, from 0 to 1.
struct Cells {
    Plane any, touching;
};

/// A cell is where the four entries of the first level under one of the second lie above the ground. That is the
/// darkest of the first level's 4x4 there, and of the second level's entries two away. Cells touch beside a contact.
Cells find_cells(const Plane &estimate, const std::function<double(double)> &variance, double gain) {
    const Plane first = binomial_blur(estimate, 4, Border::clamp), levels = binomial_blur(first, 4, Border::clamp);
    const Plane grounds = plane_of(levels.width, levels.height, [&](int x, int y) {
        double ground = INFINITY;
        for (int index = 0; index < 16; index++)
            ground = std::min(ground, read(first, 2 * x - 1 + index % 4, 2 * y - 1 + index / 4, Border::clamp));
        for (const int down : {-2, 0, 2})
            for (const int across : {-2, 0, 2})
                ground = std::min(ground, read(levels, x + across, y + down, Border::clamp));
        return ground;
    });
    const Plane raised = plane_of(levels.width, levels.height, [&](int x, int y) {
        double top = -INFINITY;
        for (int index = 0; index < 4; index++)
            top = std::max(top, read(first, 2 * x + index % 2, 2 * y + index / 2, Border::clamp));
        return unit_range((top - grounds.at(x, y)) / std::sqrt(variance(grounds.at(x, y))) / 0.4 - 1);
    });
    const Plane touching = widened(plane_of(levels.width, levels.height, [&](int x, int y) {
        const double deviation = (2 - raised.at(x, y)) * std::sqrt(variance(levels.at(x, y))) / 4;
        const auto most_in = [&](const Plane &plane, int side) {
            double most = 0;
            for (int index = 0; index < side * side; index++)
                most = std::max(most, contact_at(plane, grounds.at(x, y), deviation, side * x + index % side,
                                                 side * y + index / side));
            return most;
        };
        const double of_photons = gain * levels.at(x, y) / variance(levels.at(x, y));
        return unit_range(4 * of_photons - 1.5) *
               std::max(most_in(estimate, 4), raised.at(x, y) * most_in(first, 2) / 2);
    }));
    const Plane any = plane_of(levels.width, levels.height,
                               [&](int x, int y) { return std::max(raised.at(x, y), touching.at(x, y)); });
    return {any, touching};
}

} // namespace

Plane with_events(const Plane &frame, const Plane &estimate, const std::function<double(double)> &variance, double gain,
                  const Gates *long_window) {
    constexpr std::array samples = {10.24, 49.88, 209.1, 846.0}, thresholds = {5.2, 4.9, 4.6, 4.3};
    const auto score = [&](double residual, double level) {
        return std::abs(residual) / std::sqrt(variance(level + residual / 3));
    };
    const int width = frame.width, height = frame.height, count = long_window ? 3 : 4;
    const Plane residual = plane_of(width, height, [&](int x, int y) { return frame.at(x, y) - estimate.at(x, y); });

    std::vector<Plane> residuals = {residual}, gates;
    Plane levels = estimate, region = residual;
    for (int index = 0; index < count; index++) {
        levels = binomial_blur(levels, 4, Border::clamp);
        region = binomial_blur(region, 4, Border::clamp);
        if (index == 0)
            region = plane_of(region.width, region.height, [&](int x, int y) {
                return long_window ? region.at(x, y) * enlarged(long_window->region, 2, x, y) : 0;
            });
        const Plane &small = residuals.emplace_back(binomial_blur(residuals.back(), 4, Border::zero));
        gates.push_back(widened(plane_of(small.width, small.height, [&](int x, int y) {
            const double ground = ground_round(estimate, x, y, 2 << index);
            const double object = unit_range(4 * (levels.at(x, y) - ground) / std::sqrt(variance(ground)) - 1);
            const double rest = long_window && index == 0 ? unit_range(2 * enlarged(long_window->middle, 2, x, y)) : 0;
            const double threshold =
                long_window ? thresholds[index] - 2.2 * rest : 0.9 * thresholds[index] - 1.3 * object;
            return unit_range(score(small.at(x, y), levels.at(x, y)) * std::sqrt(samples[index]) - threshold + 0.5);
        })));
    }

    // The finest residual is blurred by 1 2 1, but for what exceeds 3 deviations.
    const Plane faint = plane_of(width, height, [&](int x, int y) {
        return residual.at(x, y) / std::max(score(residual.at(x, y), estimate.at(x, y)) / 3, 1.0);
    });
    const Plane smooth = binomial_blur(faint, 3, Border::clamp);
    residuals[0] =
        plane_of(width, height, [&](int x, int y) { return residual.at(x, y) - faint.at(x, y) + smooth.at(x, y); });

    // What has been added so far moves towards the next finer residual where a gate is open.
    Plane added = binomial_blur(region, 3, Border::clamp);
    const Cells cells = find_cells(estimate, variance, gain);
    const Plane &middle = long_window ? long_window->middle : cells.any;
    const auto detail = [&](int level, int x, int y) {
        return residuals[level].at(x, y) - enlarged(residuals[level + 1], 2, x, y);
    };
    for (int index = count; index-- > 0;) {
        const Plane &finer = residuals[index];
        added = plane_of(finer.width, finer.height, [&](int x, int y) {
            double gate = enlarged(gates[index], 2, x, y);
            if (index == 2)
                gate = std::max(gate, middle.at(x, y));
            if (index == 1 && long_window) {
                const double fine = enlarged(long_window->fine, 2, x, y);
                gate = std::max({gate, fine, unit_range(2 * fine)});
            }
            double so_far = enlarged(added, 2, x, y), own = finer.at(x, y);
            // In cells the second level is sharpened, and where they touch the first.
            if (index == 2 && !long_window)
                own += (cells.any.at(x, y) - cells.touching.at(x, y)) * detail(2, x, y);
            if (index == 1 && !long_window)
                so_far += 2 * enlarged(cells.touching, 2, x, y) * detail(1, x, y);
            return std::lerp(so_far, own, gate);
        });
    }
    return plane_of(width, height, [&](int x, int y) { return estimate.at(x, y) + added.at(x, y); });
}

} // namespace reference
