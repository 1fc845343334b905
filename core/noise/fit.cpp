#include "noise/fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace quell {
namespace {

/// The share of a block's detail in the coarse bands that may show in the others too.
constexpr double texture_leak = 0.3;
/// Where few blocks are flat, even those show about this share more than their noise.
constexpr double crowded_excess = 0.2;
/// In a change that is far less likely to be picture: there, the flattest blocks are often those that an encoder has
/// copied. To doubt every level as in a frame would leave the fit to the quietest one.
constexpr double doubt_in_change = 0.15;
/// The most that a spectrum rises from a band to the next lower one: for any noise, and for blotches.
constexpr double steepest_spectrum = 2, steepest_blotches = 8;

using Variances = std::array<double, band_count>;

/// The mean of variances, relative to a spectrum, over the bands whose two frequencies add up to `first` to `last`.
double mean_over(int first, int last, const Variances &variances, const Bands &spectrum = NoiseModel::white()) {
    double sum = 0, count = 0;
    for (int band = 0; band < band_count; band++) {
        if (const int frequency = band / 4 + band % 4; frequency >= first && frequency <= last) {
            sum += variances[band] / spectrum[band];
            count++;
        }
    }
    return sum / count;
}

Variances variances_of(const Tally &tally) {
    Variances variances{};
    std::ranges::transform(tally.logs, variances.begin(), [](double log) { return std::exp(log); });
    return variances;
}

/// The spectrum of noise levels off towards the lowest frequencies, so it rises there no faster than it does higher up.
/// What is more is picture. Blotches fall off so fast that their higher bands hold little but rounding.
void level_off(Variances &spectrum, bool may_be_blotchy) {
    const double blotches = may_be_blotchy ? std::min(spectrum[5] / spectrum[15] / 2, steepest_blotches) : 0;
    double steepest = 1;
    for (const size_t step : {1, 4}) {
        const double rise =
            std::max(std::clamp(spectrum[2 * step] / spectrum[3 * step], 1.0, steepest_spectrum), blotches);
        spectrum[step] = std::min(spectrum[step], rise * std::max(spectrum[2 * step], spectrum[5]));
        steepest = std::max(steepest, rise);
    }
    spectrum[0] = std::min(spectrum[0], std::sqrt(steepest) * std::max(spectrum[1], spectrum[4]));
}

/// The mean of the tallies' spectra, in which those with coarse detail count for less.
Bands fit_spectrum(const std::vector<Tally> &tallies, bool may_be_blotchy) {
    Variances sums{};
    double blocks = 0;
    for (const Tally &tally : tallies) {
        const Variances variances = variances_of(tally);
        const double fine = mean_over(2, 6, variances), detail = 1 + mean_over(0, 1, variances) / fine;
        for (int band = 0; band < band_count; band++)
            sums[band] += tally.count / (detail * detail) * variances[band] / fine;
        blocks += tally.count;
    }
    level_off(sums, may_be_blotchy);
    // Few blocks say little, and the spectrum then stays near white.
    for (double &sum : sums)
        sum = std::pow(sum, blocks / (blocks + least_blocks));
    const double mean = std::reduce(sums.begin(), sums.end()) / band_count;
    Bands spectrum{};
    std::ranges::transform(sums, spectrum.begin(), [&](double sum) { return static_cast<float>(sum / mean); });
    return spectrum;
}

/// A picture's variance falls from band to band, and that of noise stays. Where the coarse bands exceed the others,
/// picture may have reached the middle ones too. The finer ones are then the measure, as far as they agree.
Bin to_bin(const Tally &tally, const Bands &spectrum, bool is_change) {
    const Variances variances = variances_of(tally);
    const auto from = [&](int first) { return mean_over(first, 6, variances, spectrum); };
    const double leak = texture_leak * std::max(mean_over(0, 1, variances, spectrum) - from(2), 0.0);
    const double variance = std::max(std::min(from(2), from(4)), from(2) - leak);
    const double doubt = std::min(leak, std::abs(variance - from(5))) + std::min(leak, texture_leak * variance);
    // Where under half of the blocks are flat, so that picture abounds, even those may hold some.
    const double crowding = std::max(0.5 / tally.share - 1, 0.0);
    return {tally.level, variance / (1 + crowded_excess * std::min(crowding, 1.0)),
            doubt + variance * crowding * (is_change ? doubt_in_change : 1), tally.count};
}

} // namespace

NoiseModel fit_noise(const Survey &survey, NoiseShape shape) {
    std::vector<Tally> tallies;
    std::ranges::copy_if(survey.tallies, std::back_inserter(tallies), [](const Tally &each) { return each.count > 0; });
    if (tallies.empty())
        return {.level = survey.level};
    const Bands spectrum = fit_spectrum(tallies, shape.may_be_blotchy || (shape.is_change && shape.expects_photons));
    std::vector<Bin> bins(tallies.size());
    std::ranges::transform(tallies, bins.begin(),
                           [&](const Tally &tally) { return to_bin(tally, spectrum, shape.is_change); });
    NoiseModel model = fit_level_curve(bins, shape);
    model.spectrum = spectrum;
    model.level = survey.level;
    return model;
}

} // namespace quell
