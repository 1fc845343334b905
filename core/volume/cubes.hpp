#pragma once

#include "noise/model.hpp"
#include "volume/workspace.hpp"

namespace quell {

/// One pass over a canvas, with cubes on several grids.
struct CubePass {
    int grids;     ///< 8, 16, 32 or 64.
    bool by_pilot; ///< Wiener's rule with the last pass's result, and else a threshold.
    /// The variance is taken times this: the square of the threshold, or the weight of the noise in Wiener's rule.
    float wariness;
    /// All cubes count alike. Otherwise those with the least noise left count most, which makes a better pilot, but
    /// takes light from the rim of a bright spot.
    bool keeps_light = false;
};

/// A volume's noise in the units of a canvas.
struct CanvasNoise {
    float gain, intercept, least;
    float level;       ///< A typical one.
    cl::Buffer shares; ///< Of the variance, for each term of a slice of a cube.
};

/// Shrinks the cosine terms of overlapping cubes: the host's side of cubes.cl. Canvases have no spare floats.
class Cubes {
public:
    static constexpr int side = 8;
    /// Of a canvas's size.
    static constexpr int buffers = 5;

    /// `bytes` are those of the largest canvas.
    Cubes(Workspace &workspace, size_t bytes);

    void resize(Size canvas) { size_ = canvas; }
    /// Of a canvas's size, and free between passes.
    [[nodiscard]] const cl::Buffer &scratch() const { return sums_; }

    /// The model for samples that were divided by `unit`.
    [[nodiscard]] CanvasNoise on_canvas(const NoiseModel &model, double unit) const;

    /// `variances` has each sample's, of which a cube takes the mean, or `least`.
    void denoise(const cl::Buffer &source, const cl::Buffer &variances, float least, const cl::Buffer &shares,
                 std::span<const CubePass> passes, const cl::Buffer &result);
    /// The same for a picture whose noise follows its level, so that a cube may hold samples with little and with much.
    /// Each pass sees it divided by the noise at the last one's result. `times` is the most that any sample is a mean
    /// of.
    void denoise_picture(const cl::Buffer &source, const cl::Buffer &variances, const CanvasNoise &noise, int times,
                         std::span<const CubePass> passes, const cl::Buffer &result);
    /// Adds to `result` what the source has more and is no noise, and so gives it the source's mean in every place.
    void restore(const cl::Buffer &source, const cl::Buffer &variances, float least, const cl::Buffer &shares,
                 std::span<const CubePass> passes, const cl::Buffer &result);
    /// The variance of the noise that denoise() has just left, unless its last pass kept the light.
    void find_errors(const cl::Buffer &errors);

    /// Runs a kernel of voxels.cl with an item for each sample.
    template <typename... Arguments>
    void for_voxels(const char *name, const Arguments &...arguments) const {
        cl::Kernel each = kernel(name);
        set_arguments(each, 0, size_argument(), arguments...);
        device_.launch(each, cl::NDRange(size_.width, size_.height, size_.depth), {32, 4, 1});
        device_.pacer().count(device_.queue(), size_.samples());
    }
    [[nodiscard]] cl::Kernel kernel(const char *name) const { return {program_, name}; }
    [[nodiscard]] Size size() const { return size_; }
    [[nodiscard]] cl_int4 size_argument() const { return to_argument(sides_of(size_)); }

private:
    Device &device_;
    bool in_vectors_;
    cl::Program program_;
    cl::Buffer sums_, weights_;
    cl::Buffer source_, variances_, result_; ///< For the calls of denoise() that the others make.
    Size size_{};
    int last_grids_ = 0;
};

} // namespace quell
