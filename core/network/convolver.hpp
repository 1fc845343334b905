#pragma once

#include <array>

#include "cl/device.hpp"
#include "network/models.hpp"

namespace quell {

/// The one place that chooses between the kernels. Throws if the device cannot run a forced one.
quell_network_kernel choose_network_kernel(const Traits &traits, quell_network_kernel wanted);

/// Runs single layers on the kernels for one kind of device.
class Convolver {
public:
    /// A layer on the device.
    struct Step {
        const LayerWeights &layer;
        cl::Buffer weights, output;
        /// Layers on tensor cores take turns, so that each begins with the rows that the last has left in the cache.
        bool goes_up;
    };

    /// Tests give `instructions`, to stand in for network/mma.cl on a device without tensor cores.
    Convolver(const Device &device, quell_network_kernel kernel, std::string_view instructions = {});

    /// PLANAR in network/activations.cl.
    [[nodiscard]] bool is_planar() const { return kernel_ != QUELL_NETWORK_KERNEL_CPU; }
    /// A layer's weights, as the kernel reads them.
    [[nodiscard]] cl::Buffer upload(Device &device, const LayerWeights &layer) const;

    /// Whether the kernel that writes a chain's input can make this first layer too.
    [[nodiscard]] bool can_open_with(const LayerWeights &layer) const;
    /// What its program then needs.
    [[nodiscard]] std::string opening_source(Defines &defines) const;
    /// Sets its arguments from `first` on: the weights, the output and the layer.
    static void set_opening(cl::Kernel &kernel, cl_uint first, const Step &step, cl_int2 size);
    /// Whether the launch of `layer` can make `next` too.
    [[nodiscard]] bool can_end_with(const LayerWeights &layer, const LayerWeights &next) const;

    /// `size` is the output's, before any enlarging. `skip` is unused if the layer has none. With an `ending`, the
    /// step's output gets the result of that.
    void run(const Step &step, cl_int2 size, const cl::Buffer &in, const cl::Buffer &skip, const Step *ending);

private:
    [[nodiscard]] bool is_winograd(int taps) const { return has_winograd_ && taps == 3; }
    [[nodiscard]] cl::Kernel build(int taps) const;

    const Device &device_;
    quell_network_kernel kernel_;
    std::string_view instructions_;
    bool has_winograd_; ///< It takes more local memory than a GPU has.
    std::array<cl::Kernel, 3> by_taps_;
};

} // namespace quell
