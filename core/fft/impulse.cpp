#include "fft/impulse.hpp"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "fft/psf.hpp"
#include "kernels.hpp"

namespace quell {
namespace {

/// Mirror impulse.cl.
constexpr cl_int changed = 1, not_finite = 2;

Layout gaussian_layout(double fwhm) {
    quell_format format;
    quell_format_defaults(&format, sizeof format);
    format.width = format.height = static_cast<int>(gaussian(fwhm).size());
    return Layout(format).as_floats();
}

double samples_in(const Plane &plane) {
    return 1.0 * plane.width * plane.height;
}

} // namespace

Impulse::Impulse(Device &device, const Layout &layout, const Frames &second, double background, Scale scale,
                 quell_centre centre, const char *name, const char *advice)
    : device_(device), layout_(layout), floats_(device, second.layout().as_floats(), 1, "the kernel"), scale_(scale),
      second_(&second), background_(static_cast<float>(background)), centre_(centre), name_(name), advice_(advice),
      measure_(std::in_place, device, floats_), findings_(device.allocate(sizeof(cl_int), "the kernel")) {
    const Layout &own = second.layout();
    if (own.colour_plane_count() > 1 &&
        (own.format().colour != layout.format().colour || layout.colour_plane_count() == 1))
        device.log()(QUELL_LOG_WARNING, "The ", name, " has other colours than the frame: only its ",
                     own.format().colour == QUELL_COLOUR_RGB ? "green" : "luma", " is used");
    device.queue().enqueueFillBuffer(floats_.buffer(), cl_float{NAN}, 0,
                                     floats_.layout().bytes()); // Unlike any kernel.
    Defines defines;
    second.define_source(defines);
    take_ = cl::Kernel(device.build({kernels::frame::samples, kernels::fft::impulse}, defines), "take_kernel");
}

Impulse::Impulse(Device &device, const Layout &layout, double fwhm)
    : device_(device), layout_(layout), floats_(device, gaussian_layout(fwhm), 1, "the PSF") {
    const int side = floats_.layout().format().width;
    const std::vector<double> bell = gaussian(fwhm);
    std::vector<float> samples;
    double sum = 0;
    for (const double row : bell)
        for (const double column : bell)
            sum += samples.emplace_back(static_cast<float>(row * column));
    device.queue().enqueueWriteBuffer(floats_.buffer(), CL_TRUE, 0, samples.size() * sizeof(float), samples.data());
    const auto mean = static_cast<float>(sum / side / side);
    extents_[0] = {0, 1, mean, mean};
}

bool Impulse::take(const Position &position, unsigned planes) {
    const int64_t before = std::exchange(seen_, position.second_count);
    if (!second_ || before == seen_)
        return before != seen_;
    unsigned own_planes = 0;
    for (int plane = 0; plane < layout_.plane_count(); plane++)
        own_planes |= has_plane(planes, plane) ? 1U << serving(plane) : 0;

    cl_int findings = 0;
    device_.queue().enqueueFillBuffer(findings_, findings, 0, sizeof findings);
    for (int own = 0; const Plane &plane : second_->layout().planes()) {
        if (has_plane(own_planes, own)) {
            set_arguments(take_, 0, second_->buffer(), plane, floats_.buffer(), floats_.layout().planes()[own],
                          background_, findings_);
            device_.launch(take_, cl::NDRange(plane.width, plane.height), {32, 4});
            measure_->measure(own);
        }
        own++;
    }
    device_.queue().enqueueReadBuffer(findings_, CL_TRUE, 0, sizeof findings, &findings);
    require((findings & not_finite) == 0, "The ", name_, " holds a NaN or an infinity");
    if ((findings & changed) == 0)
        return false;
    extents_ = measure_->read();
    for (int own = 0; own < QUELL_MAX_PLANES; own++)
        if (has_plane(own_planes, own))
            check(own);
    if (centre_ == QUELL_CENTRE_PEAK && own_planes)
        find_centre(std::countr_zero(own_planes));
    return true;
}

void Impulse::check(int own) const {
    const Extent &extent = extents_[own];
    const std::string subject =
        text("The ", name_, own ? text("'s plane ", own) : "", background_ ? ", less its background," : "");
    require(extent.lowest != 0 || extent.highest != 0, subject, " is all zeros");
    if (scale_ == Scale::sum)
        require_sum(subject, extent.mean, extent.mean_magnitude, advice_);
}

/// One plane's peak serves all, so that a PSF in colour still undoes a shift between the colours.
void Impulse::find_centre(int own) {
    const Plane &plane = floats_.layout().planes()[own];
    std::vector<float> samples(static_cast<size_t>(plane.width) * plane.height);
    device_.queue().enqueueReadBuffer(floats_.buffer(), CL_TRUE, plane.offset, samples.size() * sizeof(float),
                                      samples.data());
    const std::array<int, 3> peak = find_peak(samples, {plane.width, plane.height});
    const quell_plane &place = floats_.layout().format().planes[own];
    off_middle_ = {{(peak[0] - plane.width / 2) * (1 << place.log2_subsampling_x),
                    (peak[1] - plane.height / 2) * (1 << place.log2_subsampling_y)}};
}

cl_int2 Impulse::centre(int plane) const {
    const quell_plane &own = floats_.layout().format().planes[serving(plane)];
    return {{own_plane(plane).width / 2 + off_middle_.s[0] / (1 << own.log2_subsampling_x),
             own_plane(plane).height / 2 + off_middle_.s[1] / (1 << own.log2_subsampling_y)}};
}

int Impulse::serving(int plane) const {
    const Layout &own = floats_.layout();
    const bool has_twin = own.format().colour == layout_.format().colour &&
                          plane < std::min(own.colour_plane_count(), layout_.colour_plane_count());
    return has_twin ? plane : 0;
}

cl_float2 Impulse::spacing(int plane) const {
    const quell_plane &own = floats_.layout().format().planes[serving(plane)];
    const quell_plane &frame = layout_.format().planes[plane];
    return {{std::ldexp(1.0F, own.log2_subsampling_x - frame.log2_subsampling_x),
             std::ldexp(1.0F, own.log2_subsampling_y - frame.log2_subsampling_y)}};
}

Size Impulse::reach(int plane) const {
    const auto along = [](int size, int centre, float spacing) {
        const int half = std::max(centre, size - 1 - centre);
        return static_cast<int>(std::ceil(static_cast<float>(half) * spacing + std::max(spacing, 1.0F))) - 1;
    };
    return {along(own_plane(plane).width, centre(plane).s[0], spacing(plane).s[0]),
            along(own_plane(plane).height, centre(plane).s[1], spacing(plane).s[1])};
}

double Impulse::transform(int plane, Spectra &spectra, const cl::Buffer &spectrum) const {
    const Extent &extent = extents_[serving(plane)];
    const double divisor =
        (scale_ == Scale::sum ? extent.mean : std::max(extent.mean_magnitude, FLT_MIN)) * samples_in(own_plane(plane));
    const Size ends = reach(plane);
    spectra.make("place_kernel", spectra.size().width, spectrum, floats_.buffer(), own_plane(plane), spacing(plane),
                 static_cast<float>(1 / divisor), cl_int2{{ends.width, ends.height}}, centre(plane));
    spectra.forward(spectrum);
    device_.log()(QUELL_LOG_DEBUG, "Transformed the kernel for plane ", plane);
    return scale_ == Scale::sum ? 1 : divisor / second_->layout().full_scale(0);
}

double Impulse::sample(int plane, const Spectra &spectra, const cl::Buffer &gain) const {
    const Extent &extent = extents_[serving(plane)];
    const float largest = std::max({extent.highest, -extent.lowest, FLT_MIN});
    spectra.make_gain("sample_gain", gain, floats_.buffer(), own_plane(plane), spacing(plane), 1 / largest);
    return largest / second_->layout().full_scale(0);
}

} // namespace quell
