#include "volume/measure.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/arithmetic.hpp"
#include "noise/level_curve.hpp"

namespace quell {
namespace {

constexpr int brick_side = noise_brick.width, brick_depth = noise_brick.depth;
constexpr int most_bricks = 1 << 14, bricks_for_thread = 256;
constexpr size_t least_bricks_in_bin = 8;
/// A band is fine from this sum of its two numbers on.
constexpr int first_fine_band = 3;
/// No band of a microscope's noise has more than this many times the variance of the fine ones.
constexpr double most_colour = 16;

using BandPowers = std::array<double, band_count>;
using BrickSlice = std::array<std::array<double, brick_side>, brick_side>;

/// What one brick shows, or the mean of several.
struct Brick {
    double level = 0;
    double picture = 0;  ///< The energy of the terms with the two lowest frequencies along z, but for the mean.
    BandPowers finest{}; ///< Of the terms with the highest frequency along z.
    BandPowers next{};   ///< Of those with the one below.
    double count = 1;
};

template <size_t length>
const std::array<std::array<double, length>, length> &cosine_basis() {
    static const auto basis = [] {
        std::array<std::array<double, length>, length> rows{};
        for (size_t k = 0; k < length; k++)
            for (size_t n = 0; n < length; n++)
                rows[k][n] = std::sqrt((k ? 2.0 : 1.0) / length) *
                             std::cos(std::numbers::pi * static_cast<double>((2 * n + 1) * k) / (2 * length));
        return rows;
    }();
    return basis;
}

/// The slice's mean is left out: a lamp that flickers changes it.
BandPowers band_powers(BrickSlice slice) {
    for (int axis = 0; axis < 2; axis++) {
        const BrickSlice before = slice;
        for (int row = 0; row < brick_side; row++)
            for (int k = 0; k < brick_side; k++)
                slice[k][row] = std::inner_product(before[row].begin(), before[row].end(),
                                                   cosine_basis<brick_side>()[k].begin(), 0.0);
    }
    BandPowers powers{};
    for (int term = 1; term < brick_side * brick_side; term++) {
        const int down = term / brick_side;
        const int across = term % brick_side;
        const int band = down / 2 * 4 + across / 2;
        powers[band] += slice[down][across] * slice[down][across] / (band ? 4 : 3);
    }
    return powers;
}

Brick brick_at(const Volume &volume, Triple corner) {
    const auto &basis = cosine_basis<brick_depth>();
    std::array<BrickSlice, brick_depth> terms{}; // Along z.
    std::array<float, brick_side> row{};
    for (int z = 0; z < brick_depth; z++) {
        for (int y = 0; y < brick_side; y++) {
            volume.read(corner[0], corner[1] + y, corner[2] + z, row);
            for (int k = 0; k < brick_depth; k++)
                for (int x = 0; x < brick_side; x++)
                    terms[k][y][x] += basis[k][z] * row[x];
        }
    }
    double mean = 0;
    for (const auto &each : terms[0])
        mean += std::reduce(each.begin(), each.end()) / (brick_side * brick_side);
    Brick brick = {.level = mean * basis[0][0], .finest = band_powers(terms[3]), .next = band_powers(terms[2])};
    for (int k = 0; k < 2; k++)
        for (const auto &each : terms[k])
            for (const double term : each)
                brick.picture += (term - (k ? 0 : mean)) * (term - (k ? 0 : mean));
    return brick;
}

double fine_mean(const BandPowers &powers, const Bands &spectrum) {
    double sum = 0;
    double weights = 0;
    for (int band = 0; band < band_count; band++) {
        if (band / 4 + band % 4 >= first_fine_band) {
            sum += powers[band];
            weights += spectrum[band];
        }
    }
    return sum / weights;
}

/// Spread evenly by a lattice with irrational steps, and sorted by level. Those without noise are padding, or clipped.
std::vector<Brick> sample_bricks(const Volume &volume) {
    constexpr std::array<double, 3> steps = {0.8191725134, 0.6710436067, 0.5497004779};
    const double overlapping = 2 * volume.size().samples() / noise_brick.samples();
    const auto count = static_cast<int>(std::min<double>(overlapping, most_bricks));
    std::vector<Brick> bricks(count);
    in_parallel(divide_up(count, bricks_for_thread), [&](int share) {
        for (int index = share * bricks_for_thread; index < std::min((share + 1) * bricks_for_thread, count); index++) {
            Triple corner{};
            for (size_t axis = 0; axis < corner.size(); axis++) {
                const int places = sides_of(volume.size())[axis] - sides_of(noise_brick)[axis] + 1;
                corner[axis] = static_cast<int>(std::fmod(0.5 + index * steps[axis], 1) * places);
            }
            bricks[index] = brick_at(volume, corner);
        }
    });
    std::erase_if(bricks, [](const Brick &brick) {
        const double rounding = 1e-12 * brick.level;
        return !std::isfinite(brick.picture) || fine_mean(brick.finest, NoiseModel::white()) <= rounding * rounding;
    });
    std::ranges::sort(bricks, {}, &Brick::level);
    return bricks;
}

/// The mean of the flatter half. The choice goes by other terms than those that it measures, and so does not bias them.
Brick flatter_half(std::span<Brick> bricks) {
    std::ranges::sort(bricks, {}, &Brick::picture);
    const std::span chosen = bricks.first(divide_up<size_t>(bricks.size(), 2));
    Brick mean = {.count = static_cast<double>(chosen.size())};
    for (const Brick &brick : chosen) {
        mean.level += brick.level / mean.count;
        for (int band = 0; band < band_count; band++) {
            mean.finest[band] += brick.finest[band] / mean.count;
            mean.next[band] += brick.next[band] / mean.count;
        }
    }
    return mean;
}

/// Most of a stack is dark, so each bin takes a third of the bricks that are brighter than the last.
std::vector<Brick> bin_by_level(std::span<Brick> bricks) {
    std::vector<Brick> bins;
    while (!bricks.empty()) {
        const size_t count =
            bricks.size() < 2 * least_bricks_in_bin ? bricks.size() : std::max(bricks.size() / 3, least_bricks_in_bin);
        bins.push_back(flatter_half(bricks.first(count)));
        bricks = bricks.subspan(count);
    }
    return bins;
}

/// Noise is as strong at each frequency along z. Where the power still falls there, some of it is picture.
Bands spectrum_of(const std::vector<Brick> &bins) {
    BandPowers finest{};
    BandPowers next{};
    double count = 0;
    for (const Brick &bin : bins) {
        const double weight = bin.count / fine_mean(bin.finest, NoiseModel::white());
        for (int band = 0; band < band_count; band++) {
            finest[band] += weight * bin.finest[band];
            next[band] += weight * bin.next[band];
        }
        count += bin.count;
    }
    BandPowers shares{};
    for (int band = 0; band < band_count; band++) {
        const double own = finest[band] / count;
        const double noise = next[band] > finest[band] ? own * finest[band] / next[band] : own;
        shares[band] = std::clamp(std::max(noise, std::min(own, 1.0)), 1 / (most_colour * most_colour), most_colour);
    }
    // Overlapping bricks give a band's variance to about 1 / the root of their number.
    if (std::ranges::all_of(shares, [&](double share) { return std::abs(std::log(share)) * std::sqrt(count) < 4; }))
        return NoiseModel::white();
    const double mean = std::reduce(shares.begin(), shares.end()) / band_count;
    Bands spectrum{};
    std::ranges::transform(shares, spectrum.begin(), [&](double share) { return static_cast<float>(share / mean); });
    return spectrum;
}

} // namespace

NoiseModel measure_noise(const Volume &volume, quell_model slope) {
    std::vector<Brick> bricks = sample_bricks(volume);
    if (bricks.empty())
        return {};
    const double typical = bricks[bricks.size() / 2].level;
    const std::vector<Brick> means = bin_by_level(bricks);
    const Bands spectrum = spectrum_of(means);
    std::vector<Bin> bins;
    for (const Brick &mean : means) {
        Bin &bin = bins.emplace_back();
        bin.level = mean.level;
        bin.variance = fine_mean(mean.finest, spectrum);
        bin.texture = std::max(fine_mean(mean.next, spectrum) - bin.variance, 0.0);
        bin.count = mean.count;
    }
    NoiseShape shape{};
    shape.slope = slope;
    shape.expects_photons = true;
    NoiseModel model = fit_level_curve(bins, shape);
    model.spectrum = spectrum;
    model.level = typical;
    return model;
}

} // namespace quell
