#pragma once

#include <map>

#include "motion/window.hpp"
#include "noise/model.hpp"

namespace quell {

/// One pass of denoise/shrink.cl.
struct Pass {
    int phases;   ///< Blocks that cover each sample: 4, 8 or 16.
    bool piloted; ///< By what its result holds beforehand.
    bool merges_similar = false;

    auto operator<=>(const Pass &) const = default; // NOLINT(modernize-use-nullptr): an ordering is compared with 0.
};

/// Merges and shrinks the spectra of overlapping blocks, one plane at a time.
class Shrinkage {
public:
    /// A plane of the window's frames, or of a smaller copy of one.
    struct Subject {
        PaddedPlane plane;
        cl_int2 subsampling;
        bool is_difference;
    };

    Shrinkage(Device &device, const FrameRing &ring);

    /// Builds what a pass needs, unless that has been done.
    void prepare(const Pass &pass);
    [[nodiscard]] Subject subject(int plane) const {
        return {ring_.plane(plane), ring_.subsampling(plane), ring_.is_difference(plane)};
    }
    /// Enqueues a prepared pass, which writes the plane and its padding in `result`. The model must have some noise.
    void run(const Pass &pass, const Window &window, const Subject &subject, const NoiseModel &model, double strength,
             const cl::Buffer &result);

private:
    struct Kernels {
        cl::Kernel shrink, gather;
    };

    const FrameRing &ring_;
    cl_ulong largest_plane_;
    std::map<Pass, Kernels> kernels_;
    cl::Buffer sums_, weights_;
};

} // namespace quell
