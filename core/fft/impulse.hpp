#pragma once

#include "fft/spectra.hpp"
#include "frame/extents.hpp"
#include "frame/method.hpp"

namespace quell {

/// A filter's kernel or PSF as checked floats on the device: from the second input, or a Gaussian.
class Impulse {
public:
    /// What to divide a kernel by.
    enum class Scale { sum, full_scale };

    /// `name` is for messages. `advice` ends the one about a sum of 0.
    Impulse(Device &device, const Layout &layout, const Frames &second, double background, Scale scale,
            quell_centre centre, const char *name, const char *advice);
    Impulse(Device &device, const Layout &layout, double fwhm);
    Impulse(const Impulse &) = delete;
    Impulse &operator=(const Impulse &) = delete;

    /// Looks at the second input, for these planes of the first. Returns whether the kernel has changed.
    bool take(const Position &position, unsigned planes);

    /// The plane of the kernel that serves a plane of the frame, which the rest take as their argument.
    [[nodiscard]] int serving(int plane) const;
    /// How far the kernel reaches from its centre, in the plane's samples.
    [[nodiscard]] Size reach(int plane) const;
    /// Writes the kernel's spectrum, divided by what is returned so that no term overflows.
    double transform(int plane, Spectra &spectra, const cl::Buffer &spectrum) const;
    /// The same, where the kernel is a picture of a gain.
    double sample(int plane, const Spectra &spectra, const cl::Buffer &gain) const;

private:
    [[nodiscard]] const Plane &own_plane(int plane) const { return floats_.layout().planes()[serving(plane)]; }
    /// Of the kernel's samples, in the plane's.
    [[nodiscard]] cl_float2 spacing(int plane) const;
    /// In the kernel's own samples.
    [[nodiscard]] cl_int2 centre(int plane) const;
    void check(int own) const;
    void find_centre(int own);

    const Device &device_;
    const Layout &layout_;
    Frames floats_;
    std::array<Extent, QUELL_MAX_PLANES> extents_{};
    Scale scale_ = Scale::sum;
    int64_t seen_ = -1; ///< Position's `second_count` at the last look.

    const Frames *second_ = nullptr; ///< The rest serves a second input only.
    float background_ = 0;
    quell_centre centre_ = QUELL_CENTRE_MIDDLE;
    cl_int2 off_middle_{}; ///< Of the centre, in samples of the first plane.
    const char *name_ = "", *advice_ = "";
    std::optional<Extents> measure_;
    cl::Buffer findings_;
    cl::Kernel take_;
};

} // namespace quell
