// Drives libquell through its C API, with frames laid out as awkwardly as callers' are.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "cl/opencl.hpp"
#include "support/formats.hpp"

namespace support {

/// The default device, with its log.
class Library {
public:
    Library();
    explicit Library(quell_device_params params);

    [[nodiscard]] const quell_device *device() const { return device_.get(); }
    [[nodiscard]] cl::Context context() const;
    /// Whether the device has images with this many channels.
    [[nodiscard]] bool has_images(int channels) const;
    [[nodiscard]] bool is_gpu() const;

    quell_status status = QUELL_OK; ///< Of opening.
    std::string log;
    std::vector<std::string> errors;

private:
    std::unique_ptr<quell_device, decltype(&quell_device_close)> device_{nullptr, quell_device_close};
};

/// One frame in host memory, images or buffers. Rows have guard bytes between them, but for those of images and of
/// every other buffer. Host rows start at odd addresses, and run upwards in every other array.
class Frame {
public:
    Frame(const Library &library, const Format &format, const Picture &picture);

    [[nodiscard]] const quell_frame *get() const { return &view_; }
    /// Fails the test if a guard byte has changed.
    [[nodiscard]] Picture read() const;

private:
    void add_host_array(int array, const uint8_t *rows);
    void add_buffer(const cl::Context &context, int array, const uint8_t *rows);
    void read_host_array(int array, uint8_t *rows) const;
    void read_buffer(int array, uint8_t *rows) const;

    Format format_;
    cl::CommandQueue queue_;
    std::vector<Bytes> memory_;
    std::vector<cl::Image2D> images_;
    std::vector<cl::Buffer> buffers_;
    quell_frame view_{};
};

using Filter = std::unique_ptr<quell_filter, decltype(&quell_filter_destroy)>;
using Measured = std::map<std::string, double>;

/// What a filter is run on.
struct Input {
    Input(Format format, Clip clip) : format(std::move(format)), clip(std::move(clip)) {}

    [[nodiscard]] quell_stream_params stream() const;
    [[nodiscard]] Format result_format() const;

    Format format;
    Clip clip;
    std::optional<Format> second_format;
    Clip second; ///< A kernel may end early.
    int planes = QUELL_UNSET, bits = 0;
    quell_border border = QUELL_BORDER_DEFAULT;
    int interlaced = 0, async_depth = 1;
    quell_interrupt interrupt{};
    quell_output output = QUELL_OUTPUT_SAME;
    std::map<int, unsigned> flags; ///< Of the pushes that have any.
};

struct Output {
    Clip clip;
    std::vector<Measured> measured;
};

/// Pushes the whole input and pulls the whole output. `before_push` is given each frame's number.
Output run(const Library &library, const Filter &filter, const Input &input,
           const std::function<void(int)> &before_push = {});

/// Null, with the library's `errors` added to, if creation fails.
template <typename Params>
Filter create(quell_status (*function)(const quell_device *, const quell_stream_params *, const Params *,
                                       quell_filter **),
              Library &library, const Input &input, const Params &params) {
    const quell_stream_params stream = input.stream();
    quell_filter *filter = nullptr;
    library.status = function(library.device(), &stream, &params, &filter);
    return {filter, quell_filter_destroy};
}

template <typename Params>
Params defaults(void (*function)(Params *, size_t)) {
    Params params;
    function(&params, sizeof params);
    return params;
}

} // namespace support
