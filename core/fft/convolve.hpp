#pragma once

#include "fft/engine.hpp"
#include "fft/impulse.hpp"

namespace quell {

/// Throws if an option is out of range. Returns them with `normalize` settled.
quell_convolve_params checked(quell_convolve_params params);

/// The quell_convolve filter.
class Convolve final : public Method {
public:
    Convolve(const Device &device, const StreamSpec &spec, const quell_convolve_params &params);

    [[nodiscard]] Needs needs() const override { return {.reads_images = true}; }
    void prepare(Device &device, const Storage &storage) override;
    unsigned plan(const Position &position) override;
    void run(const Position &position) override;

private:
    StreamSpec spec_;
    quell_convolve_params params_;
    std::optional<Impulse> kernel_;
    std::optional<Engine> engine_;
};

} // namespace quell
