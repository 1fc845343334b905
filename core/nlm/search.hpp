// The search over a window that non-local means consists of, and what its four kernels share.
#pragma once

#include <array>
#include <memory>

#include "frame/layers.hpp"

namespace quell {

/// What a program is compiled for.
struct SearchShape {
    int patch_radius, window_radius;
    int joint; ///< Planes that share one set of weights.
    bool gauss;
    bool guided;
    int neighbours; ///< The most frames beside the current one.
    quell_border border;
    bool has_bytes = false;     ///< Samples of 8 bits.
    bool has_low_cutoff = true; ///< At most 1/2, so that NVIDIA's flush to zero can apply it.

    [[nodiscard]] int patch() const { return 2 * patch_radius + 1; }
    [[nodiscard]] int window() const { return 2 * window_radius + 1; }
    /// Planes read for each frame.
    [[nodiscard]] int layers() const { return guided ? 2 * joint : joint; }
    bool operator==(const SearchShape &) const = default;
};

/// Jobs of one shape, which run in one launch.
struct SearchPlan {
    SearchShape shape;
    std::vector<Job> jobs;
    double cutoff;
};

/// In the units of the plane that distances are measured on. An h of 0 leaves the job out.
struct Strength {
    double h = 0, sigma = 0;
};
using Strengths = std::array<Strength, max_jobs>;

class Search {
public:
    virtual ~Search() = default;
    /// Enqueues the filtering of the plan's planes, from the source into the target.
    virtual void run(const Position &position, const Strengths &strengths) = 0;
};

/// The one place that chooses between the kernels. Throws if a forced one cannot hold the shape.
quell_nlmeans_kernel choose_kernel(const Traits &traits, const SearchShape &shape, quell_nlmeans_kernel wanted);

std::unique_ptr<Search> make_search(Device &device, const Storage &storage, const SearchPlan &plan,
                                    quell_nlmeans_kernel kernel);

} // namespace quell
