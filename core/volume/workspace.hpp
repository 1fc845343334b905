#pragma once

#include "cl/pinned.hpp"
#include "fft/spectra.hpp"
#include "volume/volume.hpp"

namespace quell {

/// What outlasts a call on a volume, as it takes longer to make than a GPU takes to filter.
class Workspace {
public:
    static constexpr size_t staging_bytes = size_t{16} << 20U;

    explicit Workspace(const Device &device) : idle_(device.for_filter()), device_(idle_) {}

    /// Checks the options of a call, and runs it. The device has finished by the time that this returns or throws.
    void run(const quell_volume_params &params, const std::function<void()> &call);

    [[nodiscard]] Device &device() { return device_; }
    [[nodiscard]] const quell_volume_params &params() const { return params_; }
    /// Whether to take the kernels for CPUs.
    [[nodiscard]] bool in_vectors() const;
    /// The most samples of a canvas, where the call needs this many buffers of floats.
    [[nodiscard]] double most_samples(int buffers) const;

    Spectra &spectra(Size size);
    /// One of two pieces of pinned memory.
    std::byte *staging(size_t which);

private:
    Device idle_, device_; ///< The second starts each call as a copy of the first, with no memory counted.
    quell_volume_params params_{};
    std::optional<Spectra> spectra_;
    bool spectra_in_vectors_ = false;
    std::array<std::optional<Pinned>, 2> staging_;
};

} // namespace quell
