#pragma once

#include "denoise/motion.hpp"
#include "noise/model.hpp"

namespace quell {

struct Stage {
    int phases; ///< Blocks that cover each sample: 4, 8 or 16.
    bool piloted;
    bool merges_similar = false;
};

/// The model as the kernels take it. Its variance must not be 0.
Noise kernel_noise(const NoiseModel &model);

/// Runs denoise/shrink.cl on one plane at a time.
class Stages {
public:
    Stages(Device &device, const Workspace &workspace, const Motion &motion, const std::vector<Stage> &stages);

    [[nodiscard]] int count() const { return static_cast<int>(stages_.size()); }
    /// Runs stage `index`. A piloted one takes `result` as its pilot.
    void run(int index, const Window &window, int plane, const NoiseModel &model, double strength);
    /// The last stage's result, padded like the plane.
    [[nodiscard]] const cl::Buffer &result() const { return result_; }

private:
    struct Kernels {
        int phases;
        cl::Kernel shrink, gather;
    };

    const Workspace &workspace_;
    const Motion &motion_;
    std::vector<Kernels> stages_;
    cl::Buffer sheets_, weights_, result_;
};

} // namespace quell
