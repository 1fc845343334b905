// What the ways to compute the bilateral filter share.
#pragma once

#include <memory>

#include "frame/layers.hpp"

namespace quell {

/// The window along one axis of a plane, in that plane's samples.
struct AxisWindow {
    double sigma;
    int radius;

    [[nodiscard]] int width() const { return 2 * radius + 1; }
    bool operator==(const AxisWindow &) const = default;
};

struct SmoothingShape {
    AxisWindow across, down;
    int joint; ///< Planes that share one set of weights.
    quell_border border;

    [[nodiscard]] double area() const { return 1.0 * across.width() * down.width(); }
    bool operator==(const SmoothingShape &) const = default;
};

/// Jobs of one shape. Those of an exact smoother may differ in their deviations, so that they share a launch.
struct SmoothingPlan {
    SmoothingShape shape;
    std::vector<Job> jobs;
    std::vector<SmoothingShape> job_shapes;
};

class Smoother {
public:
    virtual ~Smoother() = default;
    /// Enqueues the filtering of the plan's planes. `sigma` is sigmaR in the units of the plane that it applies to.
    virtual void run(double sigma) = 0;
};

/// Throws if a forced kernel cannot hold the shape.
quell_bilateral_kernel choose_kernel(const Traits &traits, const SmoothingShape &shape, bool guided,
                                     quell_bilateral_kernel wanted);
std::unique_ptr<Smoother> make_exact_smoother(Device &device, const Storage &storage, const SmoothingPlan &plan,
                                              quell_bilateral_kernel kernel);
/// From a fixed number of shifts, spread over the window.
std::unique_ptr<Smoother> make_sampling_smoother(Device &device, const Storage &storage, const SmoothingPlan &plan);
/// On a bilateral grid, without `joint`. Frames whose range takes too many slices go to `other`.
std::unique_ptr<Smoother> make_grid_smoother(Device &device, const Storage &storage, const SmoothingPlan &plan,
                                             std::unique_ptr<Smoother> other);

} // namespace quell
