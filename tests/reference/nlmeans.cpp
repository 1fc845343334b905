#include "reference/nlmeans.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace reference {
namespace {

Plane patch_weights(const Nlmeans &options) {
    const int radius = options.patch / 2;
    const double deviation = radius / 2.0;
    Plane g(options.patch, options.patch, 1);
    double sum = 0;
    for (int y = 0; y < options.patch; y++) {
        for (int x = 0; x < options.patch; x++) {
            if (options.gauss && radius > 0)
                g.at(x, y) = std::exp(-0.5 * std::pow(std::hypot(x - radius, y - radius) / deviation, 2));
            sum += g.at(x, y);
        }
    }
    for (double &weight : g.samples)
        weight /= sum;
    return g;
}

double distance(const Clip &clip, const Nlmeans &options, const Plane &g, Place a, Place b) {
    const int radius = options.patch / 2;
    double sum = 0;
    for (const int plane : options.measured_planes) {
        for (int y = -radius; y <= radius; y++) {
            for (int x = -radius; x <= radius; x++) {
                const double difference = read(clip[a.frame][plane], a.x + x, a.y + y, options.border) -
                                          read(clip[b.frame][plane], b.x + x, b.y + y, options.border);
                sum += g.at(x + radius, y + radius) * difference * difference;
            }
        }
    }
    return sum / static_cast<double>(options.measured_planes.size());
}

struct Mean {
    double weights = 0, values = 0;

    void add(double weight, double cutoff, double value) {
        if (weight >= std::min(cutoff, 1.0)) {
            weights += weight;
            values += weight * value;
        }
    }
};

} // namespace

Interval nlmeans(const Clip &clip, const Clip &measured, const Nlmeans &options, Place place) {
    const Plane g = patch_weights(options);
    const int radius = options.window / 2;
    const int last_frame = std::min(place.frame + options.next, static_cast<int>(clip.size()) - 1);
    Mean lenient;
    Mean strict;
    Place other = place;
    for (other.frame = std::max(place.frame - options.prev, 0); other.frame <= last_frame; other.frame++) {
        const Plane &plane = clip[other.frame][place.plane];
        for (other.y = place.y - radius; other.y <= place.y + radius; other.y++) {
            for (other.x = place.x - radius; other.x <= place.x + radius; other.x++) {
                if (options.border == Border::skip && !plane.contains(other.x, other.y))
                    continue;
                const double excess = distance(measured, options, g, place, other) - 2 * options.sigma * options.sigma;
                const double weight = std::exp(-std::max(excess, 0.0) / (options.h * options.h));
                const double value = read(plane, other.x, other.y, options.border);
                lenient.add(weight, options.cutoff * (1 - 1e-4), value);
                strict.add(weight, options.cutoff * (1 + 1e-4), value);
            }
        }
    }
    const double first = lenient.values / lenient.weights;
    const double second = strict.values / strict.weights;
    return {std::min(first, second), std::max(first, second)};
}

double immerkaer(const Plane &plane) {
    double sum = 0;
    for (int y = 1; y < plane.height - 1; y++) {
        for (int x = 1; x < plane.width - 1; x++) {
            double response = 0;
            for (int dy = -1; dy <= 1; dy++)
                for (int dx = -1; dx <= 1; dx++)
                    response += (dx ? 1 : -2) * (dy ? 1 : -2) * read(plane, x + dx, y + dy, Border::clamp);
            sum += std::abs(response);
        }
    }
    return std::sqrt(std::numbers::pi / 2) / 6 * sum / (plane.width - 2) / (plane.height - 2);
}

} // namespace reference
