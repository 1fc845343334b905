#include "fft/vector_transform.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels.hpp"

namespace quell {
namespace {

/// More than one, so that a core that is busy with something else holds up little.
constexpr size_t items_for_core = 4;

cl::Buffer roots_of_unity(const Device &device, int length) {
    std::vector<cl_float2> roots(length);
    for (int index = 0; index < length; index++) {
        const double angle = -2 * std::numbers::pi * index / length;
        roots[index] = {{static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))}};
    }
    return {device.context(), CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, roots.size() * sizeof(cl_float2), roots.data()};
}

} // namespace

VectorTransform::VectorTransform(const Device &device, Size size)
    : device_(device), size_(size), items_(items_for_core * device.traits().compute_units),
      across_(roots_of_unity(device, size.width)), down_(roots_of_unity(device, size.height)),
      deep_(roots_of_unity(device, size.depth)),
      scratch_(device.context(), CL_MEM_READ_WRITE,
               items_ * 2 * (std::max({size.width, size.height, size.depth}) + 2) * sizeof(cl_float16)) {
    const cl::Program program =
        device.build({kernels::frame::samples, kernels::fft::vectors}, Defines().set("HAS_IMAGES", 0));
    rows_ = cl::Kernel(program, "transform_rows");
    strided_ = cl::Kernel(program, "transform_strided");
}

void VectorTransform::launch(const cl::Kernel &kernel) const {
    device_.launch(kernel, {items_}, {1});
    device_.pacer().count(device_.queue(), transform_steps / 3 * size_.samples());
}

void VectorTransform::rows(const cl::Buffer &buffer, Way way) {
    set_arguments(rows_, 0, buffer, scratch_, across_, size_.width, cl_ulong{size_.rows()}, cl_int{way});
    launch(rows_);
}

void VectorTransform::columns(const cl::Buffer &buffer, Way way) {
    set_arguments(strided_, 0, buffer, scratch_, down_, size_.height, static_cast<cl_ulong>(size_.width) / 2 + 1,
                  size_.depth, cl_int{way}, buffer, cl_float2{});
    launch(strided_);
}

void VectorTransform::piles(const cl::Buffer &buffer, int ways, const cl::Buffer &gain, cl_float2 factors) {
    set_arguments(strided_, 0, buffer, scratch_, deep_, size_.depth,
                  (static_cast<cl_ulong>(size_.width) / 2 + 1) * size_.height, 1, ways, gain, factors);
    launch(strided_);
}

void VectorTransform::forward(const cl::Buffer &buffer) {
    rows(buffer, there);
    columns(buffer, there);
    piles(buffer, there, buffer, {});
}

void VectorTransform::inverse(const cl::Buffer &buffer) {
    piles(buffer, back, buffer, {});
    columns(buffer, back);
    rows(buffer, back);
}

void VectorTransform::filter(const cl::Buffer &canvas, const cl::Buffer &gain, bool conjugate, double factor) {
    rows(canvas, there);
    columns(canvas, there);
    piles(canvas, there | back, gain, {{static_cast<float>(factor), static_cast<float>(conjugate ? -factor : factor)}});
    columns(canvas, back);
    rows(canvas, back);
}

} // namespace quell
