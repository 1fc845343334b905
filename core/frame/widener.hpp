#pragma once

#include "frame/method.hpp"
#include "frame/port.hpp"

namespace quell {

/// What a stream needs more when its output is floats and its input is not.
class Widener {
public:
    /// The device and the frames must outlive this. The source must have slots.
    Widener(Device &device, const Storage &storage, int depth);

    /// Enqueues a copy of a frame into the target.
    void copy(int64_t frame);
    /// The way out for the target.
    [[nodiscard]] Port &port() { return port_; }
    [[nodiscard]] const Port &port() const { return port_; }

private:
    const Device &device_;
    Storage storage_;
    Port port_;
    cl::Kernel kernel_;
};

} // namespace quell
