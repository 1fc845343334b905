#include "denoise/stages.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "base/arithmetic.hpp"
#include "kernels.hpp"

namespace quell {
namespace {

constexpr int sheet_count = 4;
constexpr int max_phases = 16;

/// Blocks of any phase that touch the plane.
cl_int2 count_cells(const Grid &grid) {
    return {{divide_up(grid.width + block_side - 1, block_side), divide_up(grid.height + block_side - 1, block_side)}};
}

} // namespace

Noise kernel_noise(const NoiseModel &model) {
    const double variance = model.variance();
    const double unit = std::sqrt(variance);
    // The level at which the line has that variance, which is the typical one unless the floor applies there.
    const double pivot = model.gain == 0 ? 0 : (variance - model.intercept) / model.gain;
    return {.unit = static_cast<float>(std::clamp<double>(unit, FLT_MIN, FLT_MAX)),
            .pivot = static_cast<float>(pivot),
            .slope = static_cast<float>(model.gain / unit),
            .least = static_cast<float>(std::max(model.least / variance, 1e-6))};
}

Stages::Stages(Device &device, const Workspace &workspace, const Motion &motion, const std::vector<Stage> &stages)
    : workspace_(workspace), motion_(motion) {
    const size_t plane_bytes = workspace.plane_size() * sizeof(float);
    sheets_ = device.allocate(sheet_count * plane_bytes, "the blocks' changes");
    weights_ = device.allocate(max_phases * plane_bytes / block_side / block_side, "the blocks' weights");
    result_ = device.allocate(plane_bytes, "the denoised plane");
    for (const Stage &stage : stages) {
        const cl::Program program = workspace.build(kernels::denoise::shrink, Defines()
                                                                                  .set("PILOT", stage.piloted)
                                                                                  .set("SIMILAR", stage.merges_similar)
                                                                                  .set("PHASES", stage.phases)
                                                                                  .set("SHEETS", sheet_count));
        stages_.push_back({stage.phases, {program, "shrink"}, {program, "gather"}});
    }
}

void Stages::run(int index, const Window &window, int plane, const NoiseModel &model, double strength) {
    const Grid &grid = workspace_.plane(plane);
    const cl_int2 cells = count_cells(grid);
    const cl_ulong sheet_size = workspace_.plane_size();
    Kernels &stage = stages_[index];
    const cl_uint phase_argument =
        set_arguments(stage.shrink, motion_.set_arguments(stage.shrink, window, plane), result_, model.whitening(),
                      kernel_noise(model), static_cast<float>(strength), sheets_, sheet_size, weights_, cells);
    for (int phase = 0; phase < stage.phases; phase += sheet_count) {
        stage.shrink.setArg(phase_argument, phase);
        workspace_.launch_blocks(stage.shrink, cells.s[0], sheet_count, cells.s[1]);
    }
    set_arguments(stage.gather, 0, workspace_.ring(), window.current, grid, sheets_, sheet_size, weights_, cells,
                  result_);
    workspace_.launch_padded(stage.gather, grid);
}

} // namespace quell
