#include "fft/spectra.hpp"

#include <cmath>

#include "kernels.hpp"

namespace quell {
namespace {

/// Of the picture's range, for one side. 1 in 1000 is promised, and a corner has two.
constexpr double tolerance = 5e-4;

} // namespace

/// The part left out meets at worst an edge, which takes its sum, or noise, which takes a few times its norm.
int reach_along(std::span<const cl_float2> lines, double scale) {
    const int length = static_cast<int>(lines.size());
    int reach = 0;
    for (const int side : {-1, 1}) {
        double sum = 0;
        double squares = 0;
        for (int distance = length / 2; distance > reach; distance--) {
            const cl_float2 &line = lines[(length + side * distance) % length];
            sum += line.s[0];
            squares += line.s[1];
            if ((std::abs(sum) + 2 * std::sqrt(squares)) * scale > tolerance)
                reach = distance;
        }
    }
    return reach;
}

Spectra::Spectra(const Device &device, Size size, bool in_vectors)
    : device_(device), size_(size),
      program_(device.build({kernels::frame::samples, kernels::fft::spectra, kernels::fft::gains, kernels::fft::lucy},
                            Defines().set("HAS_IMAGES", 0))),
      multiply_(kernel("multiply")) {
    if (in_vectors)
        vectors_.emplace(device, size);
    else
        vkfft_.emplace(device, size);
}

void Spectra::multiply(const cl::Buffer &a, const cl::Buffer &b, const cl::Buffer &product, bool conjugate,
                       double factor) {
    set_arguments(multiply_, 0, a, b, product, vectors(), conjugate ? -1.0F : 1.0F, static_cast<float>(factor));
    launch_vectors(multiply_);
}

void Spectra::filter(const cl::Buffer &canvas, const cl::Buffer &gain, bool conjugate) {
    const double factor = 1 / size_.samples();
    if (vectors_)
        return vectors_->filter(canvas, gain, conjugate, factor);
    forward(canvas);
    multiply(canvas, gain, canvas, conjugate, factor);
    inverse(canvas);
}

Size Spectra::reach_of(const cl::Buffer &gain, const cl::Buffer &scratch) {
    const int width = size_.width;
    const int height = size_.height;
    device_.queue().enqueueCopyBuffer(gain, scratch, 0, 0, bytes());
    inverse(scratch);

    std::vector<cl_float2> lines(width + height);
    const size_t line_bytes = lines.size() * sizeof(cl_float2);
    const cl::Buffer sums(device_.context(), CL_MEM_WRITE_ONLY, line_bytes);
    cl::Kernel sum_lines = kernel("sum_lines");
    set_arguments(sum_lines, 0, scratch, size_argument(), sums);
    device_.launch(sum_lines, {lines.size()}, {32});
    device_.queue().enqueueReadBuffer(sums, CL_TRUE, 0, line_bytes, lines.data());
    const double scale = 1 / size().samples();
    return {reach_along(std::span(lines).first(width), scale), reach_along(std::span(lines).last(height), scale)};
}

} // namespace quell
