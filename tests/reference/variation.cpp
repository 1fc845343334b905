#include "reference/variation.hpp"

#include <cmath>
#include <numeric>

namespace reference {
namespace {

int halvings_of(int scale) {
    return scale < detail_scale ? scale + 1 : 1;
}

Plane at_scale(const Plane &plane, int scale) {
    Plane small = plane;
    for (int halving = 0; halving < halvings_of(scale); halving++)
        small = binomial_blur(small, 6, Border::mirror);
    if (scale < detail_scale)
        return small;
    const Plane smooth = binomial_blur(small, 5, Border::mirror);
    return plane_of(small.width, small.height, [&](int x, int y) {
        return scale == smooth_scale ? smooth.at(x, y) : small.at(x, y) - smooth.at(x, y);
    });
}

std::vector<Plane> at_scale(const std::vector<Plane> &frames, int scale) {
    std::vector<Plane> small(frames.size());
    std::ranges::transform(frames, small.begin(), [&](const Plane &frame) { return at_scale(frame, scale); });
    return small;
}

/// The covariance that white noise of 1 has between two scales of one size, from one sample of each phase.
double noise_share(int scale, int other) {
    const int step = 1 << halvings_of(scale);
    double sum = 0;
    for (int phase = 0; phase < step * step; phase++) {
        Plane impulse(48, 48);
        impulse.at(20 + phase % step, 20 + phase / step) = 1;
        const Plane first = at_scale(impulse, scale), second = at_scale(impulse, other);
        sum = std::inner_product(first.samples.begin(), first.samples.end(), second.samples.begin(), sum);
    }
    return sum;
}

} // namespace

Plane mean_of(const std::vector<Plane> &planes) {
    return plane_of(planes[0].width, planes[0].height, [&](int x, int y) {
        double sum = 0;
        for (const Plane &plane : planes)
            sum += plane.at(x, y);
        return sum / static_cast<double>(planes.size());
    });
}

int folds_at(const Plane &plane, int x, int y) {
    return (x % (plane.width - 1) ? 1 : 2) * (y % (plane.height - 1) ? 1 : 2);
}

Variation variation_at(const std::vector<Plane> &frames, int group_size, PhotonNoise noise, int scale) {
    const std::vector<Plane> small = at_scale(frames, scale);
    const Plane mean = mean_of(small), levels = at_scale(mean_of(frames), scale == detail_scale ? 0 : scale);
    const int count = static_cast<int>(frames.size()), groups = count / group_size;
    Variation variation = {mean, mean, mean, mean, mean, mean, noise_share(scale, scale)};
    for (int y = 0; y < mean.height; y++) {
        for (int x = 0; x < mean.width; x++) {
            std::vector<double> sums(groups), squares(groups);
            double with_time = 0, time_squares = 0;
            for (int frame = 0; frame < count; frame++) {
                const int group = frame / group_size;
                const double step = small[frame].at(x, y) - mean.at(x, y), time = group - (groups - 1) / 2.0;
                sums[group] += step;
                squares[group] += step * step;
                with_time += step * time;
                time_squares += time * time;
            }
            std::ranges::sort(squares);
            const double expected = variation.noise.at(x, y) =
                folds_at(mean, x, y) * variation.share *
                (noise.at(levels.at(x, y)) + noise.gain * noise.gain * variation.share / group_size);
            const double all = std::reduce(squares.begin(), squares.end());
            const double between = std::inner_product(sums.begin(), sums.end(), sums.begin(), 0.0) / group_size;
            variation.fast.at(x, y) = all / (count - 1) / expected;
            variation.slow.at(x, y) = between / (groups - 1) / expected;
            variation.usual.at(x, y) =
                std::reduce(squares.begin(), squares.end() - 2) / (count - 2 * group_size) / expected;
            variation.unsteady.at(x, y) = (all - with_time * with_time / time_squares) / (count - 2) / expected;
        }
    }
    return variation;
}

Plane footprints_of(const std::vector<Plane> &frames, const Variation &smooth) {
    const std::vector<Plane> fine = at_scale(frames, 0), blurred = at_scale(frames, smooth_scale);
    const double of_noise = noise_share(0, smooth_scale) / smooth.share;
    return plane_of(smooth.mean.width, smooth.mean.height, [&](int x, int y) {
        double products = 0;
        for (size_t frame = 0; frame < frames.size(); frame++)
            products += fine[frame].at(x, y) * (blurred[frame].at(x, y) - smooth.mean.at(x, y));
        const double covariance = products / static_cast<double>(frames.size() - 1) / smooth.noise.at(x, y);
        return (covariance - of_noise) / std::max(smooth.fast.at(x, y) - 1, 0.7);
    });
}

} // namespace reference
