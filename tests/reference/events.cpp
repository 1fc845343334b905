#include "reference/events.hpp"

#include <array>
#include <cmath>

#include "reference/contacts.hpp"
#include "reference/places.hpp"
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
    Plane any, touching, tiny;
    Plane small; ///< For each entry of the first level, how many times its detail counts.
};

/// Whether the `first` level shows little of the estimate's variance round an entry of the second.
double is_tiny(const Plane &estimate, const Plane &first, int x, int y) {
    double sum = 0, squares = 0, details = 0;
    for (int index = 0; index < 16; index++) {
        const int column = 4 * x + index % 4, row = 4 * y + index / 4;
        const double level = near(first, 2 * x - 1 + index % 4, 2 * y - 1 + index / 4);
        sum += level;
        squares += level * level;
        details += std::pow(near(estimate, column, row) - near(first, column / 2, row / 2), 2);
    }
    const double shown = squares - sum * sum / 16;
    return 1 - beyond(shown / (shown + details), 0.1);
}

/// A cell is where the four entries of the first level under one of the second lie above the ground. That is the
/// darkest of the first level's 4x4 there, and of the second level's entries two away. Cells touch beside a contact.
Cells find_cells(const Plane &estimate, const std::function<double(double)> &variance, double gain) {
    const Plane first = binomial_blur(estimate, 4, Border::clamp), levels = binomial_blur(first, 4, Border::clamp);
    const auto counted = [&](double level, double noise) { return beyond(gain * level / noise, 1.0 / 3); };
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
        return unit_range((top - grounds.at(x, y)) / std::sqrt(variance(grounds.at(x, y))) / 0.4 - 1 +
                          0.65 * counted(levels.at(x, y), variance(levels.at(x, y))));
    });
    const auto on_places = [&](const auto &value) { return plane_of(levels.width, levels.height, value); };
    const auto contact_in = [&](const Plane &plane, int side, int x, int y) {
        const double noise = variance(levels.at(x, y)), deviation = (2 - raised.at(x, y)) * std::sqrt(noise) / 4;
        double most = 0;
        for (int index = 0; index < side * side; index++)
            most = std::max(
                most, contact_at(plane, grounds.at(x, y), deviation, side * x + index % side, side * y + index / side));
        return most * counted(levels.at(x, y), noise);
    };
    const Plane touching = widened(on_places([&](int x, int y) {
        return std::max(contact_in(estimate, 4, x, y), 0.75 * raised.at(x, y) * contact_in(first, 2, x, y));
    }));
    const Plane tiny = widened(
        on_places([&](int x, int y) { return contact_in(estimate, 4, x, y) * is_tiny(estimate, first, x, y); }));
    const Plane small = plane_of(first.width, first.height, [&](int x, int y) {
        const double ground = grounds.at(x / 2, y / 2), height = first.at(x, y) - ground;
        const double blurred = enlarged(levels, 2, x, y) - ground;
        return counted(first.at(x, y), variance(ground)) *
               beyond((height - blurred) / std::sqrt(variance(ground)), 0.1) *
               std::clamp(height / std::max(blurred, 1e-30) - 1.5, 0.0, 2.5);
    });
    return {on_places([&](int x, int y) { return std::max(raised.at(x, y), touching.at(x, y)); }), touching, tiny,
            small};
}

/// The estimate plus what was `added`. Where `gate` is open, that is 3.5 times the residual's blur by 1 2 1, less 2.5
/// times its blur by 1 4 6 4 1. The gate has half the size.
Plane with_sharp_residual(const Plane &estimate, const Plane &added, const Plane &residual, const Plane &gate) {
    const Plane once = binomial_blur(residual, 3, Border::clamp), twice = binomial_blur(residual, 5, Border::clamp);
    return plane_of(estimate.width, estimate.height, [&](int x, int y) {
        return estimate.at(x, y) +
               std::lerp(added.at(x, y), 3.5 * once.at(x, y) - 2.5 * twice.at(x, y), enlarged(gate, 2, x, y));
    });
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
            // In cells the second level is sharpened, and where they touch or are small the first.
            if (index == 2 && !long_window)
                own += (cells.any.at(x, y) - cells.touching.at(x, y)) * detail(2, x, y);
            if (index == 1 && !long_window)
                so_far += std::max(2 * enlarged(cells.touching, 2, x, y), cells.small.at(x, y)) * detail(1, x, y);
            return std::lerp(so_far, own, gate);
        });
    }
    const Plane full = plane_of(residuals[1].width, residuals[1].height, [&](int x, int y) {
        return enlarged(long_window ? long_window->full : cells.tiny, 2, x, y);
    });
    const Plane result = with_sharp_residual(estimate, added, residual, full);
    return plane_of(width, height, [&](int x, int y) {
        const double own = residual.at(x, y), square = own * own / variance(estimate.at(x, y) + std::max(own, 0.0) / 3);
        return std::lerp(result.at(x, y), frame.at(x, y), long_window ? 0 : unit_range((square - 4.5 * 4.5) / 10));
    });
}

} // namespace reference
