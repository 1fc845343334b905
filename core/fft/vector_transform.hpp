#pragma once

#include "fft/transform.hpp"

namespace quell {

/// As Transform, in the vectors of a CPU, which runs VkFFT's work-groups several times as slowly: the host's side of
/// vectors.cl. One program serves all sizes. The depth must be a fast length too.
class VectorTransform {
public:
    /// The device must outlive this.
    VectorTransform(const Device &device, Size size);

    void forward(const cl::Buffer &buffer);
    void inverse(const cl::Buffer &buffer);
    /// Both, with a product between them as in Spectra::multiply.
    void filter(const cl::Buffer &canvas, const cl::Buffer &gain, bool conjugate, double factor);

private:
    /// Mirrors vectors.cl.
    enum Way : cl_int { there = 1, back = 2 };

    void rows(const cl::Buffer &buffer, Way way);
    void columns(const cl::Buffer &buffer, Way way);
    /// With both ways, the spectrum is multiplied by the gain in between.
    void piles(const cl::Buffer &buffer, int ways, const cl::Buffer &gain, cl_float2 factors);
    void launch(const cl::Kernel &kernel) const;

    const Device &device_;
    Size size_;
    size_t items_;
    cl::Buffer across_, down_, deep_; ///< The roots of unity for each axis.
    cl::Buffer scratch_;
    cl::Kernel rows_, strided_;
};

} // namespace quell
