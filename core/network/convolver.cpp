#include "network/convolver.hpp"

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "kernels.hpp"
#include "network/packing.hpp"

namespace quell {
namespace {

/// Mirrors Layer in network/layer.cl.
struct LayerShape {
    cl_int2 size;
    cl_int in_groups, out_groups;
    cl_int rectified, has_skip, enlarges;
    cl_int inputs;
};
static_assert(sizeof(LayerShape) == 32);
/// KERNEL_PARAMS in network/layer.cl.
constexpr cl_uint shared_arguments = 5;

/// For 1, 2 and 3 taps.
constexpr std::array tensor_rows = {2, 2, 3};
constexpr int tensor_registers = 128;
constexpr int cpu_strip = 48;
constexpr int most_winograd_inputs = 128;
/// As Pacer counts, a multiplication and an addition.
constexpr double steps_for_product = 2.0 / 15;

} // namespace

quell_network_kernel choose_network_kernel(const Traits &traits, quell_network_kernel wanted) {
    if (wanted == QUELL_NETWORK_KERNEL_TENSOR && !traits.tensor_cores)
        throw Error(QUELL_ERROR_LIMIT, "kernel=tensor needs an NVIDIA GPU from Ampere on, which ", traits.name,
                    " is not");
    if (wanted != QUELL_NETWORK_KERNEL_AUTO)
        return wanted;
    return traits.tensor_cores ? QUELL_NETWORK_KERNEL_TENSOR
           : traits.gpu        ? QUELL_NETWORK_KERNEL_GPU
                               : QUELL_NETWORK_KERNEL_CPU;
}

Convolver::Convolver(const Device &device, quell_network_kernel kernel, std::string_view multiply_add)
    : device_(device), kernel_(kernel),
      has_winograd_(kernel == QUELL_NETWORK_KERNEL_CPU &&
                    device.traits().has_local_floats(36 * (most_winograd_inputs * cpu_strip / 4 + 16))) {
    Defines defines;
    defines.set("PTX", device.traits().nvidia);
    std::string source;
    if (kernel == QUELL_NETWORK_KERNEL_TENSOR) {
        source = text(multiply_add.empty() ? kernels::network::mma : multiply_add, kernels::network::tensor_cores);
        defines.set("ROWS_1", tensor_rows[0]).set("ROWS_2", tensor_rows[1]).set("ROWS_3", tensor_rows[2]);
    } else if (kernel == QUELL_NETWORK_KERNEL_GPU) {
        source = kernels::network::gpu;
        defines.set("ROWS", device.traits().shapes.network_rows);
    } else {
        source = text(kernels::network::cpu, has_winograd_ ? kernels::network::winograd : "");
        defines.set("STRIP", cpu_strip).set("MOST_GROUPS", most_winograd_inputs / group_channels);
    }
    if (kernel == QUELL_NETWORK_KERNEL_TENSOR && device.traits().nvidia)
        defines.limit_registers(device.traits(), tensor_registers);
    const cl::Program program = device.build(
        {kernels::frame::samples, kernels::network::activations, kernels::network::layer, source}, defines);
    for (int taps = 1; taps <= 3; taps++) {
        cl::Kernel &own = by_taps_[taps - 1];
        if (kernel != QUELL_NETWORK_KERNEL_CPU)
            own = cl::Kernel(program, text("convolve_", taps).c_str());
        else if (taps == 3 && has_winograd_)
            own = cl::Kernel(program, "convolve_winograd");
        else
            set_arguments(own = cl::Kernel(program, "convolve"), shared_arguments, taps);
    }
}

cl::Buffer Convolver::upload(Device &device, const LayerWeights &layer) const {
    require(!is_winograd(layer) || layer.inputs <= most_winograd_inputs, "A layer of the network is too wide");
    if (kernel_ == QUELL_NETWORK_KERNEL_TENSOR)
        return device.table(pack_for_tensor_cores(layer));
    if (is_winograd(layer))
        return device.table(pack_for_winograd(layer));
    return device.table(kernel_ == QUELL_NETWORK_KERNEL_GPU ? pack_for_gpu(layer) : pack_for_cpu(layer));
}

void Convolver::run(const LayerWeights &layer, const cl::Buffer &weights, cl_int2 size, const cl::Buffer &in,
                    const cl::Buffer &skip, const cl::Buffer &out) {
    const int groups = layer.outputs / group_channels;
    cl::Kernel &kernel = by_taps_[layer.taps - 1];
    set_arguments(
        kernel, 0, in, weights, skip, out,
        LayerShape{size, layer.input_groups(), groups, layer.rectified, layer.skip >= 0, layer.enlarges, layer.inputs});
    const auto [width, height] = size.s;
    cl::NDRange items(divide_up(width, cpu_strip), divide_up(height, is_winograd(layer) ? 4 : 1), 1);
    cl::NDRange group(1, 1, 1);
    if (kernel_ == QUELL_NETWORK_KERNEL_TENSOR) {
        items = cl::NDRange(size_t{32} * divide_up(width, 16), divide_up(height, tensor_rows[layer.taps - 1]), groups);
        // Warps that work on the same samples share them in the cache.
        const int together = groups % 2 == 0 ? 2 : groups % 3 == 0 ? 3 : 1;
        group = cl::NDRange(32, 4 / together, together);
    } else if (kernel_ == QUELL_NETWORK_KERNEL_GPU) {
        items = cl::NDRange(size_t{4} * width, divide_up(height, device_.traits().shapes.network_rows), groups);
        group = cl::NDRange(64, 2, 1);
    }
    const double products = 1.0 * width * height * layer.inputs * layer.outputs * layer.taps * layer.taps;
    // Tensor cores are some ten times as fast.
    device_.launch_in_parts(kernel, items, group, 1,
                            products * steps_for_product / (kernel_ == QUELL_NETWORK_KERNEL_TENSOR ? 10 : 1));
}

} // namespace quell
