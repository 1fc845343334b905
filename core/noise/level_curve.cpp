#include "noise/level_curve.hpp"

namespace quell {
namespace {

/// No bin is trusted to be closer to the truth than this share of its variance.
constexpr double model_error = 0.022;
/// In squared standard errors: a slope or a bend counts from five.
constexpr double least_significance = 25;
/// Where photons are expected, a rising slope fades in, and half of it counts from this. Even an empty field needs its
/// slope, which tells how long the tail of its noise is.
constexpr double expected_significance = 4;
/// The logarithm of a bend is expected to differ by this much between neighbouring bins.
constexpr double bend_step = 0.35;
/// The most that the variance rises from a bin to the next.
constexpr double steepest_bend = 2;
constexpr double most_log_bend = 4;

/// The squared relative error of a bin's variance by chance. One block gives it to about a fifth.
double squared_chance(const Bin &bin) {
    return 0.04 / bin.count + model_error * model_error;
}

/// Weighted least squares. A bin counts for less the more detail it has, and the further it lies above the line:
/// texture only ever adds.
NoiseModel fit_line(const std::vector<Bin> &bins, NoiseShape shape) {
    const auto [lowest, highest] = std::ranges::minmax(bins, {}, &Bin::variance);
    const double darkest = bins[0].level; // Sums about it stay precise on any pedestal.
    NoiseModel model;
    for (int round = 0; round < 5 && highest.variance > 0; round++) {
        double sum = 0, levels = 0, variances = 0, squares = 0, products = 0;
        for (const Bin &bin : bins) {
            const double expected = std::max(round ? model.line_at(bin.level) : bin.variance, 1e-9 * highest.variance);
            const double above = round ? 0.5 * std::max(bin.variance - expected, 0.0) : 0;
            // Whether there is a slope is judged warily. Once there is, its size needs the bright bins, textured or
            // not.
            const double texture = (round > 2 && model.gain > 0 ? 0.3 : 1) * bin.texture;
            const double weight = 1 / (expected * expected * squared_chance(bin) + texture * texture + above * above);
            const double level = bin.level - darkest;
            sum += weight;
            levels += weight * level;
            variances += weight * bin.variance;
            squares += weight * level * level;
            products += weight * level * bin.variance;
        }
        const double spread = squares - levels * levels / sum;
        double gain = spread > 1e-9 * squares ? (products - levels * variances / sum) / spread : 0;
        const double significance = gain * gain * spread;
        if (shape.slope == QUELL_MODEL_POISSON)
            gain = std::max(gain, 0.0);
        else if (shape.slope == QUELL_MODEL_AUTO && shape.expects_photons && gain > 0)
            gain /= 1 + std::pow(expected_significance / significance, 2);
        else if (shape.slope == QUELL_MODEL_GAUSSIAN || significance < least_significance)
            gain = 0;
        model.gain = gain;
        model.gain_error = shape.slope != QUELL_MODEL_GAUSSIAN && spread > 0 ? 1 / std::sqrt(spread) : 0;
        model.intercept = (variances - gain * levels) / sum - gain * darkest;
        model.least = std::min(0.7 * lowest.variance, variances / sum);
    }
    return model;
}

/// Whether a bin rises above those on either side more steeply than any tone curve makes noise do.
bool is_texture(const std::vector<Bin> &bins, int index) {
    const auto is_steep = [&](int step) {
        bool has_side = false;
        double factor = steepest_bend;
        for (int other = index + step; other >= 0 && other < std::ssize(bins); other += step, factor *= steepest_bend) {
            if (bins[index].variance > factor * bins[other].variance)
                return true;
            has_side = true;
        }
        return !has_side;
    };
    return is_steep(-1) && is_steep(1);
}

/// A smooth curve through the logarithms of the bins' ratios to the line. It fades in with its significance, so that
/// it does not come and go from frame to frame.
Curve fit_bend(const std::vector<Bin> &bins, const NoiseModel &line) {
    const int count = static_cast<int>(bins.size());
    std::array<double, max_bend_points> measured{}, weights{}, smooth{};
    for (int index = 0; index < count; index++) {
        const Bin &bin = bins[index];
        const double expected = line.line_at(bin.level);
        if (expected <= 0 || bin.variance <= 0 || (bin.variance > expected && is_texture(bins, index)))
            continue;
        measured[index] = std::clamp(std::log(bin.variance / expected), -most_log_bend, most_log_bend);
        const double texture = bin.texture / std::max(expected, bin.variance - bin.texture);
        weights[index] = 1 / (squared_chance(bin) + texture * texture);
    }
    // Gauss-Seidel. The weight of 1 draws bins that say little towards the line.
    constexpr double stiffness = 1 / (bend_step * bend_step);
    for (int round = 0; round < 20; round++) {
        for (int index = 0; index < count; index++) {
            const double beside = smooth[std::max(index - 1, 0)] + smooth[std::min(index + 1, count - 1)];
            smooth[index] =
                (weights[index] * measured[index] + stiffness * beside) / (weights[index] + 2 * stiffness + 1);
        }
    }
    double significance = -count; // What chance alone gives.
    for (int index = 0; index < count; index++)
        significance += weights[index] * smooth[index] * (2 * measured[index] - smooth[index]);
    const double share = std::clamp(significance / least_significance - 0.5, 0.0, 1.0);
    Curve bend;
    for (int index = 0; index < count; index++)
        bend.points.push_back({bins[index].level, std::exp(share * smooth[index])});
    return bend;
}

} // namespace

NoiseModel fit_level_curve(const std::vector<Bin> &bins, NoiseShape shape) {
    NoiseModel model = fit_line(bins, shape);
    if (shape.may_bend)
        model.bend = fit_bend(bins, model);
    return model;
}

} // namespace quell
