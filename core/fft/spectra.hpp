#pragma once

#include <optional>

#include "fft/vector_transform.hpp"

namespace quell {

/// How far a response reaches from its centre before the rest of it no longer matters to a picture. `lines` are the
/// sums, and the sums of squares, across a response that is wrapped round 0, and are to be taken times `scale`.
int reach_along(std::span<const cl_float2> lines, double scale);

/// A planned transform with the arithmetic on its spectra: the host's side of spectra.cl.
class Spectra {
public:
    /// The device must outlive this. `in_vectors` takes VectorTransform in place of VkFFT.
    Spectra(const Device &device, Size size, bool in_vectors = false);

    [[nodiscard]] const Device &device() const { return device_; }
    [[nodiscard]] Size size() const { return size_; }
    [[nodiscard]] size_t bytes() const { return Transform::bytes(size()); }
    [[nodiscard]] cl_int2 size_argument() const { return {{size_.width, static_cast<int>(size_.rows())}}; }

    void forward(const cl::Buffer &buffer) { vkfft_ ? vkfft_->forward(buffer) : vectors_->forward(buffer); }
    /// Leaves the samples times their number.
    void inverse(const cl::Buffer &buffer) { vkfft_ ? vkfft_->inverse(buffer) : vectors_->inverse(buffer); }

    /// product = a b factor, or with b's conjugate. Any two of the three may be one buffer.
    void multiply(const cl::Buffer &a, const cl::Buffer &b, const cl::Buffer &product, bool conjugate, double factor);
    /// Filters the real samples in `canvas` with a gain.
    void filter(const cl::Buffer &canvas, const cl::Buffer &gain, bool conjugate);
    /// reach_along() on both axes of a plane's gain. Overwrites `scratch`, and waits for the device.
    Size reach_of(const cl::Buffer &gain, const cl::Buffer &scratch);

    /// A kernel of gains.cl or lucy.cl.
    [[nodiscard]] cl::Kernel kernel(const char *name) const { return {program_, name}; }
    /// Runs one of gains.cl that writes `result`, with an item for each of `columns` in each row.
    template <typename... Arguments>
    void make(const char *name, int columns, const cl::Buffer &result, const Arguments &...arguments) const {
        cl::Kernel made = kernel(name);
        set_arguments(made, 0, result, size_argument(), arguments...);
        device_.launch(made, cl::NDRange(columns, size_.rows()), {64, 2});
    }
    template <typename... Arguments>
    void make_gain(const char *name, const cl::Buffer &gain, const Arguments &...arguments) const {
        make(name, size().width / 2 + 1, gain, arguments...);
    }

    /// The float4s in a buffer, and a launch with an item for each.
    [[nodiscard]] cl_ulong vectors() const { return bytes() / sizeof(cl_float4); }
    void launch_vectors(const cl::Kernel &kernel) const { device_.launch(kernel, {vectors()}, {256}); }

private:
    const Device &device_;
    Size size_;
    std::optional<Transform> vkfft_;
    std::optional<VectorTransform> vectors_;
    cl::Program program_;
    cl::Kernel multiply_;
};

} // namespace quell
