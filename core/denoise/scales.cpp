#include "denoise/scales.hpp"

#include "base/arithmetic.hpp"

namespace quell {
namespace {

/// DETAIL and SMOOTH in denoise/scales.cl.
constexpr int detail_scale = 3, smooth_scale = 4;

int halvings_of(int scale) {
    return scale >= detail_scale ? 1 : scale + 1;
}

std::array<Bands, Scales::count> find_scale_shares() {
    std::array<Bands, Scales::count> shares{};
    for (int scale = 0; scale < Scales::count; scale++)
        shares[scale] = shares_passed([=](double across, double down) {
            const double smooth = binomial_response(2 * across, 4, 1) * binomial_response(2 * down, 4, 1);
            return binomial_response(across, 5, halvings_of(scale)) * binomial_response(down, 5, halvings_of(scale)) *
                   (scale == detail_scale   ? 1 - smooth
                    : scale == smooth_scale ? smooth
                                            : 1);
        });
    return shares;
}

} // namespace

Scales::Scales(Device &device, const FrameRing &ring, const cl::Program &program)
    : device_(device), scales_(index_of(QUELL_MAX_PLANES)), reduce_(program, "reduce_scale"),
      find_detail_(program, "find_detail") {
    for (int plane = 0; plane < QUELL_MAX_PLANES; plane++) {
        if (!has_plane(ring.shape().planes, plane))
            continue;
        const auto [full, subsampling] = scales_[index_of(plane)] = {ring.plane(plane), ring.subsampling(plane)};
        for (int scale = 0; scale < count; scale++) {
            const int halvings = halvings_of(scale);
            const PaddedPlane small =
                PaddedPlane::at(size_, divide_up(full.width, 1 << halvings), divide_up(full.height, 1 << halvings));
            scales_[index_of(plane, scale)] = {small, {{subsampling.s[0] + halvings, subsampling.s[1] + halvings}}};
            size_ += small.size();
        }
    }
    table_ = device.table(scales_);
}

std::array<float, Scales::count> Scales::noise_shares(const NoiseModel &model) {
    static const auto passed = find_scale_shares();
    std::array<float, count> shares{};
    for (int scale = 0; scale < count; scale++)
        shares[scale] = static_cast<float>(model.share_of(passed[scale]));
    return shares;
}

void Scales::make(const cl::Buffer &planes, int plane, const cl::Buffer &scales) {
    for (int scale = 0; scale <= detail_scale; scale++) {
        const PaddedPlane &own = at(plane, scale).plane;
        if (scale == detail_scale)
            set_arguments(find_detail_, 0, scales, at(plane, 0).plane, own, at(plane, smooth_scale).plane);
        else
            set_arguments(reduce_, 0, scale == 0 ? planes : scales, at(plane, scale - 1).plane, scales, own);
        device_.launch(scale == detail_scale ? find_detail_ : reduce_,
                       cl::NDRange(own.width + 2 * plane_padding, own.height + 2 * plane_padding), {32, 4});
    }
}

} // namespace quell
