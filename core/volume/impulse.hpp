#pragma once

#include "fft/spectra.hpp"
#include "volume/volume.hpp"

namespace quell {

/// A volume's kernel or PSF as checked floats on the host. Its centre is its middle at first.
class VolumeImpulse {
public:
    /// `name` is for messages.
    VolumeImpulse(const Volume &volume, double background, const char *name);
    /// A Gaussian with these widths along z, y and x.
    explicit VolumeImpulse(std::span<const double, 3> fwhm);

    /// Makes the samples sum to 1. `advice` ends the message if they sum to 0.
    void normalize(const char *advice);
    /// Makes their magnitudes sum to 1, so that no term overflows. Returns what they were divided by.
    double tame();
    void centre_on_peak();

    [[nodiscard]] Size size() const { return size_; }
    [[nodiscard]] Triple centre() const { return centre_; }
    [[nodiscard]] double sum() const { return sum_; }
    /// How far it reaches from its centre.
    [[nodiscard]] int reach(size_t axis) const;
    /// The sums of the samples at each position on an axis.
    [[nodiscard]] std::vector<double> sums_along(size_t axis) const;
    void transform(Spectra &spectra, const cl::Buffer &spectrum) const;

private:
    void measure();
    void divide_by(double divisor);

    std::string subject_;
    Size size_{};
    Triple centre_{};
    std::vector<float> samples_;
    double sum_ = 0, magnitudes_ = 0;
};

} // namespace quell
