#include "noise/device_model.hpp"

#include <cfloat>

namespace quell {
namespace {

/// Kernels save the work of a bend that is everywhere this close to 1.
constexpr double negligible_bend = 0.02;

/// A level at which the line has its typical variance. Any will do for a flat line, and one huge sample can spoil the
/// typical level, but not the darkest.
double pivot_of(const NoiseModel &model) {
    if (model.gain == 0)
        return model.bend.points.empty() ? 0 : model.bend.points[0].level;
    return (model.line_at(model.level) - model.intercept) / model.gain;
}

/// The bend against the level's distance from the pivot, in deviations.
Curve relative_bend(const NoiseModel &model) {
    const double unit = std::sqrt(model.line_at(model.level));
    Curve bend = model.bend;
    for (Curve::Point &point : bend.points)
        point.level = (point.level - pivot_of(model)) / unit;
    return bend;
}

Ramps to_ramps(const Curve &curve) {
    const std::vector<Curve::Point> &points = curve.points;
    Ramps ramps = {.first = points.empty() ? 1 : static_cast<float>(points[0].value), .knots = {}, .slopes = {}};
    for (size_t index = 0; index < points.size(); index++) {
        ramps.knots[index] = static_cast<float>(points[index].level);
        if (index > 0 && ramps.knots[index] > ramps.knots[index - 1])
            ramps.slopes[index - 1] = static_cast<float>(points[index].value - points[index - 1].value) /
                                      (ramps.knots[index] - ramps.knots[index - 1]);
    }
    return ramps;
}

} // namespace

DeviceNoise for_device(const NoiseModel &model, bool by_brightness) {
    const double variance = model.line_at(model.level);
    if (!(model.variance() > 0))
        return {};
    const double unit = std::sqrt(variance);
    double least_bend = 1;
    bool is_bent = false;
    for (const Curve::Point &point : model.bend.points) {
        least_bend = std::min(least_bend, point.value);
        is_bent |= std::abs(point.value - 1) > negligible_bend;
    }
    return {.unit = static_cast<float>(std::clamp<double>(unit, FLT_MIN, FLT_MAX)),
            .pivot = static_cast<float>(pivot_of(model)),
            .slope = static_cast<float>(model.gain / unit),
            .least = static_cast<float>(std::max(model.least / variance, 1e-6)),
            .steepest = static_cast<float>((model.gain + model.gain_error) / unit),
            .black = static_cast<float>(model.black),
            .bend = to_ramps(relative_bend(model)),
            .least_bend = is_bent ? static_cast<float>(least_bend) : 0,
            .by_brightness = by_brightness};
}

Straightening straighten(const NoiseModel &model) {
    std::vector<Curve::Point> bend = relative_bend(model).points;
    if (bend.empty())
        return {};
    // Samples lie well beyond the means of the darkest and the brightest blocks.
    const double beyond = bend.back().level - bend.front().level + 10;
    bend.insert(bend.begin(), {bend.front().level - beyond, bend.front().value});
    bend.push_back({bend.back().level + beyond, bend.back().value});

    // The straightened level is the integral of 1 / sqrt(bend), and equals the level at the pivot.
    Curve there = {{{bend[0].level, 0}}};
    for (size_t index = 1; index < bend.size(); index++) {
        const double slope = 2 / (std::sqrt(bend[index - 1].value) + std::sqrt(bend[index].value));
        const double width = bend[index].level - bend[index - 1].level;
        there.points.push_back({bend[index].level, there.points.back().value + (slope - 1) * width});
    }
    const double at_pivot = there.at(0);
    Curve back;
    for (Curve::Point &point : there.points) {
        point.value -= at_pivot;
        back.points.push_back({point.level + point.value, -point.value});
    }
    return {to_ramps(there), to_ramps(back)};
}

} // namespace quell
