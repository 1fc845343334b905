#include "noise/estimator.hpp"

#include <utility>

#include "base/arithmetic.hpp"
#include "noise/scene.hpp"

namespace quell {
namespace {

/// Non-local means takes noise for picture once its lowest band has this many times the mean variance. Such a plane is
/// filtered as if it had neighbours.
constexpr float coarse_noise = 2;

std::vector<BlockSampler::Source> sources_of(const std::vector<NoiseEstimator::Request> &requests) {
    std::vector<BlockSampler::Source> sources(requests.size());
    std::ranges::transform(requests, sources.begin(), &NoiseEstimator::Request::source);
    return sources;
}

} // namespace

NoiseEstimator::NoiseEstimator(Device &device, const Reel &reel, const std::vector<Request> &requests, int most_blocks)
    : cuts_(reel.cuts()), requests_(requests), sampler_(device, reel.ring(), sources_of(requests), most_blocks),
      histories_(requests.size()) {}

void NoiseEstimator::sample(const Window &window) {
    if (window.find(-1) < 0) // What was learnt before a gap no longer counts.
        histories_.assign(requests_.size(), {});
    if (std::exchange(sampled_ahead_, std::nullopt) != window.frame)
        sampler_.sample_current(window);
    if (window.find(1) >= 0) {
        sampler_.sample_next(window);
        sampled_ahead_ = window.frame + 1;
    }
}

bool NoiseEstimator::repeats(int64_t frame, size_t request) const {
    return std::ranges::all_of(sampler_.change(frame, request), is_flat);
}

void NoiseEstimator::weigh(int64_t frame, bool has_previous) {
    if (has_previous && cuts_.begins_scene(frame)) {
        has_previous = false;
        histories_.assign(requests_.size(), {});
    }
    for (size_t index = 0; has_previous && index < requests_.size(); index++)
        histories_[index].copies = repeats(frame, index) ? histories_[index].copies + 1 : 0;
    // On a fast GPU the fit would set the pace. The first plane has as many blocks as two others.
    const size_t middle = divide_up<size_t>(requests_.size(), 3);
    fits_.push_back(start_fits(frame, has_previous, 0, middle));
    if (middle < requests_.size())
        fits_.push_back(start_fits(frame, has_previous, middle, requests_.size()));
}

std::future<std::vector<Evidence>> NoiseEstimator::start_fits(int64_t frame, bool has_previous, size_t first,
                                                              size_t end) const {
    struct Facts {
        SampledPlane blocks;
        NoiseShape shape;
        std::span<const BlockSample> change;
        double previous_variance;
    };
    std::vector<Facts> planes;
    for (size_t index = first; index < end; index++)
        planes.push_back({sampler_.blocks(frame, index), requests_[index].shape, sampler_.change(frame, index),
                          histories_[index].spatial_variance});
    const auto fit = [planes, has_previous] {
        std::vector<Evidence> all;
        for (const Facts &plane : planes) {
            Evidence &evidence = all.emplace_back(plane.blocks, plane.shape);
            if (has_previous)
                evidence.add_change(plane.change, plane.previous_variance);
        }
        return all;
    };
    const bool is_due = first == 0 && sampled_ahead_ != frame; // This thread would only wait.
    return is_due ? std::async(std::launch::deferred, fit) : std::async(fit);
}

void NoiseEstimator::work_ahead() {
    if (sampled_ahead_ && fits_.empty())
        weigh(*sampled_ahead_, true);
}

std::vector<PlaneNoise> NoiseEstimator::estimate(const Window &window) {
    if (fits_.empty())
        weigh(window.frame, window.find(-1) >= 0);
    std::vector<Evidence> all;
    for (auto &fit : std::exchange(fits_, {}))
        std::ranges::move(fit.get(), std::back_inserter(all));
    std::vector<PlaneNoise> results;
    for (size_t index = 0; index < requests_.size(); index++) {
        Evidence &evidence = all[index];
        if (sampled_ahead_ && !evidence.is_settled())
            evidence.add_change(sampler_.change(*sampled_ahead_, index));
        if (const int far = std::max(window.find(-2), window.find(2)); far >= 0 && evidence.may_be_averaged())
            evidence.add_longer_change(sampler_.change_from(window, far, index));
        PlaneNoise &noise = results.emplace_back(evidence.estimate());
        histories_[index].spatial_variance = noise.spatial_variance;
        noise.model = histories_[index].tracker.add(noise.model);
        const auto earlier = std::ranges::count_if(window.offsets, [](int offset) { return offset < 0; });
        noise.is_repeated = histories_[index].copies >= earlier && (!sampled_ahead_ || repeats(*sampled_ahead_, index));
        noise.is_still = (noise.is_still || noise.shares_noise()) && noise.model.spectrum[0] < coarse_noise;
        if (requests_[index].shape.expects_photons)
            noise.is_steady =
                is_steady(sampler_.blocks(window.frame, index).samples, histories_[index].levels, noise.model);
    }
    return results;
}

} // namespace quell
