#pragma once

#include "fft/engine.hpp"

namespace quell {

/// The quell_bandpass filter.
class Bandpass final : public Method {
public:
    Bandpass(const Device &device, const StreamSpec &spec, const quell_bandpass_params &params);

    [[nodiscard]] Needs needs() const override { return {.reads_images = true}; }
    void prepare(Device &device, const Storage &storage) override;
    unsigned plan(const Position & /*position*/) override { return spec_.planes; }
    void run(const Position & /*position*/) override { engine_->filter(false); }

private:
    StreamSpec spec_;
    quell_bandpass_params params_;
    std::optional<Engine> engine_;
};

} // namespace quell
