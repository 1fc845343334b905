#include "reference/bilateral.hpp"

#include <cmath>

namespace reference {

double bilateral(const Plane &plane, const Picture &guide, const Bilateral &options, int x, int y) {
    const auto square = [](double value) { return value * value; };
    double weights = 0;
    double sum = 0;
    for (int down = -options.radius_y; down <= options.radius_y; down++) {
        for (int right = -options.radius_x; right <= options.radius_x; right++) {
            double distance = 0;
            for (const int index : options.measured_planes)
                distance += square((read(guide[index], x + right, y + down, options.border) -
                                    read(guide[index], x, y, options.border)) /
                                   options.sigma_range);
            distance /= static_cast<double>(options.measured_planes.size());
            const double weight =
                std::exp(-(square(right / options.sigma_x) + square(down / options.sigma_y) + distance) / 2);
            weights += weight;
            sum += weight * read(plane, x + right, y + down, options.border);
        }
    }
    return sum / weights;
}

} // namespace reference
