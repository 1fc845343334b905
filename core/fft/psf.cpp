#include "fft/psf.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/error.hpp"

namespace quell {
namespace {

constexpr double least_sum = 1e-6;
/// Noise can put a bead's samples in another order if they are within this share of its height.
constexpr double near_the_top = 0.05;
/// Samples closer than this share of the range differ by rounding.
constexpr double same_brightness = 1e-5;

std::array<int, 3> place_of(size_t index, Size size) {
    const size_t row = index / size.width;
    return {static_cast<int>(index % size.width), static_cast<int>(row % size.height),
            static_cast<int>(row / size.height)};
}

/// The mean of a sample and those round it, with the weights 1, 2, 1 along each axis.
double surroundings(std::span<const float> samples, Size size, size_t index) {
    const auto [column, row, slice] = place_of(index, size);
    double sum = 0;
    double weights = 0;
    for (int z = std::max(slice - 1, 0); z < std::min(slice + 2, size.depth); z++)
        for (int y = std::max(row - 1, 0); y < std::min(row + 2, size.height); y++)
            for (int x = std::max(column - 1, 0); x < std::min(column + 2, size.width); x++) {
                const double weight = (x == column ? 2 : 1) * (y == row ? 2 : 1) * (z == slice ? 2 : 1);
                sum += weight * samples[(static_cast<size_t>(z) * size.height + y) * size.width + x];
                weights += weight;
            }
    return sum / weights;
}

} // namespace

std::vector<double> gaussian(double fwhm) {
    const double deviation = fwhm / std::sqrt(8 * std::numbers::ln2);
    const int reach = static_cast<int>(std::ceil(5 * deviation));
    std::vector<double> bell;
    for (int x = -reach; x <= reach; x++)
        bell.push_back(x ? std::exp(-0.5 * std::pow(x / deviation, 2)) : 1);
    return bell;
}

void require_sum(const std::string &subject, double sum, double magnitudes, const char *advice) {
    require(std::abs(sum) > least_sum * magnitudes, subject, " sums to 0, so it cannot be scaled to sum to 1. ",
            advice);
}

std::array<int, 3> find_peak(std::span<const float> samples, Size size) {
    // A PSF is divided by its sum, and so one that sums to less than 0 is brightest where it is lowest.
    const double sign = std::reduce(samples.begin(), samples.end(), 0.0) < 0 ? -1 : 1;
    const auto [lowest, highest] = std::ranges::minmax_element(samples);
    const double ground = sign * *(sign > 0 ? lowest : highest);
    const auto own = [&](size_t index) { return sign * samples[index] - ground; };
    const auto around = [&](size_t index) { return sign * surroundings(samples, size, index) - ground; };

    // Light from a lens falls on the neighbours too: a peak has at least half as much round it as any other place.
    double most_around = around((sign > 0 ? highest : lowest) - samples.begin());
    for (size_t index = 0; index < samples.size(); index++)
        if (own(index) > most_around)
            most_around = std::max(most_around, around(index));
    std::vector<size_t> lit;
    for (size_t index = 0; index < samples.size(); index++)
        if (2 * own(index) >= most_around && 2 * around(index) >= most_around)
            lit.push_back(index);
    const double peak = own(std::ranges::max(lit, {}, own));
    std::erase_if(lit, [&](size_t index) { return own(index) < peak * (1 - near_the_top); });
    const double best = around(std::ranges::max(lit, {}, around));
    std::erase_if(lit, [&](size_t index) { return around(index) < best * (1 - same_brightness); });

    std::array<int, 3> middle{};
    for (size_t axis = 0; axis < middle.size(); axis++) {
        double sum = 0;
        for (const size_t index : lit)
            sum += place_of(index, size)[axis];
        middle[axis] = static_cast<int>(std::lround(sum / static_cast<double>(lit.size())));
    }
    return middle;
}

} // namespace quell
