#pragma once

#include "network/convolver.hpp"

namespace quell {

/// Chains of layers that run one at a time, with the memory for their activations, which network/activations.cl lays
/// out.
class Networks {
public:
    /// The layers at the ends of a chain that the caller's own kernels make.
    struct Ends {
        size_t opened = 0;
        size_t closed = 0; ///< On tensor cores, they begin with a 3x3 layer.
    };
    struct Chain {
        Layers layers;
        Ends ends;
    };

    /// The weights must outlive this. No input will have more than `most_samples`.
    Networks(Device &device, std::span<const Chain> chains, Convolver convolver, size_t most_samples);

    /// The sides of an input are multiples of this, and moving it by a multiple moves the output alike.
    [[nodiscard]] static int alignment(Layers layers);
    /// How far from an output sample the inputs that it depends on may lie. A multiple of the alignment.
    [[nodiscard]] static int reach(Layers layers);

    [[nodiscard]] const Convolver &convolver() const { return convolver_; }
    [[nodiscard]] Ends ends(size_t chain) const { return chains_[chain].ends; }
    [[nodiscard]] std::span<const Convolver::Step> steps(size_t chain) const { return steps_[chain]; }
    /// For chains that are not opened. run() leaves it as it is.
    [[nodiscard]] const cl::Buffer &input() const { return input_; }
    /// Enqueues the layers between the ends, and returns the last one's output, which lasts until the next call.
    const cl::Buffer &run(size_t chain, cl_int2 size);
    /// Then launches the caller's kernel for closed layers on tensor cores, as Convolver::run_tiles does.
    void close(size_t chain, cl_int2 size, cl::Kernel &kernel) const;

private:
    /// Whether run() launches a kernel for this layer.
    [[nodiscard]] bool is_launched(const Chain &chain, size_t index) const;
    [[nodiscard]] Convolver::Pass pass_of(size_t chain, size_t index, cl_int2 size) const;

    Convolver convolver_;
    cl::Buffer input_;
    std::vector<Chain> chains_;
    std::vector<std::vector<Convolver::Step>> steps_;
    std::vector<std::vector<int>> scales_;
};

} // namespace quell
