#include "grain/model.hpp"

#include <algorithm>
#include <cmath>

#include "grain/scaling.hpp"

namespace quell::grain {
namespace {

// AV1's limits.
constexpr std::array<size_t, 3> most_points = {14, 10, 10};
constexpr int least_coeff_shift = 6, most_coeff_shift = 9, largest_coeff = 127;
constexpr int most_grain_scale_shift = 3;
constexpr int least_scaling_shift = 8, most_scaling_shift = 11, largest_scaling = 255;
/// Of its white noise, in the code values of 8 bits.
constexpr double white_deviation = 32;
/// Templates are clipped at 128. Three deviations lose a quarter of a percent.
constexpr double largest_template_deviation = 128.0 / 3;
constexpr double largest_luma_weight = static_cast<double>(largest_coeff) / (1 << least_coeff_shift);

/// How near a template's correlations must come to the noise's.
/// The seams between a decoder's blocks take up to 0.04 more.
constexpr double near_correlation = 0.04;
constexpr double luma_step = 1.2;

/// One plane's fit. Very smooth noise needs weights and a gain that AV1 cannot hold, so it is fitted as if it had a
/// share of white noise too: the least that makes it fit.
struct PlaneFit {
    std::vector<CurvePoint> curve;
    double strongest = 0; ///< Of the curve's deviations.
    double whiteness = 0;
    double variance = 0; ///< That the weights were fitted for.
    int luma_steps = 8;  ///< How often follow_luma() may raise the luma's weight.
    Weights weights{};
    Matrix compensation{};
    double gain = 1; ///< The deviation of its templates.

    void whiten() { whiteness = std::max(2 * whiteness, 1.0 / 1024); }

    void lower_gain() {
        if (luma_steps > 0 && weights.back() != 0)
            luma_steps /= 2;
        else
            whiten();
    }
};

double largest_weight(const Weights &weights) {
    return std::abs(*std::max_element(weights.begin(), weights.end(),
                                      [](double a, double b) { return std::abs(a) < std::abs(b); }));
}

bool fits_shift(const Weights &weights, int shift) {
    return std::ldexp(largest_weight(weights), shift) <= largest_coeff;
}

void scale_luma_weight(Weights &weights, double factor) {
    weights.back() = std::clamp(weights.back() * factor, -largest_luma_weight, largest_luma_weight);
}

/// `luma_gain` is the deviation of the luma's templates at the plane's resolution.
void fit_weights(PlaneFit &fit, const PlaneSums &plane, int depth, double luma_share = 0, double luma_gain = 1) {
    // The white part that a decoder's rounding adds must not be in the templates as well.
    const double variance = std::min(std::pow(unrounded_deviation(plane.variance(), depth), 2), plane.variance());
    for (;; fit.whiten()) {
        fit.variance = variance + fit.whiteness * plane.variance();
        const auto prediction = predict(plane, fit.variance, luma_share);
        if (!prediction)
            continue;
        fit.weights = prediction->weights;
        fit.compensation = prediction->compensation;
        // From the noise's units to the templates'.
        scale_luma_weight(fit.weights, std::sqrt(plane.luma_variance()) / luma_gain / prediction->error);
        if (fits_shift(fit.weights, least_coeff_shift))
            return;
    }
}

bool has_texture(const Templates &templates, const PlaneFit &fit, const PlaneSums &plane) {
    return std::abs(templates.correlations().across - plane.covariance(1, 0) / fit.variance) < near_correlation &&
           std::abs(templates.correlations().down - plane.covariance(0, 1) / fit.variance) < near_correlation;
}

/// The recursion smears the luma's share down and to the right, so coarse colour follows the luma less than the noise
/// did. A larger weight makes up for that.
void follow_luma(PlaneFit &fit, const PlaneSums &plane, const Templates &luma, const Shape &shape) {
    const double wanted = std::abs(plane.luma_covariance(0, 0)) / std::sqrt(plane.variance() * plane.luma_variance());
    Weights trial = fit.weights;
    for (int step = 0; step <= fit.luma_steps; step++, scale_luma_weight(trial, luma_step)) {
        const Templates templates(trial, luma, shape);
        if (!has_texture(templates, fit, plane))
            return;
        fit.weights = trial;
        if (std::abs(templates.correlations().luma) > wanted - near_correlation)
            return;
    }
}

/// With one weight for the luma, AV1 cannot always give colour both its texture and its likeness to the luma. The
/// texture comes first.
void fit_colour(PlaneFit &fit, const PlaneSums &plane, const Templates &luma, const Shape &shape) {
    const double luma_gain = luma.subsampled_deviation(shape);
    for (const double share : {1.0, 0.9, 0.75, 0.5}) {
        fit_weights(fit, plane, shape.depth, share, luma_gain);
        if (has_texture(Templates(fit.weights, luma, shape), fit, plane))
            return follow_luma(fit, plane, luma, shape);
    }
    fit_weights(fit, plane, shape.depth);
}

/// From the nearest neighbour outwards, each weight makes up for the rounding of those before it. Rounded one by one,
/// the weights of coarse grain would give another texture.
void round_weights(PlaneFit &fit, int shift) {
    Weights errors{};
    for (int term = neighbour_count; term >= 0; term--) {
        double wanted = fit.weights[term];
        for (int done = term + 1; done < neighbour_count; done++)
            wanted -= fit.compensation[term][done] * errors[done];
        const double coeff = std::clamp<double>(std::round(std::ldexp(wanted, shift)), -largest_coeff, largest_coeff);
        errors[term] = std::ldexp(coeff, -shift) - fit.weights[term];
        fit.weights[term] = std::ldexp(coeff, -shift);
    }
}

/// Sets the weights and gains, and returns the shift that the weights are rounded for.
int fit_textures(std::vector<PlaneFit> &fits, const Removed &removed) {
    const Shape &shape = removed.shape;
    std::optional<Templates> unrounded_luma;
    for (int plane = 0; plane < shape.planes; plane++) {
        const PlaneSums &sums = removed.planes[plane];
        if (fits[plane].strongest == 0)
            continue;
        if (unrounded_luma && sums.luma_variance() > 0)
            fit_colour(fits[plane], sums, *unrounded_luma, shape);
        else
            fit_weights(fits[plane], sums, shape.depth);
        if (plane == 0)
            unrounded_luma.emplace(fits[0].weights);
    }
    int shift = most_coeff_shift;
    for (const PlaneFit &fit : fits)
        while (!fits_shift(fit.weights, shift))
            shift--;
    for (PlaneFit &fit : fits)
        round_weights(fit, shift);
    const Templates luma(fits[0].weights);
    fits[0].gain = luma.deviation();
    for (int plane = 1; plane < shape.planes; plane++)
        fits[plane].gain = Templates(fits[plane].weights, luma, shape).deviation();
    return shift;
}

double template_deviation(const PlaneFit &fit, const Model &model) {
    return std::ldexp(white_deviation * fit.gain, -model.grain_scale_shift);
}

double scaling(double deviation, const PlaneFit &fit, const Model &model) {
    return std::ldexp(deviation / template_deviation(fit, model), model.scaling_shift);
}

/// All planes share the shifts. Returns the plane whose gain is too high for them, if there is one.
PlaneFit *choose_shifts(std::vector<PlaneFit> &fits, Model &model) {
    const auto is_clipped = [&](const PlaneFit &fit) {
        return !(template_deviation(fit, model) <= largest_template_deviation);
    };
    const auto is_too_weak = [&](const PlaneFit &fit) { return scaling(fit.strongest, fit, model) > largest_scaling; };
    auto coarsest = fits.end();
    for (model.grain_scale_shift = 0;; model.grain_scale_shift++) {
        const auto clipped = std::find_if(fits.begin(), fits.end(), is_clipped);
        if (clipped == fits.end())
            break;
        coarsest = clipped;
        if (model.grain_scale_shift == most_grain_scale_shift)
            return &*coarsest;
    }
    for (model.scaling_shift = most_scaling_shift; std::any_of(fits.begin(), fits.end(), is_too_weak);
         model.scaling_shift--)
        if (model.scaling_shift == least_scaling_shift) // Without a coarse plane to blame, AV1 has no stronger grain.
            return coarsest == fits.end() ? nullptr : &*coarsest;
    return nullptr;
}

} // namespace

Model fit_model(const Removed &removed) {
    std::vector<PlaneFit> fits(removed.shape.planes);
    for (size_t plane = 0; plane < fits.size(); plane++) {
        fits[plane].curve = fit_curve(removed.planes[plane], removed.shape.depth, most_points[plane]);
        for (const CurvePoint &point : fits[plane].curve)
            fits[plane].strongest = std::max(fits[plane].strongest, point.deviation);
    }

    Model model;
    for (;;) {
        model.ar_coeff_shift = fit_textures(fits, removed);
        PlaneFit *too_coarse = choose_shifts(fits, model);
        if (!too_coarse)
            break;
        too_coarse->lower_gain();
    }

    // Every plane gets a point, if only of 0: in 4:2:0, AV1 has no grain in U without V, nor in both without luma.
    for (size_t plane = 0; plane < fits.size(); plane++) {
        const PlaneFit &fit = fits[plane];
        for (const CurvePoint &point : fit.curve) {
            const double value = std::min<double>(scaling(point.deviation, fit, model), largest_scaling);
            model.planes[plane].points.push_back({point.level, static_cast<int>(std::lround(value))});
        }
        for (int term = 0; term <= neighbour_count; term++)
            model.planes[plane].ar_coeffs[term] = static_cast<int>(std::ldexp(fit.weights[term], model.ar_coeff_shift));
    }
    return model;
}

} // namespace quell::grain
