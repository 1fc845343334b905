#include "support/nlmeans.hpp"

#include <cmath>

#include "base/text.hpp"
#include "reference/nlmeans.hpp"
#include "support/scenes.hpp"

namespace support {
namespace {

reference::Nlmeans options_for(const Input &input, const quell_nlmeans_params &params, int plane) {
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
    options.border = border_of(input, reference::Border::skip);
    options.prev = params.prev;
    options.next = params.next;
    if (input.second_format && input.second_format->raw.plane_count == 1)
        options.measured_planes = {0};
    return options;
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
    const auto formula = [&](int frame, int plane) -> Formula {
        const reference::Nlmeans options = options_for(input, params, plane);
        if (options.h == 0)
            return {};
        return {[&, options, frame, plane](int x, int y) {
                    return reference::nlmeans(input.clip, input.second_format ? input.second : input.clip, options,
                                              {frame, plane, x, y});
                },
                std::pow(options.patch * options.window, 2) * (1 + options.prev + options.next) *
                    static_cast<double>(options.measured_planes.size())};
    };
    return follows(input, result, formula, check) << ": " << describe(input, params);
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
