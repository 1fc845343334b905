#pragma once

#include <cstdint>

#include "cl/device.hpp"
#include "frame/layout.hpp"

namespace quell {

/// Consecutive frames of one layout as kernels see them: frame n lies in slot n % slots of one buffer.
/// With no slots, there is only the current frame, which kernels read straight from the caller's images.
class Frames {
public:
    Frames(Device &device, const Layout &layout, int slots, const char *purpose);
    /// The even (0) or odd (1) rows of frames that lie in a buffer.
    Frames(Device &device, const Frames &whole, int field);

    [[nodiscard]] const Layout &layout() const { return layout_; }
    [[nodiscard]] const cl::Buffer &buffer() const { return buffer_; }
    /// The layout's planes, for a `constant Plane *` argument.
    [[nodiscard]] const cl::Buffer &planes() const { return planes_; }
    [[nodiscard]] int slots() const { return slots_; }
    [[nodiscard]] int slot(int64_t frame) const { return slots_ ? static_cast<int>(frame % slots_) : 0; }
    [[nodiscard]] size_t offset(int64_t frame) const { return slot(frame) * layout_.bytes(); }
    [[nodiscard]] bool in_images() const { return slots_ == 0; }

    /// Sets SOURCE and HAS_IMAGES, for a program that reads these frames.
    void define_source(Defines &defines) const;
    /// Sets the IMAGE_PARAMS of a kernel from such a program.
    void set_images(cl::Kernel &kernel, cl_uint first) const;

    void show_images(const quell_frame &frame) { images_ = frame; }
    [[nodiscard]] const quell_frame &images() const { return images_; }

private:
    Layout layout_;
    int slots_;
    cl::Buffer buffer_, planes_;
    quell_frame images_{};
};

/// A frame, and how many of its neighbours exist and are held.
struct Position {
    int64_t frame;
    int before, after;
    int64_t second_count = 0; ///< Frames of the second input so far. A kernel can have changed only if this has.
};

} // namespace quell
