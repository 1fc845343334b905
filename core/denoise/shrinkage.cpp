#include "denoise/shrinkage.hpp"

#include "base/arithmetic.hpp"
#include "kernels.hpp"
#include "noise/device_model.hpp"

namespace quell {
namespace {

constexpr int phases_at_once = 4;
constexpr int max_phases = 16;

/// Blocks of any phase that touch the plane.
cl_int2 count_cells(const PaddedPlane &plane) {
    return {
        {divide_up(plane.width + block_side - 1, block_side), divide_up(plane.height + block_side - 1, block_side)}};
}

} // namespace

Shrinkage::Shrinkage(Device &device, const FrameRing &ring) : ring_(ring), largest_plane_(ring.largest_plane().size()) {
    const size_t bytes = largest_plane_ * sizeof(float);
    sums_ = device.allocate(phases_at_once * bytes, "the blocks' changes");
    weights_ = device.allocate(max_phases * bytes / block_side / block_side, "the blocks' weights");
}

void Shrinkage::prepare(const Pass &pass) {
    if (kernels_.contains(pass))
        return;
    const cl::Program program = ring_.launcher().build(text(kernels::denoise::merge, kernels::denoise::shrink),
                                                       Defines()
                                                           .set("PILOT", pass.piloted)
                                                           .set("SIMILAR", pass.merges_similar)
                                                           .set("PHASES", pass.phases)
                                                           .set("PHASES_AT_ONCE", phases_at_once));
    kernels_.emplace(pass, Kernels{{program, "shrink"}, {program, "gather"}});
}

void Shrinkage::run(const Pass &pass, const Window &window, const Subject &subject, const NoiseModel &model,
                    double strength, const cl::Buffer &result) {
    const cl_int2 cells = count_cells(subject.plane);
    auto &[shrink, gather] = kernels_.at(pass);
    const cl_uint phase_argument =
        set_arguments(shrink, 0, window.frames, window.starts, subject.plane, window.vectors, window.motion,
                      subject.subsampling, ring_.buffer(), ring_.brightness(window.frame), result, model.whitening(),
                      for_device(model, subject.is_difference), static_cast<float>(strength),
                      ring_.or_one(window.averaged), sums_, largest_plane_, weights_, cells);
    for (int phase = 0; phase < pass.phases; phase += phases_at_once) {
        shrink.setArg(phase_argument, phase);
        ring_.launcher().on_blocks(shrink, cells.s[0], phases_at_once, cells.s[1]);
    }
    set_arguments(gather, 0, window.frames, window.starts.current, subject.plane, sums_, largest_plane_, weights_,
                  cells, result);
    ring_.launcher().on_padded(gather, subject.plane);
}

} // namespace quell
