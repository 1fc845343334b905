#pragma once

#include <array>

#include "frame/scan.hpp"
#include "frame/widener.hpp"

namespace quell {

/// Runs a method over a sequence of frames: uploads each once, holds its neighbours, and passes on unfiltered planes.
/// A frame's kernels are enqueued as soon as its neighbours have come.
class Stream {
public:
    Stream(const Device &device, const StreamSpec &spec, MakeMethod make);
    Stream(const Stream &) = delete;
    Stream &operator=(const Stream &) = delete;
    ~Stream() { stop(); }

    /// `flags` are those of quell_filter_push.
    void push(const quell_frame &frame, const quell_frame *second, unsigned flags);
    void end() { ended_ = true; }
    [[nodiscard]] bool ready() const;
    /// By how many frames the output lags.
    [[nodiscard]] int delay() const { return needs_.after + spec_.async_depth - 1; }
    [[nodiscard]] Reach reach() const { return scans_[spec_.interlaced == 1]->reach(); }
    [[nodiscard]] bool finished() const { return ended_ && waiting_.empty(); }
    /// Only when ready.
    void pull(const quell_frame &output);
    /// Applies `change` to the methods, and to any made later.
    void update(std::function<void(Method &)> change);

    /// Logs what the methods have to say of the frames so far.
    void sum_up() const;

    [[nodiscard]] const Measurements &measurements() const { return measurements_; }
    [[nodiscard]] const Device &device() const { return device_; }

private:
    struct Input {
        Input(Device &device, const Layout &layout, int slots, int depth, const char *purpose);

        Frames frames;
        Port port;
    };

    /// A frame that has been pushed and not yet pulled.
    struct Entry {
        bool bypassed, by_fields;
        int64_t run_start;    ///< The first frame since the last change between whole frames and fields.
        int64_t second_count; ///< Frames of the second input so far.
        Measurements measurements;
    };

    template <typename Check, typename Work>
    void on_device(const Check &check, const Work &work);
    void stop() const noexcept;
    void check_second(const quell_frame *second) const;
    void prepare(Scan &scan);
    Scan &scan(bool by_fields);
    [[nodiscard]] int64_t pushed() const { return pulled_ + std::ssize(waiting_); }
    [[nodiscard]] Port &way_out() { return widener_ ? widener_->port() : source_.port; }
    void start_frames();
    void start(int64_t frame);
    void conclude();

    Device device_;
    StreamSpec spec_;
    MakeMethod make_;
    std::function<void(Method &)> latest_change_;
    std::array<std::optional<Scan>, 2> scans_; ///< Of whole frames and by fields, once needed.
    Needs needs_;
    Input source_;
    std::optional<Input> second_;
    Frames target_;
    std::optional<Widener> widener_;
    std::deque<Entry> waiting_;
    std::optional<Position> unconcluded_; ///< The frame started last.
    Measurements measurements_;
    int64_t started_ = 0, pulled_ = 0, second_count_ = 0, run_start_ = 0;
    bool by_fields_ = false; ///< The latest frame.
    bool ended_ = false;
    bool failed_ = false;
};

} // namespace quell
