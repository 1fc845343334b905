#include "denoise/summary.hpp"

#include <iomanip>

#include "frame/layout.hpp"

namespace quell {

Summary::Summary(Log log, unsigned planes) : log_(log) {
    for (int plane = 0; plane < QUELL_MAX_PLANES; plane++)
        if (has_plane(planes, plane))
            totals_.push_back({plane});
}

void Summary::suggest_fast_preset() const {
    log_(QUELL_LOG_INFO, "The network takes most of the time on this device. preset=fast does without it, and is "
                         "several times as fast");
}

void Summary::add_noise(bool is_learned, const std::array<NoiseModel, QUELL_MAX_PLANES> &models,
                        Measurements &measurements) {
    for (Totals &totals : totals_) {
        const NoiseModel &model = models[totals.plane];
        const double sigma = std::sqrt(model.variance());
        totals.variance += model.variance();
        measurements.add("sigma", totals.plane, sigma);
        measurements.add("gain", totals.plane, model.gain);
        measurements.add("intercept", totals.plane, model.intercept);
        if (measured_ == 0)
            log_(QUELL_LOG_INFO, "Noise of plane ", totals.plane, ": sigma = ", sigma, ", variance = ", model.gain,
                 " * level + ", model.intercept);
    }
    measured_++;
    learned_ += is_learned;
}

void Summary::add_removed(const std::array<double, QUELL_MAX_PLANES> &removed, Measurements &measurements) {
    for (Totals &totals : totals_) {
        totals.removed_variance += removed[totals.plane] * removed[totals.plane];
        measurements.add("removed", totals.plane, removed[totals.plane]);
    }
    finished_++;
}

void Summary::log() const {
    if (finished_ == 0 || totals_.empty())
        return;
    const auto deviations = [&](double Totals::*sum, int64_t frames) {
        std::string list;
        for (const Totals &totals : totals_)
            list += text(list.empty() ? "" : " / ", std::setprecision(3),
                         std::sqrt(totals.*sum / static_cast<double>(frames)));
        return list;
    };
    const char *method = learned_ == 0 ? "classic" : learned_ == measured_ ? "learned" : "learned and classic";
    log_(QUELL_LOG_INFO, "Denoised ", finished_, finished_ == 1 ? " frame" : " frames", " with method=", method,
         ". By plane, the noise was ", deviations(&Totals::variance, measured_), ", and ",
         deviations(&Totals::removed_variance, finished_), " was removed");
}

} // namespace quell
