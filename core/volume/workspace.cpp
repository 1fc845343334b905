#include "volume/workspace.hpp"

#include <cfloat>

#include "fft/psf.hpp"

namespace quell {
namespace {

/// The rest is for the driver, the desktop and, on a CPU, the volume itself.
constexpr double usable_memory = 2.0 / 3;
/// Larger tiles waste hardly less in their margins. They would take a launch too long, and need wider indices.
constexpr double largest_canvas = 0x1p29;

} // namespace

void Workspace::run(const quell_volume_params &params, const std::function<void()> &call) {
    require_range("memory", params.memory, 0, DBL_MAX);
    for (const double fwhm : params.fwhm)
        require_range("fwhm", fwhm, 0, max_fwhm);
    require(params.border != QUELL_BORDER_SKIP, "border=skip is for non-local means only");
    require_range("border", params.border, QUELL_BORDER_DEFAULT, QUELL_BORDER_ZERO);
    require_range("kernel", params.kernel, QUELL_VOLUME_KERNEL_AUTO, QUELL_VOLUME_KERNEL_CPU);
    params_ = params;
    device_ = idle_;
    device_.pacer() = Pacer(device_.traits().gpu, params.interrupt);
    try {
        call();
    } catch (...) {
        clFinish(device_.queue()()); // The C call, so as not to hide the failure.
        throw;
    }
}

bool Workspace::in_vectors() const {
    return params_.kernel == QUELL_VOLUME_KERNEL_AUTO ? !device_.traits().gpu
                                                      : params_.kernel == QUELL_VOLUME_KERNEL_CPU;
}

double Workspace::most_samples(int buffers) const {
    const Traits &traits = device_.traits();
    double bytes = usable_memory * static_cast<double>(traits.memory_bytes);
    if (params_.memory > 0)
        bytes = std::min(bytes, params_.memory * 0x1p20);
    const double buffer_bytes = std::min(bytes / buffers, static_cast<double>(traits.max_buffer_bytes));
    return std::min(buffer_bytes / sizeof(float), largest_canvas);
}

Spectra &Workspace::spectra(Size size) {
    if (!spectra_ || spectra_->size() != size || spectra_in_vectors_ != in_vectors()) {
        spectra_in_vectors_ = in_vectors();
        spectra_.emplace(device_, size, spectra_in_vectors_);
    }
    return *spectra_;
}

std::byte *Workspace::staging(size_t which) {
    if (!staging_[which])
        staging_[which].emplace(device_, staging_bytes);
    return staging_[which]->data();
}

} // namespace quell
