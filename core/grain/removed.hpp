// What the denoiser removed from one frame or from several, as sums in the code values of 8 bits.
#pragma once

#include <array>
#include <vector>

namespace quell::grain {

constexpr int shifts_across = 16, shifts_up = 4;
constexpr int level_ranges = shifts_across * shifts_up;
constexpr int thumbnail_side = 16;

/// Noise under half a code value of 8 bits rounds away more often than not.
constexpr double faintest_deviation = 0.5;

/// The sums that grain/removed.cl describes, in its order.
struct PlaneSums {
    using Sums = std::array<double, level_ranges>;
    Sums count{}, level{}, energy{}, luma_energy{}, flat{}; ///< For each range of levels.
    Sums own{}, with_luma{};                                ///< For each shift.

    [[nodiscard]] double samples() const;
    [[nodiscard]] double variance() const;
    /// Of the luma's noise, at this plane's resolution.
    [[nodiscard]] double luma_variance() const;
    /// Of two samples that lie so far apart.
    [[nodiscard]] double covariance(int right, int down) const;
    /// Of the luma's noise at a sample with this plane's at an offset, which must not lead downwards.
    [[nodiscard]] double luma_covariance(int right, int down) const;
};

/// What frames must have in common for their grain to be the same.
struct Shape {
    int width, height, depth;
    int planes; ///< 1 or 3.
    int log2_subsampling_x, log2_subsampling_y;

    bool operator==(const Shape &) const = default;
};

struct Removed {
    Shape shape{};
    int frames = 0;
    std::array<PlaneSums, 3> planes{};

    void add(const Removed &more);
    /// Whether there is too little to be grain.
    [[nodiscard]] bool is_faint() const;
    /// Whether the frames came out as they went in.
    [[nodiscard]] bool is_nothing() const;
    /// How far the strength or the coarseness of the noise in `later` is from this. 1 is where it begins to show.
    [[nodiscard]] double distance_to(const Removed &later) const;
};

using Thumbnail = std::array<float, static_cast<size_t>(thumbnail_side) * thumbnail_side>;

} // namespace quell::grain
