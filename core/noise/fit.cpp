// Pictures have most of their detail in the lowest bands. So blocks are judged flat by those, and the noise is measured
// in the others: terms of Gaussian noise are independent, and the choice does not bias the measurement.
#include "noise/fit.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>

namespace quell {
namespace {

constexpr size_t least_witnesses = 4;
constexpr int bin_count = 12;
constexpr double flat_share_of_bin = 0.3;
constexpr double flat_share_of_plane = 0.25;
/// No bin is trusted to be closer to a straight line than this share of its variance.
constexpr double model_error = 0.022;
/// The share of a block's detail in the lowest bands that may show in the others too.
constexpr double texture_leak = 0.3;
/// A slope counts from five times its standard error.
constexpr double least_significance = 25;
/// Weights that average the three lowest bands, the other thirteen, and the six highest.
constexpr Bands low_bands = {3 / 11.F, 4 / 11.F, 0, 0, 4 / 11.F};
constexpr float high = 1 / 13.F;
constexpr Bands high_bands = {0, 0, high, high, 0, high, high, high, high, high, high, high, high, high, high, high};

constexpr float top = 1 / 6.F;
constexpr Bands top_bands = {0, 0, 0, 0, 0, 0, 0, top, 0, 0, top, top, 0, top, top, top};

float dot(const Bands &a, const Bands &b) {
    std::array<float, 4> sums{}; // Four sums, which the compiler may then keep in a vector.
    for (size_t band = 0; band < band_count; band += 4)
        for (size_t lane = 0; lane < 4; lane++)
            sums[lane] += a[band + lane] * b[band + lane];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

Bands over(Bands weights, const Bands &colour) {
    for (int band = 0; band < band_count; band++)
        weights[band] /= colour[band];
    return weights;
}

/// A witness, in units that keep floats of any scale in range.
struct Block {
    Bands energies;
    float level;
};

/// The witnesses, in bins of rising level.
struct Evidence {
    std::vector<Block> blocks;
    std::vector<size_t> bin_ends;
    double unit = 0, darkest = 0; ///< In own units, a level is darkest + level * unit.
};

/// A typical amplitude that is not 0, if there are enough.
float find_unit(std::span<const BlockSample> samples, const std::vector<int> &witnesses) {
    std::array<float, 15> amplitudes{};
    size_t count = 0;
    for (size_t index = 0; index < witnesses.size() && count < amplitudes.size(); index++)
        if (const float amplitude = samples[witnesses[index]].amplitudes[5]; amplitude >= FLT_MIN)
            amplitudes[count++] = amplitude;
    std::sort(amplitudes.begin(), amplitudes.begin() + count);
    return count < least_witnesses ? 0 : amplitudes[count / 2];
}

Evidence arrange(std::span<const BlockSample> samples, const std::vector<int> &witnesses, float unit) {
    constexpr float most = 1e12F;
    float darkest = INFINITY;
    float brightest = -INFINITY;
    for (const int index : witnesses) {
        darkest = std::min(darkest, samples[index].level);
        brightest = std::max(brightest, samples[index].level);
    }
    const float scale = 1 / unit;
    const auto level_of = [&](float level) { return std::min((level - darkest) * scale, most); };
    // Narrow bins in the dark, where photon noise changes fastest.
    const float to_bins = (bin_count - 0.5F) / std::sqrt(level_of(brightest) + 1e-6F);
    const auto bin_of = [&](int index) {
        return static_cast<int>(to_bins * std::sqrt(level_of(samples[index].level)));
    };
    std::array<size_t, bin_count + 1> starts{};
    for (const int index : witnesses)
        starts[bin_of(index) + 1]++;
    std::partial_sum(starts.begin(), starts.end(), starts.begin());

    Evidence evidence = {std::vector<Block>(witnesses.size()), {}, unit, darkest};
    // A bin with too few blocks joins the next.
    for (size_t start = 0; const size_t end : starts)
        if (end - start >= (end == witnesses.size() ? 1 : 2) * least_witnesses)
            evidence.bin_ends.push_back(start = end);
    for (const int index : witnesses) {
        Block block = {samples[index].amplitudes, level_of(samples[index].level)};
        for (float &energy : block.energies) {
            const float amplitude = energy * scale < most ? energy * scale : most;
            energy = amplitude * amplitude;
        }
        evidence.blocks[starts[bin_of(index)]++] = block;
    }
    return evidence;
}

/// The indices of about this share of the ranks, the lowest, and a few at least. The threshold comes from some of them,
/// and no branch depends on it: a full selection would take most of a frame's time.
void choose_lowest(std::vector<int> &chosen, std::span<const float> ranks, double share) {
    std::array<float, 40> some{};
    const size_t count = std::min(ranks.size(), some.size());
    for (size_t index = 0; index < count; index++)
        some[index] = ranks[index * ranks.size() / count];
    const size_t kept = std::clamp<size_t>(std::lround(share * count), std::min(least_witnesses, count), count);
    std::nth_element(some.begin(), some.begin() + kept - 1, some.begin() + count);
    chosen.resize(ranks.size());
    size_t size = 0;
    for (int index = 0; index < std::ssize(ranks); index++) {
        chosen[size] = index;
        size += ranks[index] <= some[kept - 1];
    }
    chosen.resize(size);
}

/// The flattest blocks among those of about one level.
struct Bin {
    double level, variance;
    double doubt; ///< How much of the variance may be texture.
    double count;
};

std::vector<Bin> measure_bins(const Evidence &evidence, const Bands &colour) {
    const Bands low_weights = over(low_bands, colour);
    const Bands high_weights = over(high_bands, colour);
    const Bands top_weights = over(top_bands, colour);
    std::vector<float> details(evidence.blocks.size());
    std::ranges::transform(evidence.blocks, details.begin(),
                           [&](const Block &block) { return dot(block.energies, low_weights); });
    std::vector<Bin> bins;
    std::vector<int> flat;
    for (size_t start = 0; const size_t end : evidence.bin_ends) {
        choose_lowest(flat, std::span(details).subspan(start, end - start), flat_share_of_bin);
        const auto count = static_cast<double>(flat.size());
        double level = 0;
        Bands energies{};
        for (const int index : flat) {
            const Block &block = evidence.blocks[start + index];
            level += block.level / count;
            for (int band = 0; band < band_count; band++)
                energies[band] += block.energies[band];
        }
        // Flat blocks of pure noise show 0.7 of it in the bands that they were chosen by. Where there is more, texture
        // may have reached the middle bands too, and the highest are the measure.
        const double wide = dot(energies, high_weights) / count;
        const double narrow = dot(energies, top_weights) / count;
        const double detail = std::max(dot(energies, low_weights) / count - 0.7 * wide, 0.0);
        const double leak = std::clamp(wide - narrow, 0.0, texture_leak * detail);
        bins.push_back({level, wide - leak,
                        std::min(std::abs(wide - narrow), texture_leak * detail) + 0.2 * std::min(detail, 2 * wide),
                        count});
        start = end;
    }
    return bins;
}

/// Weighted least squares. A bin counts for less the more detail it has, and the further it lies above the line:
/// texture only ever adds.
NoiseModel fit_line(const std::vector<Bin> &bins, quell_model kind) {
    const auto [lowest, highest] = std::ranges::minmax(bins, {}, &Bin::variance);
    NoiseModel model;
    for (int round = 0; round < 5 && highest.variance > 0; round++) {
        double sum = 0, levels = 0, variances = 0, squares = 0, products = 0;
        for (const Bin &bin : bins) {
            const double expected =
                std::max(round ? model.variance_at(bin.level) : bin.variance, 1e-9 * highest.variance);
            // A block gives the variance to about a fifth.
            const double chance = expected * std::sqrt(0.04 / bin.count + model_error * model_error);
            const double above = round ? 0.5 * std::max(bin.variance - expected, 0.0) : 0;
            // Whether there is a slope is judged warily. Once there is, its size needs the bright bins, textured or
            // not.
            const double doubt = (round > 2 && model.gain > 0 ? 0.3 : 1) * bin.doubt;
            const double weight = 1 / (chance * chance + doubt * doubt + above * above);
            sum += weight;
            levels += weight * bin.level;
            variances += weight * bin.variance;
            squares += weight * bin.level * bin.level;
            products += weight * bin.level * bin.variance;
        }
        const double spread = squares - levels * levels / sum;
        double gain = spread > 1e-9 * squares ? (products - levels * variances / sum) / spread : 0;
        const double significance = gain * gain * spread;
        if (kind == QUELL_MODEL_POISSON)
            gain = std::max(gain, 0.0);
        else if (kind == QUELL_MODEL_GAUSSIAN || significance < least_significance)
            gain = 0;
        model.gain = gain;
        model.intercept = (variances - gain * levels) / sum;
        model.least = std::min(0.7 * lowest.variance, variances / sum);
    }
    return model;
}

/// Each half of the bands, like the colours of a chessboard, is measured on the blocks that are flattest in the other.
Bands measure_colour(const std::vector<Block> &blocks, const NoiseModel &model) {
    std::vector<float> scales(blocks.size());
    std::ranges::transform(blocks, scales.begin(), [&](const Block &block) {
        const double variance = model.variance_at(block.level);
        return variance > 0 ? static_cast<float>(1 / variance) : 0;
    });
    const auto half_of = [](int band) { return (band / 4 + band) % 2; };
    Bands colour{};
    std::vector<float> ranks(blocks.size());
    std::vector<int> flat;
    for (int half = 0; half < 2; half++) {
        Bands judges{};
        for (int band = 0; band < band_count; band++) {
            const int frequency = band / 4 + band % 4;
            judges[band] = half_of(band) == half ? 0 : 1 / static_cast<float>(1 + frequency);
        }
        for (size_t index = 0; index < blocks.size(); index++)
            ranks[index] = scales[index] > 0 ? dot(blocks[index].energies, judges) * scales[index] : INFINITY;
        choose_lowest(flat, ranks, flat_share_of_plane);
        Bands sums{};
        for (const int index : flat)
            for (int band = 0; band < band_count; band++)
                sums[band] += blocks[index].energies[band] * scales[index];
        for (int band = 0; band < band_count; band++)
            if (half_of(band) == half)
                colour[band] = sums[band] / static_cast<float>(flat.size());
    }
    // The spectrum of noise levels off towards the lowest frequencies, so it rises there no faster than it does higher
    // up. What is more is picture.
    float steepest = 1;
    for (const size_t step : {1, 4}) {
        const float rise =
            colour[2 * step] < 2 * colour[3 * step] ? std::max(colour[2 * step] / colour[3 * step], 1.0F) : 2;
        colour[step] = std::min(colour[step], 1.05F * rise * std::max(colour[2 * step], colour[5]));
        steepest = std::max(steepest, rise);
    }
    colour[0] = std::min(colour[0], 1.05F * std::sqrt(steepest) * std::max(colour[1], colour[4]));

    const float mean = std::reduce(colour.begin(), colour.end()) / band_count;
    // Few blocks say little, and the colour then stays near white.
    const float doubt = 1 / (1 + static_cast<float>(flat.size()) / 4);
    for (float &band : colour)
        band = mean > 0 ? std::max(band / mean * (1 - doubt) + doubt, 0.01F) : 1;
    return colour;
}

/// Lettering on a plain ground also has a variance that grows with the level, as if from a photon here and there.
/// But single photons are white noise, and strokes are not.
bool is_lettering(const NoiseModel &model) {
    const double photons = model.variance() / (model.gain * model.gain);
    return photons < 2 && model.colour.front() > 2.5 * model.colour.back();
}

} // namespace

NoiseModel fit_noise(std::span<const BlockSample> samples, const std::vector<int> &witnesses, quell_model kind,
                     const Bands *known_colour) {
    NoiseModel model;
    if (const float unit = find_unit(samples, witnesses); unit > 0) {
        const Evidence evidence = arrange(samples, witnesses, unit);
        // The line and the colour each need the other, so a first line takes the noise as white.
        const Bands colour =
            known_colour ? *known_colour
                         : measure_colour(evidence.blocks, fit_line(measure_bins(evidence, NoiseModel::white()), kind));
        model = fit_line(measure_bins(evidence, colour), kind);
        model.colour = colour;
        model.gain *= evidence.unit;
        model.intercept = model.intercept * evidence.unit * evidence.unit - model.gain * evidence.darkest;
        model.least *= evidence.unit * evidence.unit;
    }
    for (const int index : witnesses)
        model.level += samples[index].level;
    model.level /= static_cast<double>(std::max<size_t>(witnesses.size(), 1));
    return kind == QUELL_MODEL_AUTO && is_lettering(model) ? NoiseModel{.level = model.level} : model;
}

} // namespace quell
