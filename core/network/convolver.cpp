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

constexpr size_t warp_items = 32;
/// The defines of network/tensor_tiles.cl.
constexpr int tile_across = 2, tile_down = 2, tile_rows = 4;
constexpr int tile_registers = 128, strip_registers = 96;
/// STRIPS and ITEMS in network/gpu_winograd.cl.
constexpr int gpu_strips = 4;
constexpr size_t gpu_winograd_items = size_t{6} * gpu_strips * 4;
constexpr int cpu_strip = 48;
constexpr int most_winograd_inputs = 128;
/// As Pacer counts, a multiplication and an addition. Tensor cores are some ten times as fast.
constexpr double steps_for_product = 2.0 / 15, tensor_speed = 10;

LayerShape shape_of(const LayerWeights &layer, cl_int2 size) {
    return {size,           layer.input_groups(), layer.output_groups(), layer.rectified, layer.skip >= 0,
            layer.enlarges, layer.inputs};
}

/// STRIP in network/tensor_strips.cl.
int strip_for(int taps) {
    return 32 / taps;
}

void define_strips(Defines &defines, const Traits &traits, int taps) {
    defines.set("TAPS", taps).set("STRIP", strip_for(taps)).limit_registers(traits, strip_registers);
}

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

Convolver::Convolver(const Device &device, quell_network_kernel kernel, std::string_view instructions)
    : device_(device), kernel_(kernel), instructions_(instructions.empty() ? kernels::network::mma : instructions),
      has_winograd_(kernel == QUELL_NETWORK_KERNEL_GPU ||
                    (kernel == QUELL_NETWORK_KERNEL_CPU &&
                     device.traits().has_local_floats(36 * (most_winograd_inputs * cpu_strip / 4 + 16)))),
      by_taps_{build(1), build(2), build(3)} {}

cl::Kernel Convolver::build(int taps) const {
    const Traits &traits = device_.traits();
    Defines defines;
    defines.set("PTX", traits.nvidia).set("PLANAR", is_planar());
    std::string source;
    if (kernel_ == QUELL_NETWORK_KERNEL_CPU) {
        source = text(kernels::network::cpu,
                      has_winograd_ ? text(kernels::network::terms, kernels::network::cpu_winograd) : "");
        defines.set("STRIP", cpu_strip).set("MOST_GROUPS", most_winograd_inputs / group_channels);
    } else if (is_winograd(taps)) {
        source = text(kernels::network::terms, kernels::network::gpu_winograd);
        defines.set("STRIP", traits.shapes.network_columns).set("STRIPS", gpu_strips);
    } else if (kernel_ == QUELL_NETWORK_KERNEL_GPU) {
        source = kernels::network::gpu;
        defines.set("TAPS", taps).set("ROWS", traits.shapes.network_rows);
    } else if (taps == 3) {
        source = text(instructions_, kernels::network::tensor_cores, kernels::network::tensor_tiles);
        defines.set("ACROSS", tile_across).set("DOWN", tile_down).set("ROWS", tile_rows);
        defines.limit_registers(traits, tile_registers);
    } else {
        source = text(instructions_, kernels::network::tensor_cores, kernels::network::tensor_strips);
        define_strips(defines.set("OPENS", 0), traits, taps);
    }
    return {device_.build({kernels::frame::samples, kernels::network::activations, kernels::network::layer, source},
                          defines),
            is_winograd(taps) ? "convolve_winograd" : "convolve"};
}

cl::Buffer Convolver::upload(Device &device, const LayerWeights &layer) const {
    require(!is_winograd(layer.taps) || layer.inputs <= most_winograd_inputs, "A layer of the network is too wide");
    if (kernel_ == QUELL_NETWORK_KERNEL_TENSOR)
        return device.table(pack_for_tensor_cores(layer));
    if (kernel_ == QUELL_NETWORK_KERNEL_GPU)
        return device.table(is_winograd(layer.taps) ? pack_for_gpu_winograd(layer) : pack_for_gpu(layer));
    return device.table(is_winograd(layer.taps) ? pack_for_cpu_winograd(layer) : pack_for_cpu(layer));
}

bool Convolver::can_open_with(const LayerWeights &layer) const {
    return kernel_ == QUELL_NETWORK_KERNEL_TENSOR && layer.taps == 1 && !layer.enlarges;
}

std::string Convolver::opening_source(Defines &defines) const {
    define_strips(defines, device_.traits(), 1);
    return text(kernels::network::layer, instructions_, kernels::network::tensor_cores,
                kernels::network::tensor_strips);
}

void Convolver::set_opening(cl::Kernel &kernel, cl_uint first, const Step &step, cl_int2 size) {
    set_arguments(kernel, first, step.weights, step.output, shape_of(step.layer, size));
}

bool Convolver::can_end_with(const LayerWeights &layer, const LayerWeights &next) const {
    return kernel_ == QUELL_NETWORK_KERNEL_TENSOR && layer.taps == 3 && layer.outputs == group_channels &&
           next.taps == 1 && next.outputs == group_channels && next.rectified == 0 && next.skip < 0;
}

void Convolver::run(const Step &step, cl_int2 size, const cl::Buffer &in, const cl::Buffer &skip, const Step *ending) {
    const LayerWeights &layer = step.layer;
    cl::Kernel &kernel = by_taps_[layer.taps - 1];
    set_arguments(kernel, 0, in, step.weights, skip, step.output, shape_of(layer, size));
    const auto [width, height] = size.s;
    const size_t groups = layer.output_groups();
    const double steps = steps_for_product * width * height * layer.inputs * layer.outputs * layer.taps * layer.taps;
    if (kernel_ == QUELL_NETWORK_KERNEL_CPU) {
        if (!is_winograd(layer.taps))
            kernel.setArg(shared_arguments, layer.taps);
        const cl::NDRange items(divide_up(width, cpu_strip), divide_up(height, is_winograd(layer.taps) ? 4 : 1), 1);
        device_.launch_in_parts(kernel, items, {1, 1, 1}, 1, steps);
    } else if (is_winograd(layer.taps)) {
        const int columns = gpu_strips * device_.traits().shapes.network_columns;
        const cl::NDRange items(gpu_winograd_items * divide_up(width, columns), divide_up(height, 4), groups);
        device_.launch_in_parts(kernel, items, {gpu_winograd_items, 1, 1}, 1, steps);
    } else if (kernel_ == QUELL_NETWORK_KERNEL_GPU) {
        const cl::NDRange items(size_t{4} * width, divide_up(height, device_.traits().shapes.network_rows), groups);
        device_.launch_in_parts(kernel, items, {64, 2, 1}, 1, steps);
    } else if (layer.taps == 3) {
        set_arguments(kernel, shared_arguments, cl_int{step.goes_up}, (ending ? *ending : step).weights,
                      cl_int{ending != nullptr});
        const size_t group = warp_items * tile_across * tile_down;
        const cl::NDRange items(group * groups, divide_up(width, 16 * tile_across),
                                divide_up(height, tile_down * tile_rows));
        device_.launch_in_parts(kernel, items, {group, 1, 1}, 2, steps / tensor_speed);
    } else {
        kernel.setArg(shared_arguments, cl_int{step.goes_up});
        const size_t together = groups % 4 == 0 ? 4 : groups % 3 == 0 ? 3 : groups % 2 == 0 ? 2 : 1;
        const cl::NDRange items(warp_items * groups, divide_up(width, strip_for(layer.taps)), height);
        device_.launch_in_parts(kernel, items, {warp_items * together, 4 / together, 1}, 2, steps / tensor_speed);
    }
}

} // namespace quell
