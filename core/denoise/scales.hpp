#pragma once

#include "motion/ring.hpp"
#include "noise/model.hpp"

namespace quell {

/// Runs denoise/scales.cl, which makes the small copies of a plane on which change over time is measured.
class Scales {
public:
    /// Three blurs, and the finest one's detail and the rest of it.
    static constexpr int count = 5;

    /// Mirrors its namesake in denoise/scales.cl. A plane at its full size is one too.
    struct Scale {
        PaddedPlane plane;
        cl_int2 subsampling;
    };
    static_assert(sizeof(Scale) == 32);

    /// For the planes that `ring` holds. It must outlive this.
    Scales(Device &device, const FrameRing &ring, const cl::Program &program);

    /// The floats that the scales of all planes take.
    [[nodiscard]] size_t size() const { return size_; }
    /// For each plane: the plane itself, and then its scales.
    [[nodiscard]] const cl::Buffer &table() const { return table_; }
    [[nodiscard]] static int index_of(int plane, int scale = -1) { return plane * (1 + count) + 1 + scale; }
    [[nodiscard]] const Scale &at(int plane, int scale = -1) const { return scales_[index_of(plane, scale)]; }
    /// The share of the noise's variance that each scale has.
    [[nodiscard]] static std::array<float, count> noise_shares(const NoiseModel &model);

    /// Enqueues the writing of the scales of one of the `planes`, which needs three samples of padding.
    void make(const cl::Buffer &planes, int plane, const cl::Buffer &scales);

private:
    const Device &device_;
    size_t size_ = 0;
    std::vector<Scale> scales_;
    cl::Buffer table_;
    cl::Kernel reduce_, find_detail_;
};

} // namespace quell
