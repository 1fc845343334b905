#pragma once

#include <deque>

#include "volume/cubes.hpp"

namespace quell {

/// A tile at the times round one time point, which it denoises with their help:
///
/// 1. Each time is denoised by itself, as a guide.
/// 2. The others are shifted to fit, and averaged with it wherever their guides agree with its own.
/// 3. That mean is denoised, by the noise that is left at each place.
/// 4. The time point's own samples less that result are denoised, and added. So all that a single volume shows clearly
///    comes from its own photons, as does the mean of each cube.
class Series {
public:
    /// Of a canvas's size, for a window of so many times.
    static int buffers(int times) { return 3 * times + 4; }

    Series(Device &device, Cubes &cubes, size_t bytes, int times);

    /// Forgets all times, and numbers the next one.
    void restart(int time);
    /// The time that add() takes next.
    [[nodiscard]] int end() const { return first_ + static_cast<int>(window_.size()); }
    /// Drops the oldest time if the window is full. `load` writes the new one's samples.
    void add(const CanvasNoise &noise, const std::function<void(const cl::Buffer &)> &load);
    [[nodiscard]] const cl::Buffer &samples(int time) const { return window_[time - first_].samples; }
    /// With the times in the window that are at most `span` away.
    void denoise(int time, int span, std::span<const CubePass> passes, const cl::Buffer &result);

private:
    struct Moment {
        cl::Buffer samples, guide, errors;
        CanvasNoise noise{};
    };

    /// The whole shift at which the other's guide is most like this one's, searched from `shift` on.
    [[nodiscard]] Triple align(const Moment &own, const Moment &other, Triple shift) const;

    Device &device_;
    Cubes &cubes_;
    std::vector<Moment> spare_;
    std::deque<Moment> window_;
    int first_ = 0;
    cl::Buffer sums_, weights_, squares_, variances_, misfits_;
};

} // namespace quell
