#include "volume/impulse.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "fft/psf.hpp"

namespace quell {
namespace {

constexpr double most_impulse_samples = 0x1p28;

size_t checked_count(const std::string &subject, Size size) {
    if (size.samples() > most_impulse_samples)
        throw Error(QUELL_ERROR_LIMIT, subject, " is ", to_text(size), ", but may have at most ",
                    static_cast<size_t>(most_impulse_samples), " samples");
    return size.rows() * size.width;
}

} // namespace

VolumeImpulse::VolumeImpulse(const Volume &volume, double background, const char *name)
    : subject_(text("The ", name, background ? ", less its background," : "")), size_(volume.size()),
      samples_(checked_count(subject_, size_)) {
    for (size_t row = 0; row < size_.rows(); row++)
        volume.read(0, static_cast<int>(row % size_.height), static_cast<int>(row / size_.height),
                    std::span(samples_).subspan(row * size_.width, size_.width));
    for (float &sample : samples_)
        sample -= static_cast<float>(background);
    measure();
}

VolumeImpulse::VolumeImpulse(std::span<const double, 3> fwhm) : subject_("The Gaussian PSF") {
    const std::vector<double> deep = gaussian(fwhm[0]);
    const std::vector<double> down = gaussian(fwhm[1]);
    const std::vector<double> across = gaussian(fwhm[2]);
    size_ = {static_cast<int>(across.size()), static_cast<int>(down.size()), static_cast<int>(deep.size())};
    samples_.reserve(checked_count(subject_, size_));
    for (const double z : deep)
        for (const double y : down)
            for (const double x : across)
                samples_.push_back(static_cast<float>(z * y * x));
    measure();
}

void VolumeImpulse::measure() {
    centre_ = {size_.width / 2, size_.height / 2, size_.depth / 2};
    for (const float sample : samples_) {
        sum_ += sample;
        magnitudes_ += std::abs(sample);
    }
    require(std::isfinite(magnitudes_), subject_, " holds a NaN or an infinity");
    require(magnitudes_ > 0, subject_, " is all zeros");
}

void VolumeImpulse::divide_by(double divisor) {
    for (float &sample : samples_)
        sample = static_cast<float>(sample / divisor);
    sum_ /= divisor;
    magnitudes_ /= std::abs(divisor);
}

void VolumeImpulse::normalize(const char *advice) {
    require_sum(subject_, sum_, magnitudes_, advice);
    divide_by(sum_);
}

double VolumeImpulse::tame() {
    const double divisor = magnitudes_;
    divide_by(divisor);
    return divisor;
}

void VolumeImpulse::centre_on_peak() {
    centre_ = find_peak(samples_, size_);
}

int VolumeImpulse::reach(size_t axis) const {
    return std::max(centre_[axis], sides_of(size_)[axis] - 1 - centre_[axis]);
}

std::vector<double> VolumeImpulse::sums_along(size_t axis) const {
    std::vector<double> sums(sides_of(size_)[axis]);
    for (size_t row = 0; row < size_.rows(); row++) {
        const auto own = std::span(samples_).subspan(row * size_.width, size_.width);
        if (axis == 0)
            std::ranges::transform(sums, own, sums.begin(), std::plus());
        else
            sums[axis == 1 ? row % size_.height : row / size_.height] += std::reduce(own.begin(), own.end(), 0.0);
    }
    return sums;
}

void VolumeImpulse::transform(Spectra &spectra, const cl::Buffer &spectrum) const {
    const cl::Buffer samples(spectra.device().context(), CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                             samples_.size() * sizeof(float), const_cast<float *>(samples_.data()));
    spectra.make("place_volume", spectra.size().width, spectrum, spectra.size().depth, samples,
                 to_argument(sides_of(size_)), to_argument(centre_));
    spectra.forward(spectrum);
}

} // namespace quell
