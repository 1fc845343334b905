#include "support/nlmeans.hpp"

#include <cmath>

#include "base/text.hpp"
#include "reference/nlmeans.hpp"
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

/// The planes that share their weights with this one, itself included.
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

reference::Nlmeans options_for(const Input &input, const quell_nlmeans_params &params, int plane) {
    using reference::Border;
    const std::vector<Border> borders = {Border::skip,   Border::clamp, Border::mirror,
                                         Border::repeat, Border::zero,  Border::skip};
    reference::Nlmeans options;
    options.measured_planes = partners(input, params.joint, plane);
    const bool first = options.measured_planes[0] == 0;
    options.patch = first || !params.pc ? params.p : params.pc;
    options.window = first || !params.rc ? params.r : params.rc;
    const double s = first || params.sc == QUELL_UNSET ? params.s : params.sc;
    const double full_scale = input.bits ? (1 << input.bits) - 1 : input.format.full_scale();
    const double to_guide = input.second_format ? input.second_format->full_scale() / input.format.full_scale() : 1;
    options.h = to_guide * (params.h == QUELL_UNSET ? 10 * s / options.patch * full_scale / 255 : params.h);
    options.sigma = to_guide * params.sigma;
    options.cutoff = params.cutoff;
    options.gauss = params.weighting == QUELL_WEIGHTING_GAUSS;
    options.border = borders.at(input.border);
    options.prev = params.prev;
    options.next = params.next;
    if (input.second_format && input.second_format->raw.plane_count == 1)
        options.measured_planes = {0};
    return options;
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

double tolerance(const Format &format, double range, double expected) {
    // The format's own rounding, and a tenth of the 1 in 1000 that is promised.
    const double relative = format.raw.sample == QUELL_SAMPLE_F16 ? 0x1p-11 : 0x1p-22;
    return (format.is_float() ? relative * std::abs(expected) : 0.5) + 1e-4 * range;
}

bool same(double a, double b) {
    return a == b || (std::isnan(a) && std::isnan(b));
}

testing::AssertionResult plane_follows(const Input &input, const quell_nlmeans_params &params, const Plane &result,
                                       Place where, Check check) {
    const Plane &original = input.clip[where.frame][where.plane];
    const reference::Nlmeans options = options_for(input, params, where.plane);
    const bool passes = !is_filtered(input, where.plane) || options.h == 0;
    const double cost = std::pow(options.patch * options.window, 2) * (1 + options.prev + options.next) *
                        static_cast<double>(options.measured_planes.size());
    for (const Place place : places_to_check(original, where, passes ? INFINITY : check.budget / cost)) {
        const double before = original.at(place.x, place.y);
        const double after = result.at(place.x, place.y);
        reference::Interval expected = {before, before};
        bool right = same(before, after);
        if (!passes && std::isfinite(before)) {
            expected = reference::nlmeans(input.clip, input.second_format ? input.second : input.clip, options, place);
            const double slack = tolerance(input.format, check.range, expected.high);
            right = after >= expected.low - slack && after <= expected.high + slack;
        }
        if (!right)
            return testing::AssertionFailure() << "frame " << place.frame << ", plane " << place.plane << ", ("
                                               << place.x << ", " << place.y << ") was " << before << " and is "
                                               << after << ", not " << expected.low << ": " << describe(input, params);
    }
    return testing::AssertionSuccess();
}

} // namespace

quell_nlmeans_params nlmeans_params(double s, int p, int r) {
    quell_nlmeans_params params = defaults(quell_nlmeans_defaults);
    params.s = s;
    params.p = p;
    params.r = r;
    return params;
}

Clip run_nlmeans(Library &library, const Input &input, const quell_nlmeans_params &params) {
    return run(library, create(quell_nlmeans_create, library, input, params), input).clip;
}

testing::AssertionResult follows_nlmeans(const Input &input, const quell_nlmeans_params &params, const Clip &result,
                                         Check check) {
    if (result.size() != input.clip.size())
        return testing::AssertionFailure() << result.size() << " frames, not " << input.clip.size();
    if (check.range == 0)
        check.range = input.format.full_scale();
    check.budget /= static_cast<double>(result.size()) * input.format.raw.plane_count;
    for (int frame = 0; frame < std::ssize(result); frame++)
        for (int plane = 0; plane < input.format.raw.plane_count; plane++)
            if (auto verdict = plane_follows(input, params, result[frame][plane], {frame, plane, 0, 0}, check);
                !verdict)
                return verdict;
    return testing::AssertionSuccess();
}

std::string describe(const Input &input, const quell_nlmeans_params &params) {
    return quell::text(input.format.name, " ", input.format.raw.width, "x", input.format.raw.height,
                       " memory=", input.format.raw.memory, " s=", params.s, ":p=", params.p, ":pc=", params.pc,
                       ":r=", params.r, ":rc=", params.rc, ":sc=", params.sc, ":h=", params.h, ":sigma=", params.sigma,
                       ":cutoff=", params.cutoff, ":prev=", params.prev, ":next=", params.next, ":joint=", params.joint,
                       ":weighting=", params.weighting, ":border=", input.border, ":kernel=", params.kernel,
                       " guide=", input.second_format ? input.second_format->name : "none");
}

} // namespace support
