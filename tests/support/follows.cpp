#include "support/follows.hpp"

#include <algorithm>
#include <cmath>

#include "support/scenes.hpp"

namespace support {
namespace {

using reference::Place;

int colour_planes(const Format &format) {
    return format.raw.plane_count - format.raw.has_alpha;
}

bool is_filtered(const Input &input, int plane) {
    return input.planes == QUELL_UNSET ? plane < colour_planes(input.format) : (input.planes >> plane & 1) != 0;
}

std::vector<Place> places_to_check(const Plane &plane, Place place, double affordable) {
    std::vector<Place> places;
    if (static_cast<double>(plane.samples.size()) <= affordable) {
        for (place.y = 0; place.y < plane.height; place.y++)
            for (place.x = 0; place.x < plane.width; place.x++)
                places.push_back(place);
        return places;
    }
    Random random(plane.samples.size());
    const auto position = [&](int size) {
        const int inset = between(random, 0, std::min(size - 1, 9));
        return one_of(random, {inset, size - 1 - inset, between(random, 0, size - 1), between(random, 0, size - 1)});
    };
    while (static_cast<double>(places.size()) < std::max(affordable, 16.0))
        places.push_back({place.frame, place.plane, position(plane.width), position(plane.height)});
    return places;
}

double tolerance(const Format &format, Check check, double expected) {
    const double relative = format.raw.sample == QUELL_SAMPLE_F16 ? 0x1p-11 : 0x1p-22;
    return (format.is_float() ? relative * std::abs(expected) : 0.5) + check.tolerance * check.range;
}

bool same(double a, double b) {
    return a == b || (std::isnan(a) && std::isnan(b));
}

testing::AssertionResult plane_follows(const Input &input, const Plane &result, Place where, const Formula &formula,
                                       Check check) {
    const Plane &original = input.clip[where.frame][where.plane];
    const auto stored = [&](double value) {
        return input.format.is_float() ? value : std::clamp(value, 0.0, input.format.full_scale());
    };
    for (const Place place : places_to_check(original, where, formula.at ? check.budget / formula.cost : INFINITY)) {
        const double before = original.at(place.x, place.y);
        const double after = result.at(place.x, place.y);
        reference::Interval expected = {before, before};
        bool right = same(before, after);
        if (formula.at && std::isfinite(before)) {
            expected = formula.at(place.x, place.y);
            const double slack = tolerance(input.format, check, expected.high);
            right = after >= stored(expected.low) - slack && after <= stored(expected.high) + slack;
        }
        if (!right)
            return testing::AssertionFailure()
                   << "frame " << place.frame << ", plane " << place.plane << ", (" << place.x << ", " << place.y
                   << ") was " << before << " and is " << after << ", not " << expected.low;
    }
    return testing::AssertionSuccess();
}

} // namespace

Formula exactly(const Plane &expected) {
    return {[=](int x, int y) { return reference::Interval{expected.at(x, y), expected.at(x, y)}; }};
}

testing::AssertionResult follows(const Input &input, const Clip &result,
                                 const std::function<Formula(int, int)> &formula, Check check) {
    if (result.size() != input.clip.size())
        return testing::AssertionFailure() << result.size() << " frames, not " << input.clip.size();
    if (check.range == 0)
        check.range = input.format.full_scale();
    check.budget /= static_cast<double>(result.size()) * input.format.raw.plane_count;
    for (int frame = 0; frame < std::ssize(result); frame++)
        for (int plane = 0; plane < input.format.raw.plane_count; plane++)
            if (auto verdict = plane_follows(input, result[frame][plane], {frame, plane, 0, 0},
                                             is_filtered(input, plane) ? formula(frame, plane) : Formula{}, check);
                !verdict)
                return verdict;
    return testing::AssertionSuccess();
}

std::vector<int> partners(const Input &input, bool joint, int plane) {
    const quell_plane *planes = input.format.raw.planes;
    if (!joint || plane >= colour_planes(input.format))
        return {plane};
    std::vector<int> found;
    for (int other = 0; other < colour_planes(input.format); other++)
        if (is_filtered(input, other) && planes[other].log2_subsampling_x == planes[plane].log2_subsampling_x &&
            planes[other].log2_subsampling_y == planes[plane].log2_subsampling_y)
            found.push_back(other);
    return found;
}

reference::Border border_of(const Input &input, reference::Border by_default) {
    using reference::Border;
    const std::vector<Border> borders = {by_default,     Border::clamp, Border::mirror,
                                         Border::repeat, Border::zero,  Border::skip};
    return borders.at(input.border);
}

} // namespace support
