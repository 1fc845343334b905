#include "noise/model.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace quell {

NoiseModel NoiseModel::times(double factor) const {
    NoiseModel scaled = *this;
    scaled.gain *= factor;
    scaled.gain_error *= factor;
    scaled.intercept *= factor;
    scaled.least *= factor;
    return scaled;
}

double NoiseModel::share_of(const Bands &passed) const {
    return std::inner_product(passed.begin(), passed.end(), spectrum.begin(), 0.0);
}

Bands shares_passed(const std::function<double(double, double)> &response) {
    constexpr int steps = 32;
    Bands shares{};
    for (int down = 0; down < steps; down++) {
        for (int across = 0; across < steps; across++) {
            const double gain =
                response(std::numbers::pi * (across + 0.5) / steps, std::numbers::pi * (down + 0.5) / steps);
            shares[4 * (4 * down / steps) + 4 * across / steps] += static_cast<float>(gain * gain / steps / steps);
        }
    }
    return shares;
}

double binomial_response(double frequency, int order, int halvings) {
    double response = 1;
    for (int halving = 0; halving < halvings; halving++)
        response *= std::cos(std::ldexp(frequency, halving - 1));
    return std::pow(response, order);
}

std::array<float, 64> NoiseModel::whitening() const {
    // A band's centre lies between its terms, so each term takes a quarter from the next band on its side.
    const auto beside = [](int frequency) { return std::clamp(frequency / 2 + (frequency % 2 ? 1 : -1), 0, 3); };
    std::array<float, 64> factors{};
    for (int across = 0; across < 8; across++) {
        for (int down = 0; down < 8; down++) {
            const auto along_row = [&](int row) {
                return 0.75F * spectrum[4 * row + across / 2] + 0.25F * spectrum[4 * row + beside(across)];
            };
            factors[8 * across + down] = 1 / std::sqrt(0.75F * along_row(down / 2) + 0.25F * along_row(beside(down)));
        }
    }
    return factors;
}

NoiseModel with_known_values(const NoiseModel &measured, const quell_denoise_params &known, bool counts_light) {
    NoiseModel model = measured;
    const bool has_gain = !std::isnan(known.gain);
    const bool has_offset = !std::isnan(known.offset);
    const bool has_readnoise = !std::isnan(known.readnoise);
    if (!std::isnan(known.sigma)) {
        model.gain = model.gain_error = 0;
        model.bend = {};
        model.intercept = model.least = known.sigma * known.sigma;
    } else if (counts_light && (has_gain || has_offset || has_readnoise)) {
        // What is not given is chosen so that the line still passes through the measured variance at the typical level.
        model.bend = {};
        const double dark = has_readnoise ? known.readnoise * known.readnoise : 0;
        model.gain_error = has_gain ? 0 : measured.gain_error;
        model.black = has_offset ? known.offset : 0;
        if (has_gain)
            model.gain = known.gain;
        else if (has_offset && has_readnoise && measured.level > known.offset)
            model.gain = std::max(measured.variance() - dark, 0.0) / (measured.level - known.offset);
        model.intercept = measured.variance() - model.gain * measured.level;
        if (has_offset) {
            const double given = dark - model.gain * known.offset;
            model.intercept = has_readnoise ? given : std::max(model.intercept, given);
        }
        // Below the black level there is read noise alone. Without any, allow for a photon in every few blocks.
        const double black = has_offset      ? model.gain * known.offset + model.intercept
                             : has_readnoise ? dark
                                             : measured.least;
        model.least = std::max(black, model.gain * model.gain / 256);
    }
    return model;
}

} // namespace quell
