#include "nlm/arguments.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace quell {
namespace {

/// Leaves room for rounding in the exponent of a sample's own weight, which must never be cut off.
constexpr double smallest_limit = 1e-4;
/// A weight of 2^-100 beside one of 1 is lost anyway, and smaller ones would make slow subnormal products.
constexpr double largest_limit = 100;
/// Stays far below EXCLUDED.
constexpr double largest_allowance = 1e15;

std::vector<float> gauss_taps(int radius) {
    const double deviation = std::max(radius, 1) / 2.0;
    const auto density = [&](int x) { return std::exp(-x * x / (2 * deviation * deviation)); };
    double sum = 0;
    for (int x = -radius; x <= radius; x++)
        sum += density(x);
    std::vector<float> taps;
    for (int x = -radius; x <= radius; x++)
        taps.push_back(static_cast<float>(density(x) / sum));
    return taps;
}

} // namespace

Defines search_defines(const Storage &storage, const SearchShape &shape) {
    Defines defines = layer_defines(storage, shape.joint, shape.border);
    defines.set("P", shape.patch_radius).set("GAUSS", shape.gauss);
    if (shape.gauss)
        defines.set("TAPS", gauss_taps(shape.patch_radius));
    return defines;
}

SearchArguments search_arguments(const Storage &storage, const SearchPlan &plan, const Position &position,
                                 const Strengths &strengths) {
    const Layout &measured = measured_frames(storage).layout();
    SearchArguments arguments = layer_arguments(storage, position);
    const double limit = std::clamp(-std::log2(plan.cutoff), smallest_limit, largest_limit);

    // The exponent is the plain sum of squares of samples times this, over h.
    const double factor =
        std::sqrt(std::numbers::log2e / plan.shape.joint) / (plan.shape.gauss ? 1 : plan.shape.patch());
    for (size_t job = 0; job < plan.jobs.size(); job++) {
        const auto [h, sigma] = strengths[job];
        if (h == 0)
            continue;
        // Far below sigma, a smaller h changes no weight: each is 0 or 1.
        const double least_h = sigma * std::sqrt(2 * std::numbers::log2e / largest_allowance);
        const double scale = usable_scale(measured, factor / std::max(h, least_h));
        const double noise = sigma * scale / factor;
        // Where no patch can reach the limit, the largest gives FLUSH's products the most room.
        const double widest = measured.is_float() ? INFINITY : UINT16_MAX * scale / factor;
        arguments.limits.s[job] =
            static_cast<float>(std::numbers::log2e * widest * widest < limit ? largest_limit : limit);
        arguments.scales.s[job] = static_cast<float>(scale);
        arguments.allowances.s[job] =
            static_cast<float>(std::min(2 * std::numbers::log2e * noise * noise, largest_allowance));
    }
    return arguments;
}

} // namespace quell
