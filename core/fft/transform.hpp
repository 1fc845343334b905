// Real transforms of planes and volumes, by VkFFT.
#pragma once

#include <compare>
#include <memory>

#include "cl/device.hpp"

namespace quell {

struct Size {
    int width, height, depth = 1;

    [[nodiscard]] double samples() const { return 1.0 * width * height * depth; }
    /// The slices of a volume follow each other as further rows.
    [[nodiscard]] size_t rows() const { return static_cast<size_t>(height) * depth; }
    auto operator<=>(const Size &) const = default;
};

/// As in 640x480, or 640x480x32.
std::string to_text(Size size);

constexpr int longest_length = 1 << 16;

/// The shortest length from `least` up that transforms fast: an even one with small factors.
int fast_length(int least);

/// The work of a transform for each sample, in Pacer's units.
constexpr double transform_steps = 8;

/// Works in place. A buffer holds rows of `width` floats and two to spare, or rows of width / 2 + 1 complex numbers.
class Transform {
public:
    /// Compiles a plan for a size of fast lengths. The device must outlive it.
    Transform(const Device &device, Size size);
    Transform(const Transform &) = delete;
    Transform &operator=(const Transform &) = delete;
    ~Transform();

    /// Throws if the device cannot hold a transform of this size.
    static void require_room(const Traits &traits, Size size, int buffers);
    static size_t bytes(Size size) { return sizeof(float) * (size.width + 2) * size.rows(); }

    [[nodiscard]] Size size() const { return size_; }

    void forward(const cl::Buffer &buffer) { run(buffer, -1); }
    /// Leaves the samples times their number.
    void inverse(const cl::Buffer &buffer) { run(buffer, 1); }

private:
    struct Plan;

    void run(const cl::Buffer &buffer, int direction);

    const Device &device_;
    Size size_;
    std::unique_ptr<Plan> plan_;
};

} // namespace quell
