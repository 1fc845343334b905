#pragma once

#include <array>

#include "quell/quell.h"

namespace quell {

constexpr int band_count = 16;
/// One value for each 2x2 terms of an 8x8 spectrum, at 4 * vertical + horizontal frequency.
using Bands = std::array<float, band_count>;

/// The noise of one plane, in own units.
struct NoiseModel {
    double gain = 0, intercept = 0; ///< variance = gain * level + intercept
    double least = 0;               ///< The variance where the line is lower.
    double level = 0;               ///< A typical level of the picture.
    Bands colour = white();         ///< The variance in each band, relative to their mean.

    static constexpr Bands white() {
        Bands bands{};
        bands.fill(1);
        return bands;
    }

    [[nodiscard]] double variance_at(double at) const;
    [[nodiscard]] double variance() const { return variance_at(level); }
    /// Whether filtering with the one is as good as with the other.
    [[nodiscard]] bool is_close_to(const NoiseModel &other) const;
    /// 1 / the relative deviation of each term of a spectrum, at 8 * horizontal + vertical frequency.
    [[nodiscard]] std::array<float, 64> whitening() const;
};

/// Replaces what was measured with what the user knows. The camera's figures apply only to planes that count light.
NoiseModel with_known_values(NoiseModel measured, const quell_denoise_params &known, bool counts_light);

} // namespace quell
