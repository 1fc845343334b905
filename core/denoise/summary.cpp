#include "denoise/summary.hpp"

#include <utility>

#include "frame/layout.hpp"

namespace quell {
namespace {

/// A picture is dim if its levels spread over fewer deviations of its noise than this.
constexpr double dim_contrast = 20;
constexpr int frames_before_advice = 8;

} // namespace

Summary::Summary(Log log, unsigned planes) : log_(log) {
    for (int plane = 0; plane < QUELL_MAX_PLANES; plane++)
        if (has_plane(planes, plane))
            totals_.push_back({plane});
}

void Summary::suggest_fast_preset() const {
    log_(QUELL_LOG_INFO, "The network takes most of the time on this device. preset=fast has a smaller one, and is "
                         "about three times as fast");
}

void Summary::advise(const PlaneNoise &noise, bool has_span, bool rounds) {
    const double deviation = std::sqrt(noise.model.variance());
    const bool is_dim = noise.brightest - noise.darkest < dim_contrast * deviation;
    dim_and_steady_ = is_dim && noise.is_steady ? std::min(dim_and_steady_ + 1, frames_before_advice) : 0;
    if (dim_and_steady_ == frames_before_advice && !has_span && !std::exchange(named_span_, true))
        log_(QUELL_LOG_INFO, "These frames are dim and hardly move. span=32 averages over more of them, and keeps "
                             "brief events");
    // Dither leaves a variance of 1/6, which is then more than the noise that is left.
    if (rounds && deviation > 0 && deviation < 1 && !std::exchange(named_float_, true))
        log_(QUELL_LOG_INFO, "The noise is under one code value, so rounding loses most of what denoising gains. "
                             "Floats keep it, but FFV1, PNG and TIFF would clip them to white. Write raw ones: "
                             "quell ffmpeg -i input.mkv -vf quell=output=float -f rawvideo output.f32");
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
            list += text(list.empty() ? "" : " / ", decimal(std::sqrt(totals.*sum / static_cast<double>(frames)), 3));
        return list;
    };
    const char *method = learned_ == 0 ? "classic" : learned_ == measured_ ? "learned" : "learned and classic";
    log_(QUELL_LOG_INFO, "Denoised ", finished_, finished_ == 1 ? " frame" : " frames", " with method=", method,
         ". By plane, the noise was ", deviations(&Totals::variance, measured_), ", and ",
         deviations(&Totals::removed_variance, finished_), " was removed");
}

} // namespace quell
