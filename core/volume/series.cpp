#include "volume/series.hpp"

#include <algorithm>
#include <numeric>

namespace quell {
namespace {

constexpr std::array<CubePass, 2> guide_passes = {{{8, false, 9}, {8, true, 1}}};
/// Most differences are noise alone, so the threshold is higher than for a picture.
constexpr std::array<CubePass, 2> difference_passes = {{{8, false, 14}, {8, true, 1, true}}};

/// Mirrors voxels.cl: no step, and one each way along each axis.
constexpr size_t shift_trials = 7, items_for_trial = 1024;
constexpr int most_shift_steps = 16;

} // namespace

Series::Series(Device &device, Cubes &cubes, size_t bytes, int times)
    : device_(device), cubes_(cubes), spare_(times),
      misfits_(device.allocate(shift_trials * items_for_trial * sizeof(float), "the drift")) {
    for (Moment &moment : spare_)
        for (cl::Buffer *buffer : {&moment.samples, &moment.guide, &moment.errors})
            *buffer = device.allocate(bytes, "the neighbours in time");
    for (cl::Buffer *buffer : {&sums_, &weights_, &squares_, &variances_})
        *buffer = device.allocate(bytes, "the mean over time");
}

void Series::restart(int time) {
    spare_.insert(spare_.end(), window_.begin(), window_.end());
    window_.clear();
    first_ = time;
}

void Series::add(const CanvasNoise &noise, const std::function<void(const cl::Buffer &)> &load) {
    if (spare_.empty()) {
        spare_.push_back(window_.front());
        window_.pop_front();
        first_++;
    }
    Moment &moment = window_.emplace_back(spare_.back());
    spare_.pop_back();
    moment.noise = noise;
    load(moment.samples);
    cubes_.for_voxels("find_variances", moment.samples, noise.gain, noise.intercept, variances_);
    cubes_.denoise(moment.samples, variances_, noise.least, noise.shares, guide_passes, moment.guide);
    cubes_.find_errors(moment.errors);
}

Triple Series::align(const Moment &own, const Moment &other, Triple shift) const {
    cl::Kernel compare = cubes_.kernel("try_shifts");
    const auto probes = static_cast<cl_int>(std::clamp(cubes_.size().samples() / 32 / items_for_trial, 16.0, 1024.0));
    std::vector<float> parts(shift_trials * items_for_trial);
    for (int step = 0; step < most_shift_steps; step++) {
        set_arguments(compare, 0, cubes_.size_argument(), own.guide, other.guide, to_argument(shift), probes, misfits_);
        device_.launch(compare, {items_for_trial, shift_trials}, {64, 1});
        device_.queue().enqueueReadBuffer(misfits_, CL_TRUE, 0, parts.size() * sizeof(float), parts.data());
        std::array<double, shift_trials> misfits{};
        for (size_t index = 0; index < parts.size(); index++)
            misfits[index / items_for_trial] += parts[index];
        const auto best = std::ranges::min_element(misfits) - misfits.begin();
        if (best == 0)
            break;
        shift[(best - 1) / 2] += best % 2 ? 1 : -1;
    }
    return shift;
}

void Series::denoise(int time, int span, std::span<const CubePass> passes, const cl::Buffer &result) {
    const Moment &own = window_[time - first_];
    const CanvasNoise &noise = own.noise;
    cubes_.for_voxels("start_mean", own.samples, sums_, weights_, squares_);
    int times = 1;
    for (const int way : {-1, 1}) {
        Triple shift{};
        for (int other = time + way; other >= first_ && other < end() && std::abs(other - time) <= span; other += way) {
            const Moment &moment = window_[other - first_];
            shift = align(own, moment, shift);
            cubes_.for_voxels("compare_guides", own.guide, own.errors, moment.guide, moment.errors, to_argument(shift),
                              variances_);
            cubes_.for_voxels("add_to_mean", moment.samples, to_argument(shift), variances_, sums_, weights_, squares_);
            times++;
        }
    }
    cubes_.for_voxels("end_mean", sums_, weights_, squares_, noise.gain, noise.intercept, variances_);
    cubes_.denoise_picture(sums_, variances_, noise, times, passes, result);
    cubes_.for_voxels("find_variances", own.samples, noise.gain, noise.intercept, variances_);
    cubes_.restore(own.samples, variances_, noise.least, noise.shares, difference_passes, result);
}

} // namespace quell
