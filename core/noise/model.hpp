// What the estimator tells the denoiser's stages.
#pragma once

#include <array>
#include <functional>

#include "noise/curve.hpp"
#include "quell/quell.h"

namespace quell {

constexpr int band_count = 16;
/// One value for each 2x2 terms of an 8x8 spectrum, at 4 * vertical + horizontal frequency.
using Bands = std::array<float, band_count>;

/// The most points that a model's bend has.
constexpr int max_bend_points = 12;

/// The noise of one plane, in own units: variance = max(gain * level + intercept, least) * bend(level).
/// For a plane of colour differences, the level is that of the picture's brightness.
struct NoiseModel {
    double gain = 0, intercept = 0, least = 0;
    Curve bend{};             ///< What gamma, clipping and tone curves make of a camera's straight line.
    double level = 0;         ///< A typical level of the picture.
    Bands spectrum = white(); ///< The variance in each band, relative to their mean.
    double gain_error = 0;    ///< Its standard error, which is large where all of the picture has one level.
    double black = 0;         ///< The level of no light, if the user knows it.

    static constexpr Bands white() {
        Bands bands{};
        bands.fill(1);
        return bands;
    }

    [[nodiscard]] double line_at(double at) const { return std::max(gain * at + intercept, least); }
    [[nodiscard]] double variance_at(double at) const { return line_at(at) * bend.at(at); }
    [[nodiscard]] double variance() const { return variance_at(level); }
    /// The same model with its variance multiplied by `factor`.
    [[nodiscard]] NoiseModel times(double factor) const;
    /// The share of the variance that passes a filter, given what shares_passed() says of that.
    [[nodiscard]] double share_of(const Bands &passed) const;
    /// 1 / the relative deviation of each term of a spectrum, at 8 * horizontal + vertical frequency.
    [[nodiscard]] std::array<float, 64> whitening() const;
};

/// For a filter with this response to the angular frequencies across and down: the share of the variance of white noise
/// that passes it through each band.
Bands shares_passed(const std::function<double(double, double)> &response);

/// The response along one axis of a binomial blur with `order` + 1 taps, made before each of several halvings.
double binomial_response(double frequency, int order, int halvings);

struct PlaneNoise {
    NoiseModel model{};
    double persistence = 1;            ///< Frames that share the same noise, as those of a running mean do.
    bool is_still = false;             ///< No neighbour shows the same picture with other noise.
    bool is_steady = false;            ///< It is grey, and little has moved since the frame before.
    double darkest = 0, brightest = 0; ///< Of the levels, but for a fiftieth at each end.

    /// Whether the neighbours have so much of the frame's noise that they would only hide it.
    [[nodiscard]] bool shares_noise() const { return persistence > 3; }
};

using FrameNoise = std::array<PlaneNoise, QUELL_MAX_PLANES>;

/// Replaces what was measured with what the user knows. The camera's figures apply only to planes that count light.
NoiseModel with_known_values(const NoiseModel &measured, const quell_denoise_params &known, bool counts_light);

} // namespace quell
