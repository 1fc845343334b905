#include "noise/selection.hpp"

#include <algorithm>
#include <cmath>

namespace quell {
namespace {

/// Up to this share, exactly flat blocks are a logo or a caption, and say nothing of the rest.
constexpr double logo_share = 0.2;
/// A bar with noise of its own has at most this share of the picture's typical amplitude.
constexpr float bar_amplitude = 0.35F;
/// The share of repeated samples in sharp blocks is under 0.3 in footage, and about 0.6 in screens and renders.
constexpr double drawn_repeats = 0.4;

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

/// The rows and columns of blocks that lie inside any bars: left, top, and the ends after right and bottom.
std::array<int, 4> find_picture(const SampledPlane &plane) {
    const auto [samples, columns] = plane;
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

bool borders_on_flat(const SampledPlane &plane, int index) {
    const auto flat_at = [&](int other) {
        return other >= 0 && other < std::ssize(plane.samples) && is_flat(plane.samples[other]);
    };
    const int column = index % plane.columns;
    return (column > 0 && flat_at(index - 1)) || (column + 1 < plane.columns && flat_at(index + 1)) ||
           flat_at(index - plane.columns) || flat_at(index + plane.columns);
}

} // namespace

std::vector<int> select_blocks(const SampledPlane &plane) {
    if (plane.samples.empty())
        return {};
    float highest = -INFINITY;
    float darkest = INFINITY;
    for (const BlockSample &sample : plane.samples) {
        highest = std::max(highest, sample.peak);
        darkest = std::min(darkest, sample.level);
    }
    std::vector<int> usable;
    size_t clipped_detail = 0, faint_strokes = 0;
    const auto [left, top, right, bottom] = find_picture(plane);
    for (int row = top; row < bottom; row++) {
        for (int index = row * plane.columns + left; index < row * plane.columns + right; index++) {
            const BlockSample &sample = plane.samples[index];
            const bool at_top = sample.peak == highest && sample.peak_count > 4;
            const bool clipped = at_top || (sample.level == darkest && is_flat(sample));
            clipped_detail += at_top && !is_flat(sample);
            faint_strokes += !clipped && sample.peak == highest && has_runs(sample);
            if (!clipped && std::isfinite(sample.amplitudes[0] + sample.level + sample.brightness))
                usable.push_back(index);
        }
    }
    // Where nearly all detail touches the top level, it is a drawing, and the other blocks are its fringes. Sparse
    // photons touch it too, but hardly ever with several samples of one block.
    const size_t strokes = faint_strokes < 8 * clipped_detail ? faint_strokes : 0;
    if (clipped_detail + strokes > 4 * (usable.size() - strokes))
        usable.clear();
    drop_overlays(plane, usable);
    return usable;
}

bool drop_overlays(const SampledPlane &plane, std::vector<int> &usable) {
    const auto count = static_cast<double>(usable.size());
    std::vector<int> kept = usable;
    std::erase_if(kept, [&](int index) { return is_flat(plane.samples[index]); });
    const auto varied = static_cast<double>(kept.size());
    if (count - varied >= logo_share * count) {
        // Noise fills one region. A render's detail is scattered among its flat areas, or has runs of one value.
        std::erase_if(kept, [&](int index) { return has_runs(plane.samples[index]) || borders_on_flat(plane, index); });
        if (static_cast<double>(kept.size()) <= std::max(0.5 * varied, 0.1 * count))
            return false;
    }
    usable = std::move(kept);
    return true;
}

std::optional<double> find_drawn_detail(std::span<const BlockSample> samples) {
    double sum = 0, repeats = 0, squares = 0;
    size_t noisy = 0;
    for (const BlockSample &sample : samples) {
        // The highest frequencies down, across, and both.
        const double sharpness = (0.0 + sample.amplitudes[3] + sample.amplitudes[12] + sample.amplitudes[15]) / 3;
        sum += sharpness;
        repeats += sharpness * sample.repeat_share;
        squares += sharpness * sharpness;
        noisy += sample.repeat_share < drawn_repeats / 2;
    }
    if (repeats >= drawn_repeats * sum && 4 * noisy <= samples.size())
        return sum > 0 ? squares / sum : 0;
    return std::nullopt;
}

} // namespace quell
