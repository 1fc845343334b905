#include "noise/witnesses.hpp"

#include <algorithm>
#include <cmath>

namespace quell {
namespace {

/// Up to this share, exactly flat blocks are a logo or a caption, and say nothing of the rest.
constexpr double overlay_share = 0.2;
/// A bar that has been through an encoder has at most this share of the picture's typical amplitude.
constexpr float bar_amplitude = 0.2F;
/// One in the middle of the spectrum.
constexpr int typical_band = 5;

bool is_silent(const BlockSample &sample) {
    return std::ranges::all_of(sample.amplitudes, [](float amplitude) { return amplitude == 0; });
}

/// The rows or the columns of a survey.
struct Lines {
    std::span<const BlockSample> samples;
    int count, length;
    int line_step, step;

    [[nodiscard]] const BlockSample &at(int line, int index) const { return samples[line * line_step + index * step]; }

    /// Whether both ends and a quarter of the line are flat at one level. Subtitles may fill the rest.
    [[nodiscard]] bool is_bar(int line, float level, float tolerance) const {
        const auto is_flat = [&](int index) {
            const BlockSample &sample = at(line, index);
            return sample.amplitudes[typical_band] <= tolerance && std::abs(sample.level - level) <= tolerance;
        };
        if (!is_flat(0) || !is_flat(length - 1))
            return false;
        int flat = 0;
        for (int index = 0; index < length; index++)
            flat += is_flat(index);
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

/// The median along the diagonal of the survey's middle half.
float typical_amplitude(const Lines &rows) {
    std::array<float, 15> amplitudes{};
    for (int index = 0; index < 15; index++) {
        const float amplitude =
            rows.at(rows.count * (8 + index) / 30, rows.length * (8 + index) / 30).amplitudes[typical_band];
        amplitudes[index] = std::isfinite(amplitude) ? amplitude : 0;
    }
    std::ranges::sort(amplitudes);
    return amplitudes[7];
}

} // namespace

std::vector<int> find_witnesses(std::span<const BlockSample> samples, int columns) {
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
        return lines.is_bar(0, samples[0].level, bar_amplitude * typical);
    };
    if (opens_quietly(middle(rows)) && opens_quietly(middle(across)))
        typical = 0;
    const auto [left, right] = middle(across).inside_bars(typical);
    if (left >= right)
        return {};
    const auto [top, bottom] = Lines{samples.subspan(left), rows.count, right - left, columns, 1}.inside_bars(typical);

    float brightest = -INFINITY;
    float darkest = INFINITY;
    for (const BlockSample &sample : samples) {
        brightest = std::max(brightest, sample.brightest);
        darkest = std::min(darkest, sample.level);
    }
    std::vector<int> witnesses;
    size_t inked = 0;
    for (int row = top; row < bottom; row++) {
        for (int index = row * columns + left; index < row * columns + right; index++) {
            const BlockSample &sample = samples[index];
            const bool at_top = sample.brightest == brightest && sample.brightest_count > 4;
            const bool clipped = at_top || (sample.level == darkest && is_silent(sample));
            inked += at_top && !is_silent(sample);
            if (!clipped && std::isfinite(sample.amplitudes[0] + sample.level))
                witnesses.push_back(index);
        }
    }
    // Where nearly all detail touches the top level, it is a drawing, and the other blocks are its fringes.
    if (inked > 4 * witnesses.size())
        witnesses.clear();
    drop_overlays(samples, witnesses);
    return witnesses;
}

bool drop_overlays(std::span<const BlockSample> samples, std::vector<int> &witnesses) {
    const auto silent = [&](int index) { return is_silent(samples[index]); };
    if (static_cast<double>(std::ranges::count_if(witnesses, silent)) >=
        overlay_share * static_cast<double>(witnesses.size()))
        return false;
    std::erase_if(witnesses, silent);
    return true;
}

} // namespace quell
