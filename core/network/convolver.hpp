#pragma once

#include <array>

#include "cl/device.hpp"
#include "network/models.hpp"

namespace quell {

/// The one place that chooses between the kernels. Throws if the device cannot run a forced one.
quell_network_kernel choose_network_kernel(const Traits &traits, quell_network_kernel wanted);

/// Runs single layers on one of the three convolution kernels.
class Convolver {
public:
    /// Tests give `multiply_add`, to stand in for network/mma.cl on a device without tensor cores.
    Convolver(const Device &device, quell_network_kernel kernel, std::string_view multiply_add = {});

    /// A layer's weights, as the kernel reads them.
    [[nodiscard]] cl::Buffer upload(Device &device, const LayerWeights &layer) const;
    /// `size` is the output's, before any enlarging. `skip` is unused if the layer has none.
    void run(const LayerWeights &layer, const cl::Buffer &weights, cl_int2 size, const cl::Buffer &in,
             const cl::Buffer &skip, const cl::Buffer &out);

private:
    [[nodiscard]] bool is_winograd(const LayerWeights &layer) const { return has_winograd_ && layer.taps == 3; }

    const Device &device_;
    quell_network_kernel kernel_;
    bool has_winograd_; ///< It takes more local memory than a GPU has.
    std::array<cl::Kernel, 3> by_taps_;
};

} // namespace quell
