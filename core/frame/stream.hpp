#pragma once

#include <deque>
#include <memory>

#include "frame/method.hpp"
#include "frame/transfer.hpp"

namespace quell {

/// Runs a method over a sequence of frames: uploads each once, holds its neighbours, and passes on unfiltered planes.
class Stream {
public:
    Stream(const Device &device, const StreamSpec &spec, std::unique_ptr<Method> method);
    Stream(const Stream &) = delete;
    Stream &operator=(const Stream &) = delete;
    ~Stream();

    void push(const quell_frame &frame, const quell_frame *second, bool bypass);
    void end() { ended_ = true; }
    [[nodiscard]] bool ready() const;
    [[nodiscard]] bool finished() const { return ended_ && pulled_ == pushed_; }
    /// Only when ready.
    void pull(const quell_frame &output);

    [[nodiscard]] const Measurements &measurements() const { return measurements_; }
    [[nodiscard]] Method &method() const { return *method_; }
    [[nodiscard]] const Device &device() const { return device_; }

private:
    struct Input {
        Input(Device &device, const Layout &layout, int slots, const char *purpose);
        void add(const quell_frame &frame, int64_t index);

        Frames frames;
        std::unique_ptr<Transfer> transfer;
    };

    template <typename Work>
    void on_device(const Work &work);
    void copy_to_target(int64_t frame);

    Device device_;
    Needs needs_;
    Input source_;
    std::optional<Input> second_;
    Frames target_;
    std::unique_ptr<Method> method_;
    std::deque<bool> bypassed_; ///< For each frame pushed and not yet pulled.
    Measurements measurements_;
    int64_t pushed_ = 0, pulled_ = 0;
    bool ended_ = false;
    bool failed_ = false;
};

} // namespace quell
