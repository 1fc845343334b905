#include "volume/cubes.hpp"

#include <cmath>

#include "base/arithmetic.hpp"
#include "kernels.hpp"

namespace quell {
namespace {

/// Mirrors cubes_gpu.cl.
constexpr int cubes_in_group = 4;
/// For each sample, in Pacer's units.
constexpr double cube_steps = 8;
/// Keeps the weights finite where there is no noise. A canvas's floats are coarser than its root.
constexpr float least_cube_variance = 1e-20F;

/// The noise that a picture is divided by is at least that of so many photons: at fewer, one would be a spike.
constexpr float least_photons = 1.5F;
/// No term passes this threshold, and so only the means of the cubes are left.
constexpr std::array<CubePass, 1> mean_keeping_pass = {{{8, false, INFINITY, true}}};

/// The grids' offsets form a lattice, in which no two are near each other and each axis has all eight equally often.
Triple grid_offset(int grid, int grids) {
    const Triple steps = grids <= 8    ? Triple{1, 3, 5}
                         : grids <= 16 ? Triple{1, 7, 3}
                         : grids <= 32 ? Triple{1, 7, 13}
                                       : Triple{1, 19, 27};
    Triple offset{};
    for (size_t axis = 0; axis < offset.size(); axis++)
        offset[axis] = grid * steps[axis] % grids * Cubes::side / grids;
    return offset;
}

} // namespace

Cubes::Cubes(Workspace &workspace, size_t bytes)
    : device_(workspace.device()), in_vectors_(workspace.in_vectors()),
      program_(device_.build({kernels::frame::samples, kernels::volume::voxels, kernels::volume::cubes,
                              in_vectors_ ? kernels::volume::cubes_cpu : kernels::volume::cubes_gpu},
                             Defines().set("HAS_IMAGES", 0).set("IN_VECTORS", in_vectors_))),
      sums_(device_.allocate(bytes, "the volume")), weights_(device_.allocate(bytes, "the volume")) {
    for (cl::Buffer *buffer : {&source_, &variances_, &result_})
        *buffer = device_.allocate(bytes, "the volume");
}

CanvasNoise Cubes::on_canvas(const NoiseModel &model, double unit) const {
    const std::array<float, 64> whitening = model.whitening();
    std::array<float, 64> shares{};
    for (size_t term = 0; term < shares.size(); term++)
        shares[term % side * side + term / side] = 1 / (whitening[term] * whitening[term]);
    return {static_cast<float>(model.gain / unit),
            static_cast<float>(model.intercept / (unit * unit)),
            static_cast<float>(model.least / (unit * unit)),
            static_cast<float>(model.level / unit),
            {device_.context(), CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof shares, shares.data()}};
}

void Cubes::denoise(const cl::Buffer &source, const cl::Buffer &variances, float least, const cl::Buffer &shares,
                    std::span<const CubePass> passes, const cl::Buffer &result) {
    cl::Kernel shrink = kernel("shrink_cubes");
    for (const CubePass &pass : passes) {
        for (int grid = 0; grid < pass.grids; grid++) {
            const Triple offset = grid_offset(grid, pass.grids);
            const auto cubes = [&](size_t axis) { return divide_up(sides_of(size_)[axis] + offset[axis], side); };
            set_arguments(shrink, 0, size_argument(), to_argument(offset), source, result, variances, shares,
                          std::max(least, least_cube_variance), pass.wariness, cl_int{pass.by_pilot},
                          cl_int{pass.keeps_light}, cl_int{grid == 0}, sums_, weights_);
            if (in_vectors_)
                device_.launch(shrink, cl::NDRange(1, cubes(1), cubes(2)), {1, 1, 1});
            else
                device_.launch(shrink,
                               cl::NDRange(cl::size_type{side} * cubes(0), cl::size_type{side} * cubes(1), cubes(2)),
                               cl::NDRange(cl::size_type{side} * cubes_in_group, side, 1));
            device_.pacer().count(device_.queue(), cube_steps * size_.samples());
        }
        for_voxels("average", sums_, weights_, result);
        last_grids_ = pass.grids;
    }
}

void Cubes::denoise_picture(const cl::Buffer &source, const cl::Buffer &variances, const CanvasNoise &noise, int times,
                            std::span<const CubePass> passes, const cl::Buffer &result) {
    const float added = least_photons * noise.gain * noise.gain + least_cube_variance;
    const cl_float4 line = {{noise.gain, noise.intercept + added, noise.least + added, noise.level}};
    const float typical = std::max(noise.gain * noise.level + noise.intercept, noise.least) + added;
    const float least = noise.least / static_cast<float>(times);
    for_voxels("smooth", source, result);
    for (const CubePass &pass : passes) {
        for_voxels("stabilise", source, variances, result, line, source_, variances_, result_);
        denoise(source_, variances_, least / (noise.least + added) * typical, noise.shares, {&pass, 1}, result_);
        for_voxels("unstabilise", result_, line, result);
    }
    // A pilot holds some of the noise, so a sample that is too high by chance was divided by more than one too low.
    restore(source, variances, least, noise.shares, mean_keeping_pass, result);
}

void Cubes::restore(const cl::Buffer &source, const cl::Buffer &variances, float least, const cl::Buffer &shares,
                    std::span<const CubePass> passes, const cl::Buffer &result) {
    for_voxels("combine", source, 1.0F, result, -1.0F, source_);
    denoise(source_, variances, least, shares, passes, result_);
    for_voxels("combine", result, 1.0F, result_, 1.0F, result);
}

void Cubes::find_errors(const cl::Buffer &errors) {
    for_voxels("invert", weights_, static_cast<float>(last_grids_) / (side * side * side), errors);
}

} // namespace quell
