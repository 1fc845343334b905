// What sampled blocks say of the noise: its variance at each level and in each band, as far as their picture lets it
// show.
#pragma once

#include <optional>

#include "noise/selection.hpp"

namespace quell {

/// Fewer blocks show too little noise to measure.
constexpr size_t least_blocks = 4;

/// The flattest blocks among those of about one level.
struct Tally {
    double count = 0, level = 0;
    double share = 0; ///< Of all at that level. Noise is alike in all blocks, so a small share tells of picture.
    /// The logarithm of the variance in each band. In a mean of those, one frame with a flash counts for little.
    std::array<double, band_count> logs{};
};

/// Of a frame, of its change from another, or of many such.
struct Survey {
    double darkest = 0, brightest = 0, level = 0; ///< The least, the greatest and the mean of the blocks' levels.
    std::array<Tally, max_bend_points> tallies{}; ///< By rising level.

    /// Pictures add to the noise, so it is measured on the flattest blocks. Each half of the bands, like the squares of
    /// a chessboard, is measured on those that are flattest in the other half, and so the choice does not bias it.
    static std::optional<Survey> of(std::span<const BlockSample> samples, const std::vector<int> &usable);

    /// Adds another's tallies, as far as they lie within these levels.
    void add(const Survey &other, double weight);
    /// The same levels, with no tallies.
    [[nodiscard]] Survey emptied() const { return {darkest, brightest, level}; }
    /// The same with its variances multiplied by `factor`.
    [[nodiscard]] Survey times(double factor) const;
    /// The mean of the tallies' shares, by their counts.
    [[nodiscard]] double flat_share() const;
    /// This one's variance over the other's, at the levels that both have; NaN if there are none. Other noise differs
    /// in the three coarsest bands and in the others, but a picture or a blur mostly in one. So it is the ratio nearer
    /// to 1.
    [[nodiscard]] double ratio_to(const Survey &other) const;
};

} // namespace quell
