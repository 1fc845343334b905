#pragma once

#include "fft/engine.hpp"
#include "fft/impulse.hpp"

namespace quell {

/// Throws if an option is out of range.
void check_options(const quell_deconvolve_params &params);

/// The quell_deconvolve filter.
class Deconvolve final : public Method {
public:
    Deconvolve(const Device &device, const StreamSpec &spec, const quell_deconvolve_params &params);

    void update(const quell_deconvolve_params &params);

    [[nodiscard]] Needs needs() const override { return {.reads_images = true}; }
    void prepare(Device &device, const Storage &storage) override;
    unsigned plan(const Position &position) override;
    void run(const Position &position) override;

private:
    [[nodiscard]] bool is_wiener() const { return params_.method == QUELL_DECONVOLVE_WIENER; }
    [[nodiscard]] bool accelerates() const { return params_.accelerate == 1; }
    void adopt_psf(Engine::Sheet &sheet);
    void iterate(const Engine::Sheet &sheet, int plane);

    StreamSpec spec_;
    quell_deconvolve_params params_;
    std::optional<Impulse> psf_;
    std::optional<Engine> engine_;
    std::optional<double> gains_noise_; ///< What the Wiener gains were made for.
};

} // namespace quell
