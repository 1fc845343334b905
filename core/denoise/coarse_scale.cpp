#include "denoise/coarse_scale.hpp"

#include <numbers>

#include "base/arithmetic.hpp"

namespace quell {
namespace {

constexpr int log2_reduction = 2;
constexpr int reduction = 1 << log2_reduction;
constexpr Pass coarse_pass = {4, false};

PaddedPlane reduced_plane(int width, int height) {
    return PaddedPlane::at(0, divide_up(width, reduction), divide_up(height, reduction));
}

/// The share of the variance in a band of the small copy that the means of overlapping blocks let through, along one
/// axis. They filter with a triangle, whose response is a squared sinc.
double passed_by_means(int band) {
    const double angle = std::numbers::pi * (2 * band + 0.5) / (2 * reduction);
    return std::max(std::pow(std::sin(angle) / angle, 4), 0.01);
}

} // namespace

CoarseScale::CoarseScale(Device &device, const FrameRing &ring, Shrinkage &shrinkage)
    : ring_(ring), shrinkage_(shrinkage), reduce_(ring.launcher().kernel("reduce")),
      add_change_(ring.launcher().kernel("add_enlarged_change")) {
    const size_t bytes =
        reduced_plane(ring.layout().format().width, ring.layout().format().height).size() * sizeof(float);
    reduced_ = device.allocate(bytes, "the coarse scale");
    shrunk_ = device.allocate(bytes, "the coarse scale");
    shrinkage.prepare(coarse_pass);
}

void CoarseScale::run(const Window &window, int plane, const NoiseModel &model, double strength, double frames,
                      const cl::Buffer &result) {
    const PaddedPlane &full = ring_.plane(plane);
    Shrinkage::Subject small = shrinkage_.subject(plane);
    small.plane = reduced_plane(full.width, full.height);
    small.subsampling.s[0] += log2_reduction;
    small.subsampling.s[1] += log2_reduction;
    NoiseModel left = model.times(model.spectrum[0] / (reduction * reduction * frames));
    for (int band = 0; band < band_count; band++)
        left.spectrum[band] = static_cast<float>(passed_by_means(band / 4) * passed_by_means(band % 4));

    set_arguments(reduce_, 0, result, full, reduction, reduced_, small.plane);
    ring_.launcher().on_padded(reduce_, small.plane);
    shrinkage_.run(coarse_pass, window.with_planes(reduced_), small, left, strength, shrunk_);
    set_arguments(add_change_, 0, result, full, reduction, reduced_, shrunk_, small.plane);
    ring_.launcher().on_padded(add_change_, full);
}

} // namespace quell
