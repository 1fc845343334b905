#include "reference/noise.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

namespace reference {
namespace {

/// A variance for each 2x2 terms of an 8x8 spectrum, at 4 * vertical + horizontal frequency.
using BandVariances = std::array<double, 16>;

int frequency_of(int band) {
    return band / 4 + band % 4;
}

/// One block, or the flattest of those at about one level.
struct Patch {
    double level = 0;
    BandVariances bands{};
    double count = 0, share = 0;
};

/// The patches by their place among 12 levels from `low` to `high`.
struct Levels {
    double low, high;
    std::map<int, Patch> patches{};

    [[nodiscard]] int place_of(double level) const {
        const double part = (level - low) / (high - low);
        return static_cast<int>(std::copysign(11.5 * std::sqrt(std::abs(part)), part));
    }
};

Patch measure_block(const Plane &frame, const Plane *previous, int left, int top) {
    const auto basis = [](int frequency, int position) {
        return std::cos(std::numbers::pi * frequency * (position + 0.5) / 8) / (frequency ? 2 : std::sqrt(8));
    };
    Patch block;
    for (int term = 0; term < 64; term++) {
        double sum = 0;
        for (int index = 0; index < 64; index++) {
            const int x = left + index % 8, y = top + index / 8;
            const double own = frame.at(x, y), other = previous ? previous->at(x, y) : own;
            const double value = term == 0 ? (own + other) / 2 : previous ? (own - other) / std::sqrt(2) : own;
            sum += value * basis(term % 8, index % 8) * basis(term / 8, index / 8);
        }
        const int band = term / 16 * 4 + term % 8 / 2;
        if (term == 0)
            block.level = sum / 8;
        else
            block.bands[band] += sum * sum / (band ? 4 : 3);
    }
    return block;
}

Patch flattest_of(const std::vector<Patch> &blocks) {
    Patch flattest;
    for (const int half : {0, 1}) {
        std::vector<double> details(blocks.size());
        for (size_t index = 0; index < blocks.size(); index++)
            for (int band = 0; band < 16; band++)
                if (frequency_of(band) % 2 != half)
                    details[index] += blocks[index].bands[band] / (1 + frequency_of(band));
        std::vector<double> sorted = details;
        std::ranges::sort(sorted);
        const double detail = sorted[std::max(std::min<size_t>(blocks.size(), 2), blocks.size() / 10) - 1];
        const auto count_to = [&](double most) {
            return static_cast<double>(std::ranges::upper_bound(sorted, most) - sorted.begin());
        };
        const double share = count_to(2 * detail) / static_cast<double>(blocks.size() + 2);
        const double limit = detail * std::pow(2, std::min(2 * share, 1.0)), count = count_to(limit);
        for (size_t index = 0; index < blocks.size(); index++) {
            const double weight = details[index] <= limit ? 1 / count : 0;
            flattest.level += weight * blocks[index].level / 2;
            for (int band = 0; band < 16; band++)
                flattest.bands[band] += frequency_of(band) % 2 == half ? weight * blocks[index].bands[band] : 0;
        }
        flattest.count += count / 2;
        flattest.share += share / 2;
    }
    return flattest;
}

Levels survey(const Plane &frame, const Plane *previous) {
    std::vector<Patch> blocks;
    for (int top = 8; top + 16 <= frame.height; top += 8)
        for (int left = 8; left + 16 <= frame.width; left += 8)
            blocks.push_back(measure_block(frame, previous, left, top));
    const auto [darkest, brightest] = std::ranges::minmax(blocks, {}, &Patch::level);
    Levels levels = {darkest.level, brightest.level};
    std::map<int, std::vector<Patch>> sorted;
    for (const Patch &block : blocks)
        sorted[levels.place_of(block.level)].push_back(block);
    for (const auto &[place, alike] : sorted)
        levels.patches[place] = flattest_of(alike);
    return levels;
}

/// The geometric mean of weighted surveys on the levels of `like`, with its bias for few blocks taken out.
Levels pool(const std::vector<std::pair<Levels, double>> &surveys, const Levels &like) {
    const auto bias = [](double count) { return 1 / (4 * std::max(count, 1.0)); };
    Levels pooled = {like.low, like.high};
    for (const auto &[levels, weight] : surveys) {
        for (const auto &[own_place, patch] : levels.patches) {
            const int place = like.place_of(patch.level);
            if (place < 0 || place > 11)
                continue;
            Patch &sums = pooled.patches[place];
            sums.count += weight * patch.count;
            sums.level += weight * patch.count * patch.level;
            sums.share += weight * patch.count * patch.share;
            for (int band = 0; band < 16; band++)
                sums.bands[band] += weight * patch.count * (std::log(patch.bands[band]) + bias(patch.count));
        }
    }
    for (auto &[place, sums] : pooled.patches) {
        sums.level /= sums.count;
        sums.share /= sums.count;
        for (double &band : sums.bands)
            band = std::exp(band / sums.count - bias(sums.count));
    }
    return pooled;
}

/// Over the bands whose frequency is from `first` to `last`.
template <typename Value>
double band_mean(int first, int last, const Value &value) {
    double sum = 0, count = 0;
    for (int band = 0; band < 16; band++) {
        if (frequency_of(band) >= first && frequency_of(band) <= last) {
            sum += value(band);
            count++;
        }
    }
    return sum / count;
}

double agreement(const Levels &latest, const Levels &other) {
    double coarse = 0, fine = 0, total = 0;
    for (const auto &[place, patch] : pool({{other, 1}}, latest).patches) {
        if (!latest.patches.contains(place))
            continue;
        const Patch &own = latest.patches.at(place);
        const auto apart = [&, &theirs = patch](int band) { return std::log(own.bands[band] / theirs.bands[band]); };
        const double weight = std::min(own.count, patch.count);
        coarse += weight * band_mean(0, 1, apart);
        fine += weight * band_mean(2, 6, apart);
        total += weight;
    }
    const double nearer = coarse * fine > 0 ? std::min(std::abs(coarse), std::abs(fine)) / total : 0;
    return 1 - std::pow(nearer / std::log(1.5), 2);
}

BandVariances spectrum_of(const Levels &levels, bool may_be_blotchy) {
    BandVariances sums{};
    double blocks = 0;
    for (const auto &[place, patch] : levels.patches) {
        const auto variance = [&bands = patch.bands](int band) { return bands[band]; };
        const double fine = band_mean(2, 6, variance), coarse = band_mean(0, 1, variance);
        for (int band = 0; band < 16; band++)
            sums[band] += patch.count * patch.bands[band] * fine / std::pow(fine + coarse, 2);
        blocks += patch.count;
    }
    const double blotches = may_be_blotchy ? std::min(sums[5] / sums[15] / 2, 8.0) : 0;
    const double across = std::max(std::clamp(sums[2] / sums[3], 1.0, 2.0), blotches);
    const double down = std::max(std::clamp(sums[8] / sums[12], 1.0, 2.0), blotches);
    sums[1] = std::min(sums[1], across * std::max(sums[2], sums[5]));
    sums[4] = std::min(sums[4], down * std::max(sums[8], sums[5]));
    sums[0] = std::min(sums[0], std::sqrt(std::max(across, down)) * std::max(sums[1], sums[4]));
    for (double &sum : sums)
        sum = std::pow(sum, blocks / (blocks + 4));
    const double mean = std::reduce(sums.begin(), sums.end()) / 16;
    for (double &sum : sums)
        sum /= mean;
    return sums;
}

NoiseLine fit_line(const Levels &levels, const BandVariances &spectrum, bool of_changes) {
    struct Point {
        double level, variance, doubt, count;
    };
    std::vector<Point> points;
    for (const auto &[place, patch] : levels.patches) {
        const auto white = [&, &bands = patch.bands](int band) { return bands[band] / spectrum[band]; };
        const double fine = band_mean(2, 6, white), leak = 0.3 * std::max(band_mean(0, 1, white) - fine, 0.0);
        const double variance = std::clamp(band_mean(4, 6, white), fine - leak, fine);
        const double crowding = std::max(0.5 / patch.share - 1, 0.0);
        const double doubt = std::min(leak, std::abs(variance - band_mean(5, 6, white))) +
                             std::min(leak, 0.3 * variance) + (of_changes ? 0.15 : 1) * variance * crowding;
        points.push_back({patch.level, variance / (1 + 0.2 * std::min(crowding, 1.0)), doubt, patch.count});
    }
    const double least = 0.7 * std::ranges::min(points, {}, &Point::variance).variance;
    NoiseLine line{};
    for (int round = 0; round < 5; round++) {
        double sum = 0, x = 0, y = 0, xx = 0, xy = 0;
        for (const auto &[level, variance, doubt, count] : points) {
            const double expected = round ? std::max(line.gain * level + line.intercept, least) : variance;
            const double weight =
                1 / (expected * expected * (0.04 / count + 0.022 * 0.022) + std::pow((round > 2 ? 0.3 : 1) * doubt, 2) +
                     std::pow(std::max(variance - expected, 0.0) / 2, 2));
            sum += weight;
            x += weight * level;
            y += weight * variance;
            xx += weight * level * level;
            xy += weight * level * variance;
        }
        line.gain = (sum * xy - x * y) / (sum * xx - x * x);
        line.intercept = (y - line.gain * x) / sum;
    }
    return line;
}

} // namespace

NoiseLine estimate_noise(const std::vector<Plane> &frames) {
    const bool has_change = frames.size() > 1;
    const Levels latest = survey(frames.back(), has_change ? &frames.end()[-2] : nullptr);
    std::vector<std::pair<Levels, double>> surveys = {{latest, 1}};
    for (int frame = static_cast<int>(frames.size()) - 2; frame > 0 && surveys.size() < 16; frame--) {
        const Levels earlier = survey(frames[frame], &frames[frame - 1]);
        surveys.emplace_back(earlier, agreement(latest, earlier));
    }
    std::erase_if(surveys, [](const auto &each) { return each.second <= 0; });
    const Levels pooled = pool(surveys, latest);
    return fit_line(pooled, spectrum_of(pooled, has_change), has_change);
}

} // namespace reference
