#pragma once

#include "network/convolver.hpp"

namespace quell {

/// A chain of layers with the memory for its activations, which network/activations.cl lays out.
class Network {
public:
    /// `weights` must outlive this. No input will have more than `most_samples`.
    Network(Device &device, const NetworkWeights &weights, Convolver convolver, size_t most_samples);

    /// The sides of an input are multiples of this, and moving it by a multiple moves the output alike.
    [[nodiscard]] static int alignment(const NetworkWeights &weights);
    /// How far from an output sample the inputs that it depends on may lie. A multiple of the alignment.
    [[nodiscard]] static int reach(const NetworkWeights &weights);

    /// run() leaves it as it is.
    [[nodiscard]] const cl::Buffer &input() const { return input_; }
    [[nodiscard]] const cl::Buffer &output() const { return steps_.back().output; }
    void run(cl_int2 size);

private:
    struct Step {
        cl::Buffer weights, output;
    };

    const NetworkWeights &weights_;
    Convolver convolver_;
    cl::Buffer input_;
    std::vector<Step> steps_;
};

} // namespace quell
