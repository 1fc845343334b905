#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

namespace quell {

constexpr size_t few_values = 40;

/// The value that sorting would put at index `rank`. It may reorder them, and none may be NaN.
inline float ranked(std::span<float> values, size_t rank) {
    if (values.size() > few_values) {
        std::ranges::nth_element(values, values.begin() + static_cast<ptrdiff_t>(rank));
        return values[rank];
    }
    // Comparing all pairs in vectors takes less time than the mispredicted branches of a selection.
    std::array<float, few_values> own{};
    std::array<int, few_values> smaller{};
    std::ranges::copy(values, own.begin());
    for (const float value : values)
        for (size_t index = 0; index < few_values; index++)
            smaller[index] += value < own[index] ? 1 : 0;
    float found = -INFINITY;
    for (size_t index = 0; index < values.size(); index++)
        found = std::max(found, std::array{own[index], -INFINITY}[smaller[index] > static_cast<int>(rank)]);
    return found;
}

} // namespace quell
