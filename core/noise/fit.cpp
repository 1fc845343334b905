// Pictures have most of their detail in the lowest bands. So blocks are judged flat by those, and the noise is measured
// in the others: terms of Gaussian noise are independent, and the choice does not bias the measurement.
#include "noise/fit.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <numeric>

#include "noise/ranking.hpp"

namespace quell {
namespace {

constexpr size_t least_blocks = 4;
constexpr int bin_count = max_bend_points;
constexpr double flat_share_of_bin = 0.3;
constexpr double flat_share_of_plane = 0.25;
/// The share of a block's detail in the lowest bands that may show in the others too.
constexpr double texture_leak = 0.3;
/// Weights that average the three lowest bands, the other thirteen, and the six highest.
constexpr Bands low_bands = {3 / 11.F, 4 / 11.F, 0, 0, 4 / 11.F};
constexpr float high = 1 / 13.F;
constexpr Bands high_bands = {0, 0, high, high, 0, high, high, high, high, high, high, high, high, high, high, high};

constexpr float top = 1 / 6.F;
constexpr Bands top_bands = {0, 0, 0, 0, 0, 0, 0, top, 0, 0, top, top, 0, top, top, top};

/// Four bands. The compiler makes no such vectors by itself, and on a fast GPU this file sets the pace.
using Row = float __attribute__((vector_size(4 * sizeof(float))));

Row row_at(const Bands &bands, size_t first) {
    return Row{bands[first], bands[first + 1], bands[first + 2], bands[first + 3]};
}

float dot(const Bands &a, const Bands &b) {
    Row sums = row_at(a, 0) * row_at(b, 0);
    for (size_t band = 4; band < band_count; band += 4)
        sums += row_at(a, band) * row_at(b, band);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

Bands over(Bands weights, const Bands &spectrum) {
    for (int band = 0; band < band_count; band++)
        weights[band] /= spectrum[band];
    return weights;
}

/// A block, in units that keep floats of any scale in range.
struct Block {
    Bands energies;
    float level;
};

/// The usable blocks, in bins of rising level.
struct BinnedBlocks {
    std::vector<Block> blocks;
    std::vector<size_t> bin_ends;
    double unit = 0, darkest = 0; ///< In own units, a level is darkest + level * unit.
};

/// A typical amplitude that is not 0, if there are enough.
float find_unit(std::span<const BlockSample> samples, const std::vector<int> &usable) {
    std::array<float, 15> amplitudes{};
    size_t count = 0;
    for (size_t index = 0; index < usable.size() && count < amplitudes.size(); index++)
        if (const float amplitude = samples[usable[index]].amplitudes[5]; amplitude >= FLT_MIN)
            amplitudes[count++] = amplitude;
    std::sort(amplitudes.begin(), amplitudes.begin() + count);
    return count < least_blocks ? 0 : amplitudes[count / 2];
}

BinnedBlocks arrange(std::span<const BlockSample> samples, const std::vector<int> &usable, float unit) {
    constexpr float most = 1e12F;
    float darkest = INFINITY;
    float brightest = -INFINITY;
    for (const int index : usable) {
        darkest = std::min(darkest, samples[index].brightness);
        brightest = std::max(brightest, samples[index].brightness);
    }
    const float scale = 1 / unit;
    const auto level_of = [&](float level) { return std::min((level - darkest) * scale, most); };
    // Narrow bins in the dark, where photon noise changes fastest.
    const float to_bins = (bin_count - 0.5F) / std::sqrt(level_of(brightest) + 1e-6F);
    const auto bin_of = [&](int index) {
        return static_cast<int>(to_bins * std::sqrt(level_of(samples[index].brightness)));
    };
    std::array<size_t, bin_count + 1> starts{};
    for (const int index : usable)
        starts[bin_of(index) + 1]++;
    std::partial_sum(starts.begin(), starts.end(), starts.begin());

    BinnedBlocks binned = {std::vector<Block>(usable.size()), {}, unit, darkest};
    // A bin with too few blocks joins the next.
    for (size_t start = 0; const size_t end : starts)
        if (end - start >= (end == usable.size() ? 1 : 2) * least_blocks)
            binned.bin_ends.push_back(start = end);
    for (const int index : usable) {
        Block &block = binned.blocks[starts[bin_of(index)]++];
        block.level = level_of(samples[index].brightness);
        for (size_t band = 0; band < band_count; band += 4) {
            const Row scaled = row_at(samples[index].amplitudes, band) * scale;
            const Row amplitudes = scaled < most ? scaled : most;
            const Row energies = amplitudes * amplitudes;
            std::memcpy(&block.energies[band], &energies, sizeof energies);
        }
    }
    return binned;
}

/// The indices of about this share of the ranks, the lowest, and a few at least. The threshold comes from some of them,
/// and no branch depends on it: a full selection would take most of a frame's time.
void choose_lowest(std::vector<int> &chosen, std::span<const float> ranks, double share) {
    std::array<float, few_values> some{};
    const size_t count = std::min(ranks.size(), some.size());
    for (size_t index = 0; index < count; index++)
        some[index] = ranks[count < few_values ? index : index * ranks.size() / few_values];
    const size_t kept = std::clamp<size_t>(std::lround(share * count), std::min(least_blocks, count), count);
    const float threshold = ranked(std::span(some).first(count), kept - 1);
    chosen.resize(ranks.size());
    size_t size = 0;
    for (int index = 0; index < std::ssize(ranks); index++) {
        chosen[size] = index;
        size += ranks[index] <= threshold;
    }
    chosen.resize(size);
}

/// The variance of noise whose quietest fifth of blocks would show as little as these do. Reorders them.
double quiet_variance(std::vector<float> &variances) {
    return ranked(variances, variances.size() / 5) / 0.83;
}

std::vector<Bin> measure_bins(const BinnedBlocks &binned, const Bands &spectrum) {
    const Bands low_weights = over(low_bands, spectrum);
    const Bands high_weights = over(high_bands, spectrum);
    const Bands top_weights = over(top_bands, spectrum);
    std::vector<float> details(binned.blocks.size());
    std::ranges::transform(binned.blocks, details.begin(),
                           [&](const Block &block) { return dot(block.energies, low_weights); });
    std::vector<Bin> bins;
    std::vector<int> flat;
    std::vector<float> variances;
    for (size_t start = 0; const size_t end : binned.bin_ends) {
        choose_lowest(flat, std::span(details).subspan(start, end - start), flat_share_of_bin);
        const auto count = static_cast<double>(flat.size());
        double level = 0;
        variances.clear();
        Bands energies{};
        for (const int index : flat) {
            const Block &block = binned.blocks[start + index];
            level += block.level / count;
            variances.push_back(dot(block.energies, high_weights));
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
                        quiet_variance(variances), count});
        start = end;
    }
    return bins;
}

/// Each half of the bands, like the squares of a chessboard, is measured on the blocks that are flattest in the other.
Bands measure_spectrum(const std::vector<Block> &blocks, const NoiseModel &model, bool may_be_blotchy) {
    std::vector<float> scales(blocks.size());
    std::ranges::transform(blocks, scales.begin(), [&](const Block &block) {
        const double variance = model.variance_at(block.level);
        return variance > 0 ? static_cast<float>(std::min(1 / variance, 1e9)) : 0; // No sum of energies overflows.
    });
    const auto half_of = [](int band) { return (band / 4 + band) % 2; };
    Bands spectrum{};
    std::vector<float> ranks(blocks.size());
    std::vector<int> flat;
    for (int half = 0; half < 2; half++) {
        Bands weights{};
        for (int band = 0; band < band_count; band++) {
            const int frequency = band / 4 + band % 4;
            weights[band] = half_of(band) == half ? 0 : 1 / static_cast<float>(1 + frequency);
        }
        for (size_t index = 0; index < blocks.size(); index++)
            ranks[index] = scales[index] > 0 ? dot(blocks[index].energies, weights) * scales[index] : INFINITY;
        choose_lowest(flat, ranks, flat_share_of_plane);
        Bands sums{};
        for (const int index : flat)
            for (int band = 0; band < band_count; band++)
                sums[band] += blocks[index].energies[band] * scales[index];
        for (int band = 0; band < band_count; band++)
            if (half_of(band) == half)
                spectrum[band] = sums[band] / static_cast<float>(flat.size());
    }
    // The spectrum of noise levels off towards the lowest frequencies, so it rises there no faster than it does higher
    // up. What is more is picture. Blotches fall off so fast that their higher bands hold little but rounding.
    float steepest = 1;
    for (const size_t step : {1, 4}) {
        const auto bounded = [](float ratio, float most) { return ratio < most ? std::max(ratio, 1.0F) : most; };
        const float rise = std::max(bounded(spectrum[2 * step] / spectrum[3 * step], 2),
                                    bounded(spectrum[5] / spectrum[15] / 2, may_be_blotchy ? 8 : 1));
        spectrum[step] = std::min(spectrum[step], 1.05F * rise * std::max(spectrum[2 * step], spectrum[5]));
        steepest = std::max(steepest, rise);
    }
    spectrum[0] = std::min(spectrum[0], 1.05F * std::sqrt(steepest) * std::max(spectrum[1], spectrum[4]));

    // Few blocks say little, and the spectrum then stays near white.
    const float whiteness = 1 / (1 + static_cast<float>(flat.size()) / 4);
    const float least = 1e-4F * std::ranges::max(spectrum);
    for (float &band : spectrum)
        band = least >= FLT_MIN ? std::pow(std::max(band / least, 1.0F), 1 - whiteness) : 1;
    const float mean = std::reduce(spectrum.begin(), spectrum.end()) / band_count;
    for (float &band : spectrum)
        band /= mean;
    return spectrum;
}

/// Lettering on a plain ground also has a variance that grows with the level, as if from a photon here and there.
/// But single photons are white noise, and strokes are not.
bool is_lettering(const NoiseModel &model) {
    const double photons = model.variance() / (model.gain * model.gain);
    return photons < 2 && model.spectrum.front() > 2.5 * model.spectrum.back();
}

} // namespace

NoiseModel fit_noise(std::span<const BlockSample> samples, const std::vector<int> &usable, NoiseShape shape,
                     const Bands *known_spectrum) {
    NoiseModel model;
    if (const float unit = find_unit(samples, usable); unit > 0) {
        const BinnedBlocks binned = arrange(samples, usable, unit);
        // The level curve and the spectrum each need the other, so a first curve takes the noise as white.
        const Bands spectrum =
            known_spectrum
                ? *known_spectrum
                : measure_spectrum(binned.blocks, fit_level_curve(measure_bins(binned, NoiseModel::white()), shape),
                                   shape.may_be_blotchy);
        model = fit_level_curve(measure_bins(binned, spectrum), shape);
        model.spectrum = spectrum;
        model.gain *= binned.unit;
        model.intercept = model.intercept * binned.unit * binned.unit - model.gain * binned.darkest;
        model.least *= binned.unit * binned.unit;
        for (Curve::Point &point : model.bend.points)
            point.level = binned.darkest + point.level * binned.unit;
    }
    for (const int index : usable)
        model.level += samples[index].brightness;
    model.level /= static_cast<double>(std::max<size_t>(usable.size(), 1));
    return shape.slope == QUELL_MODEL_AUTO && is_lettering(model) ? NoiseModel{.level = model.level} : model;
}

} // namespace quell
