#include "support/bilateral.hpp"

#include <cmath>

#include "reference/bilateral.hpp"

namespace support {

quell_bilateral_params bilateral_params(double sigma_s, double sigma_r, int radius) {
    quell_bilateral_params params = defaults(quell_bilateral_defaults);
    params.sigma_s = sigma_s;
    params.sigma_r = sigma_r;
    params.radius = radius;
    return params;
}

Clip run_bilateral(Library &library, const Input &input, const quell_bilateral_params &params) {
    return run(library, create(quell_bilateral_create, library, input, params), input).clip;
}

testing::AssertionResult follows_bilateral(const Input &input, const quell_bilateral_params &params, const Clip &result,
                                           Check check) {
    const Format &guide = input.second_format ? *input.second_format : input.format;
    const auto formula = [&](int frame, int plane) -> Formula {
        const quell_plane &own = input.format.raw.planes[plane];
        const double sigma_x = params.sigma_s / (1 << own.log2_subsampling_x);
        const double sigma_y = params.sigma_s / (1 << own.log2_subsampling_y);
        const auto radius = [&](double sigma) {
            return params.radius ? params.radius : static_cast<int>(std::ceil(3 * sigma));
        };
        const reference::Bilateral options = {
            sigma_x,
            sigma_y,
            radius(sigma_x),
            radius(sigma_y),
            params.sigma_r * (input.bits ? (1 << input.bits) - 1 : guide.full_scale()),
            border_of(input, reference::Border::clamp),
            guide.raw.plane_count == 1 ? std::vector{0} : partners(input, params.joint, plane)};
        return {[&, options, frame, plane](int x, int y) {
                    const double value =
                        reference::bilateral(input.clip[frame][plane],
                                             (input.second_format ? input.second : input.clip)[frame], options, x, y);
                    return reference::Interval{value, value};
                },
                10.0 * (2 * options.radius_x + 1) * (2 * options.radius_y + 1)};
    };
    return follows(input, result, formula, check)
           << ": " << input.format.name << " " << input.format.raw.width << "x" << input.format.raw.height
           << " memory=" << input.format.raw.memory << " " << params.sigma_s << ":" << params.sigma_r
           << ":radius=" << params.radius << ":joint=" << params.joint << ":border=" << input.border
           << ":kernel=" << params.kernel << " guide=" << (input.second_format ? guide.name : "none");
}

} // namespace support
