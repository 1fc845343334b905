#pragma once

#include <future>

#include "motion/reel.hpp"
#include "noise/evidence.hpp"
#include "noise/sampler.hpp"
#include "noise/tracker.hpp"

namespace quell {

/// Measures the noise of each frame of a stream. Where a window holds the next frame, that is sampled a step early, so
/// that other threads can fit it while the device filters.
class NoiseEstimator {
public:
    struct Request {
        BlockSampler::Source source;
        NoiseShape shape;
    };

    /// There must be one request at least.
    NoiseEstimator(Device &device, const Reel &reel, const std::vector<Request> &requests, int most_blocks);

    /// Enqueues the sampling that the window allows. Called for each frame in turn, and then estimate().
    void sample(const Window &window);
    /// One result for each request.
    std::vector<PlaneNoise> estimate(const Window &window);
    /// Starts what it can of the next estimate(). The results are the same without it.
    void work_ahead();

private:
    struct History {
        NoiseTracker tracker;
        double spatial_variance = 0; ///< Of the previous frame.
        int64_t copies = 0;          ///< Earlier frames in a row that the latest one repeats.
        std::vector<float> levels{}; ///< Of the previous frame's blocks.
    };

    /// Whether no sampled block has changed since the frame before.
    [[nodiscard]] bool repeats(int64_t frame, size_t request) const;
    void weigh(int64_t frame, bool has_previous);
    [[nodiscard]] std::future<std::vector<Evidence>> start_fits(int64_t frame, bool has_previous, size_t first,
                                                                size_t end) const;

    const Cuts &cuts_;
    std::vector<Request> requests_;
    BlockSampler sampler_;
    std::vector<History> histories_;
    std::optional<int64_t> sampled_ahead_;
    /// For the next estimate, in the order of the requests. They read the sampler's memory.
    std::vector<std::future<std::vector<Evidence>>> fits_;
};

} // namespace quell
