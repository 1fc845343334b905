#include "noise/survey.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace quell {
namespace {

/// The flattest blocks at a level are those with up to `flat_tolerance` times the detail of this share of them. Of
/// blocks that hold noise alone, that is about two thirds. Where it is under half, picture abounds, and the tolerance
/// shrinks.
constexpr double flattest_share = 0.1, flat_tolerance = 2;
/// No band counts as weaker than this share of the strongest.
constexpr double weakest_band = 1e-4;

/// The tally for a level, which may lie outside them. They are narrow in the dark, where photon noise changes fastest.
int tally_for(const Survey &survey, double level) {
    const double place = (level - survey.darkest) / std::max(survey.brightest - survey.darkest, 1e-300);
    return static_cast<int>(std::copysign(std::sqrt(std::min(std::abs(place), 4.0)), place) * (max_bend_points - 0.5));
}

struct RankedBlock {
    double rank;
    const BlockSample *sample;
};

/// The bands of each half of the chessboard, from the lowest frequency to the highest.
constexpr std::array<std::array<int, band_count / 2>, 2> halves = {
    {{0, 2, 5, 8, 7, 10, 13, 15}, {1, 4, 3, 6, 9, 12, 11, 14}}};

/// Its energy in one half of the bands, of which the lowest count the most.
double detail_of(const BlockSample &sample, int half) {
    double sum = 0;
    for (const int band : halves[half]) {
        const int frequency = band / 4 + band % 4;
        sum += double{sample.amplitudes[band]} * sample.amplitudes[band] * (1.0 / (1 + frequency));
    }
    return sum;
}

Tally tally_flattest(std::span<RankedBlock> blocks) {
    const auto last = std::max(std::min(std::ssize(blocks), ptrdiff_t{2}),
                               static_cast<ptrdiff_t>(flattest_share * std::ssize(blocks))) -
                      1;
    Tally tally;
    std::array<double, band_count> variances{};
    for (int half = 0; half < 2; half++) {
        for (RankedBlock &block : blocks)
            block.rank = detail_of(*block.sample, 1 - half);
        std::ranges::nth_element(blocks, blocks.begin() + last, {}, &RankedBlock::rank);
        const double detail = blocks[last].rank;
        const auto alike = static_cast<double>(std::ranges::count_if(
            blocks, [&](const RankedBlock &block) { return block.rank <= flat_tolerance * detail; }));
        const double share = alike / static_cast<double>(blocks.size() + 2); // A block or two say little.
        const double limit = detail * std::pow(flat_tolerance, std::min(2 * share, 1.0));
        double count = 0, levels = 0;
        for (const RankedBlock &block : blocks) {
            if (block.rank > limit)
                continue;
            count++;
            levels += block.sample->brightness;
            for (const int band : halves[half])
                variances[band] += double{block.sample->amplitudes[band]} * block.sample->amplitudes[band];
        }
        for (const int band : halves[half])
            variances[band] /= count;
        tally.count += count / 2;
        tally.share += share / 2;
        tally.level += levels / count / 2;
    }
    const double least = weakest_band * std::ranges::max(variances);
    for (int band = 0; band < band_count; band++)
        tally.logs[band] = std::log(std::max(variances[band], least));
    return least > 0 ? tally : Tally{};
}

/// The logarithm of a mean of squares falls short by about 1 over their number, which is 4 for each block.
double shortfall(double count) {
    return 1 / (4 * std::max(count, 1.0));
}

} // namespace

std::optional<Survey> Survey::of(std::span<const BlockSample> samples, const std::vector<int> &usable) {
    if (usable.size() < least_blocks)
        return std::nullopt;
    std::vector<double> levels(usable.size());
    std::ranges::transform(usable, levels.begin(), [&](int index) { return samples[index].brightness; });
    std::ranges::partial_sort(levels, levels.begin() + least_blocks, std::greater());
    // A few blocks far above all others hold cosmic rays or the like.
    const double darkest = std::ranges::min(levels), limit = darkest + 2 * (levels[least_blocks - 1] - darkest);
    std::erase_if(levels, [&](double level) { return level > limit; });
    Survey survey = {darkest, levels[0],
                     std::reduce(levels.begin(), levels.end()) / static_cast<double>(levels.size())};
    std::array<std::vector<RankedBlock>, max_bend_points> sorted;
    for (const int index : usable)
        if (samples[index].brightness <= limit)
            sorted[tally_for(survey, samples[index].brightness)].push_back({0, &samples[index]});
    for (int index = 0; index < max_bend_points; index++)
        if (!sorted[index].empty())
            survey.tallies[index] = tally_flattest(sorted[index]);
    return survey;
}

void Survey::add(const Survey &other, double weight) {
    for (const Tally &added : other.tallies) {
        const int index = tally_for(*this, added.level);
        if (added.count == 0 || index < 0 || index >= max_bend_points)
            continue;
        Tally &tally = tallies[index];
        const double count = tally.count + weight * added.count, share = weight * added.count / count;
        const double offset = std::lerp(shortfall(tally.count), shortfall(added.count), share) - shortfall(count);
        for (int band = 0; band < band_count; band++)
            tally.logs[band] += share * (added.logs[band] - tally.logs[band]) + offset;
        tally.level += share * (added.level - tally.level);
        tally.share += share * (added.share - tally.share);
        tally.count = count;
    }
}

Survey Survey::times(double factor) const {
    Survey scaled = *this;
    for (Tally &tally : scaled.tallies)
        for (double &log : tally.logs)
            log += std::log(factor);
    return scaled;
}

double Survey::flat_share() const {
    double shares = 0, count = 0;
    for (const Tally &tally : tallies) {
        shares += tally.count * tally.share;
        count += tally.count;
    }
    return shares / count;
}

double Survey::ratio_to(const Survey &other) const {
    Survey matched = emptied();
    matched.add(other, 1);
    double coarse = 0, fine = 0, total = 0;
    for (int index = 0; index < max_bend_points; index++) {
        const Tally &own = tallies[index], &theirs = matched.tallies[index];
        const double weight = std::min(own.count, theirs.count);
        for (int band = 0; band < band_count; band++)
            (band / 4 + band % 4 < 2 ? coarse : fine) += weight * (own.logs[band] - theirs.logs[band]);
        total += weight;
    }
    const auto [low, high] = std::minmax({coarse / 3, fine / (band_count - 3)});
    return total > 0 ? std::exp(std::clamp(0.0, low, high) / total) : NAN;
}

} // namespace quell
