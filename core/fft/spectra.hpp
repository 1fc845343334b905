#pragma once

#include "fft/transform.hpp"

namespace quell {

/// A planned transform with the arithmetic on its spectra: the host's side of spectra.cl.
class Spectra {
public:
    /// The device must outlive this.
    Spectra(const Device &device, Size size);

    [[nodiscard]] const Device &device() const { return device_; }
    [[nodiscard]] Transform &transform() { return transform_; }
    [[nodiscard]] Size size() const { return transform_.size(); }
    [[nodiscard]] size_t bytes() const { return Transform::bytes(size()); }
    [[nodiscard]] cl_int2 size_argument() const { return {{size().width, size().height}}; }

    /// product = a b factor, or with b's conjugate. Any two of the three may be one buffer.
    void multiply(const cl::Buffer &a, const cl::Buffer &b, const cl::Buffer &product, bool conjugate, double factor);
    /// Filters the real samples in `canvas` with a gain.
    void filter(const cl::Buffer &canvas, const cl::Buffer &gain, bool conjugate);
    /// How far the response to an impulse reaches on each axis before the rest of it no longer matters to a picture.
    /// Overwrites `scratch`, and waits for the device.
    Size reach_of(const cl::Buffer &gain, const cl::Buffer &scratch);

    /// A kernel of gains.cl or lucy.cl.
    [[nodiscard]] cl::Kernel kernel(const char *name) const { return {program_, name}; }
    /// Runs one of gains.cl that writes `result`, with an item for each of `columns` in each row.
    template <typename... Arguments>
    void make(const char *name, int columns, const cl::Buffer &result, const Arguments &...arguments) const {
        cl::Kernel made = kernel(name);
        set_arguments(made, 0, result, size_argument(), arguments...);
        device_.launch(made, cl::NDRange(columns, size().height), {64, 2});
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
    Transform transform_;
    cl::Program program_;
    cl::Kernel multiply_;
};

} // namespace quell
