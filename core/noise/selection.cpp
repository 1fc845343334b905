#include "noise/selection.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace quell {
namespace {

/// Up to this share, exactly flat blocks are a logo or a caption, and say nothing of the rest.
constexpr double logo_share = 0.2;
/// A bar with noise of its own has at most this share of the picture's typical amplitude.
constexpr float bar_amplitude = 0.35F;
/// The share of repeated samples in sharp blocks is under 0.3 in footage, and about 0.6 in screens and renders.
constexpr double drawn_repeats = 0.4;
/// As a share of white. Runs of one value beside fainter detail may be the work of rounding.
constexpr double least_drawn_detail = 0.01;
/// A block is clipped if more of its samples than this have the plane's highest value.
constexpr float clipped_samples = 4;

bool is_flat(const BlockSample &sample) {
    return std::ranges::all_of(sample.amplitudes, [](float amplitude) { return amplitude == 0; });
}

/// The mean of the bands in the middle of the spectrum.
float amplitude_of(const BlockSample &sample) {
    float mean = 0;
    for (const int band : {2, 5, 6, 8, 9, 10})
        mean += sample.amplitudes[band] / 6;
    return mean;
}

/// Noise that is worth removing seldom gives two neighbours the same value.
bool has_runs(const BlockSample &sample) {
    return sample.repeat_share >= 0.5F;
}

/// The rows or the columns of the sampled blocks.
struct Lines {
    std::span<const BlockSample> samples;
    int count, length;
    int line_step, step;

    [[nodiscard]] const BlockSample &at(int line, int index) const { return samples[line * line_step + index * step]; }

    /// Whether both ends and a quarter of the line are flat at one level. Subtitles may fill the rest.
    [[nodiscard]] bool is_bar(int line, float level, float tolerance) const {
        const auto is_quiet = [&](int index) {
            const BlockSample &sample = at(line, index);
            return amplitude_of(sample) <= tolerance && std::abs(sample.level - level) <= tolerance;
        };
        if (!is_quiet(0) || !is_quiet(length - 1))
            return false;
        int flat = 0;
        for (int index = 0; index < length; index++)
            flat += is_quiet(index);
        return 4 * flat >= length;
    }

    /// The first line inside the bars, and the one after the last.
    [[nodiscard]] std::pair<int, int> inside_bars(float typical_amplitude) const {
        const float first_level = at(0, 0).level;
        const float last_level = at(count - 1, 0).level;
        // A quiet strip along one edge alone may be a clean sky.
        float tolerance = bar_amplitude * typical_amplitude;
        if (!is_bar(0, first_level, tolerance) || !is_bar(count - 1, first_level, tolerance))
            tolerance = 0;
        int first = 0;
        int end = count;
        while (first < end && is_bar(first, first_level, tolerance))
            first++;
        while (end > first && is_bar(end - 1, last_level, tolerance))
            end--;
        // The next line may still overlap the bar.
        return {first + (first > 0), end - (end < count)};
    }
};

/// The median along the diagonal of the middle half.
float typical_amplitude(const Lines &rows) {
    std::array<float, 15> amplitudes{};
    for (int index = 0; index < 15; index++) {
        const float amplitude = amplitude_of(rows.at(rows.count * (8 + index) / 30, rows.length * (8 + index) / 30));
        amplitudes[index] = std::isfinite(amplitude) ? amplitude : 0;
    }
    std::ranges::sort(amplitudes);
    return amplitudes[7];
}

bool borders_on_flat(const SampledPlane &plane, int index) {
    const auto flat_at = [&](int other) {
        return other >= 0 && other < std::ssize(plane.samples) && is_flat(plane.samples[other]);
    };
    const int column = index % plane.columns;
    return (column > 0 && flat_at(index - 1)) || (column + 1 < plane.columns && flat_at(index + 1)) ||
           flat_at(index - plane.columns) || flat_at(index + plane.columns);
}

} // namespace

Region find_picture(const SampledPlane &plane) {
    const auto [samples, columns] = plane;
    if (samples.empty())
        return {};
    const Lines rows = {samples, static_cast<int>(samples.size()) / columns, columns, columns, 1};
    // Bars of one pair would make the ends of the other pair's lines flat. So side bars are sought in the middle rows.
    const auto middle = [](const Lines &lines) {
        const int skipped = lines.length / 4;
        return Lines{lines.samples.subspan(static_cast<size_t>(skipped) * lines.step), lines.count,
                     lines.length - 2 * skipped, lines.line_step, lines.step};
    };
    const Lines across = {samples, columns, rows.count, 1, columns};
    float typical = typical_amplitude(rows);
    // Quiet on all four sides, it is the background of a subject, and the best evidence there is.
    const auto opens_quietly = [&](const Lines &lines) {
        return lines.is_bar(0, plane.samples[0].level, bar_amplitude * typical);
    };
    if (opens_quietly(middle(rows)) && opens_quietly(middle(across)))
        typical = 0;
    const auto [left, right] = middle(across).inside_bars(typical);
    if (left >= right)
        return {};
    const auto [top, bottom] = Lines{samples.subspan(left), rows.count, right - left, columns, 1}.inside_bars(typical);
    return {left, top, right, bottom};
}

std::vector<int> select_blocks(const SampledPlane &plane, Region picture) {
    float highest = -INFINITY;
    float darkest = INFINITY;
    for (const BlockSample &sample : plane.samples) {
        highest = std::max(highest, sample.peak);
        darkest = std::min(darkest, sample.level);
    }
    std::vector<int> usable, at_top;
    size_t flat = 0;
    for (int row = picture.top; row < picture.bottom; row++) {
        for (int index = row * plane.columns + picture.left; index < row * plane.columns + picture.right; index++) {
            const BlockSample &sample = plane.samples[index];
            if (is_flat(sample))
                flat += sample.level != darkest && sample.peak != highest;
            else if (std::isfinite(std::reduce(sample.amplitudes.begin(), sample.amplitudes.end(), sample.brightness)))
                (sample.peak == highest && sample.peak_count > clipped_samples ? at_top : usable).push_back(index);
        }
    }
    if (usable.size() < at_top.size() / 10) // The noise itself reaches the top, as in frames of one bit.
        usable.insert(usable.end(), at_top.begin(), at_top.end());
    const size_t varied = usable.size();
    if (static_cast<double>(flat) < logo_share * static_cast<double>(flat + varied))
        return usable;
    // Noise fills one region. The detail of a render, or what an encoder has not copied, is scattered among flat areas.
    std::erase_if(usable, [&](int index) { return has_runs(plane.samples[index]) || borders_on_flat(plane, index); });
    return 2 * usable.size() > varied && 10 * usable.size() > flat + varied ? usable : std::vector<int>{};
}

bool is_drawing(std::span<const BlockSample> samples, double white, bool may_be_photons) {
    double sum = 0, squares = 0, coarse = 0, repeats = 0, lit_repeats = 0;
    size_t noisy = 0;
    for (const BlockSample &sample : samples) {
        // The highest frequencies down, across, and both.
        const double sharpness = (0.0 + sample.amplitudes[3] + sample.amplitudes[12] + sample.amplitudes[15]) / 3;
        sum += sharpness;
        squares += sharpness * sharpness;
        coarse += double{sample.amplitudes[0]} * sample.amplitudes[0];
        repeats += sharpness * sample.repeat_share;
        lit_repeats += sharpness * sample.lit_repeat_share;
        noisy += sample.repeat_share < drawn_repeats / 2;
    }
    // Sparse photons lie amid runs of black too. But unlike strokes, they are white noise or differ in height.
    const bool has_strokes = coarse > 2 * squares && lit_repeats >= drawn_repeats / 2 * sum;
    return repeats >= drawn_repeats * sum && 4 * noisy <= samples.size() &&
           squares > least_drawn_detail * white * sum && (has_strokes || !may_be_photons);
}

} // namespace quell
