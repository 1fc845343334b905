#pragma once

#include "network/convolver.hpp"

namespace quell {

/// Chains of layers that run one at a time, with the memory for their activations, which network/activations.cl lays
/// out.
class Networks {
public:
    /// The weights must outlive this. No input will have more than `most_samples`.
    Networks(Device &device, std::span<const Layers> chains, Convolver convolver, size_t most_samples);

    /// The sides of an input are multiples of this, and moving it by a multiple moves the output alike.
    [[nodiscard]] static int alignment(Layers layers);
    /// How far from an output sample the inputs that it depends on may lie. A multiple of the alignment.
    [[nodiscard]] static int reach(Layers layers);

    [[nodiscard]] const Convolver &convolver() const { return convolver_; }
    [[nodiscard]] const Convolver::Step &first_step(size_t chain) const { return chains_[chain][0]; }
    /// run() leaves it as it is.
    [[nodiscard]] const cl::Buffer &input() const { return input_; }
    /// Enqueues a chain, and returns its output, which lasts until the next call. If it `is_opened`, its first layer
    /// has been made.
    const cl::Buffer &run(size_t chain, cl_int2 size, bool is_opened = false);

private:
    Convolver convolver_;
    cl::Buffer input_;
    std::vector<std::vector<Convolver::Step>> chains_;
};

} // namespace quell
