#include "noise/witnesses.hpp"

#include <algorithm>
#include <cmath>

namespace quell {
namespace {

bool is_silent(const BlockSample &sample) {
    return std::ranges::all_of(sample.amplitudes, [](float amplitude) { return amplitude == 0; });
}

} // namespace

std::vector<int> find_witnesses(std::span<const BlockSample> samples, int columns) {
    const int rows = columns ? static_cast<int>(samples.size()) / columns : 0;
    const auto is_bar = [&](int first, int step, int count) {
        for (int index = 0; index < count; index++)
            if (!is_silent(samples[first + index * step]))
                return false;
        return true;
    };
    // The first line inside a bar may still overlap it.
    const auto bar_width = [&](int first, int inwards, int lines, int step, int count) {
        int width = 0;
        while (width < lines && is_bar(first + width * inwards, step, count))
            width++;
        return width ? width + 1 : 0;
    };
    const int top = bar_width(0, columns, rows, 1, columns);
    const int bottom = rows - bar_width((rows - 1) * columns, -columns, rows, 1, columns);
    const int left = bar_width(0, 1, columns, columns, rows);
    const int right = columns - bar_width(columns - 1, -1, columns, columns, rows);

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
    return witnesses;
}

double silent_share(std::span<const BlockSample> samples, const std::vector<int> &witnesses) {
    const auto silent = std::ranges::count_if(witnesses, [&](int index) { return is_silent(samples[index]); });
    return witnesses.empty() ? 1 : static_cast<double>(silent) / static_cast<double>(witnesses.size());
}

} // namespace quell
