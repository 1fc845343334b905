#pragma once

#include "base/log.hpp"
#include "frame/measurements.hpp"
#include "noise/model.hpp"

namespace quell {

/// What the denoiser tells its user: each frame's measurements, and the log's lines on the whole stream.
class Summary {
public:
    /// `planes` is the mask of those to speak of.
    Summary(Log log, unsigned planes);

    void suggest_fast_preset() const;
    /// For each grey frame. Names an option that would help, once.
    void advise(const PlaneNoise &noise, bool has_span, bool rounds);
    /// These two are called for each frame.
    void add_noise(bool is_learned, const std::array<NoiseModel, QUELL_MAX_PLANES> &models, Measurements &measurements);
    void add_removed(const std::array<double, QUELL_MAX_PLANES> &removed, Measurements &measurements);
    void log() const;

private:
    struct Totals {
        int plane;
        double variance = 0, removed_variance = 0;
    };

    Log log_;
    std::vector<Totals> totals_;
    int64_t measured_ = 0, learned_ = 0, finished_ = 0; ///< Frames.
    int dim_and_steady_ = 0;                            ///< Frames in a row.
    bool named_span_ = false, named_float_ = false;
};

} // namespace quell
