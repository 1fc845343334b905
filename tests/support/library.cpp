#include "support/library.hpp"

#include <algorithm>
#include <deque>

#include <gtest/gtest.h>

namespace support {
namespace {

constexpr uint8_t guard = 0xa5;
constexpr int guard_bytes = 7;

cl::ImageFormat image_format(int channels, quell_sample sample) {
    const std::map<int, cl_channel_order> orders = {{1, CL_R}, {2, CL_RG}, {4, CL_RGBA}};
    const std::vector<cl_channel_type> types = {CL_UNORM_INT8, CL_UNORM_INT16, CL_HALF_FLOAT, CL_FLOAT};
    return {orders.at(channels), types.at(sample)};
}

int channels_of(const Format &format, int array) {
    return std::ranges::find(format.raw.planes, array, &quell_plane::array)->step;
}

cl::array<size_t, 3> region_of(const Format &format, int array) {
    const size_t width = format.row_bytes(array) / format.sample_bytes() / channels_of(format, array);
    return {width, static_cast<size_t>(format.rows(array)), 1};
}

void check(quell_status status, const Library &library) {
    if (status < 0)
        throw std::runtime_error(library.errors.empty() ? "An error without a message" : library.errors.back());
}

} // namespace

Library::Library() : Library(defaults(quell_device_defaults)) {
    check(status, *this);
}

Library::Library(quell_device_params params) {
    params.log.opaque = this;
    params.log.write = [](void *opaque, quell_log_level level, const char *message) {
        auto *library = static_cast<Library *>(opaque);
        library->log.append(message).append("\n");
        if (level == QUELL_LOG_ERROR)
            library->errors.emplace_back(message);
    };
    quell_device *device = nullptr;
    status = quell_device_open(&params, &device);
    device_.reset(device);
}

cl::Context Library::context() const {
    return cl::Context(static_cast<cl_context>(quell_device_context(device())), true);
}

bool Library::has_images(int channels) const {
    std::vector<cl::ImageFormat> formats;
    context().getSupportedImageFormats(CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D, &formats);
    const cl_channel_order order = image_format(channels, QUELL_SAMPLE_U8).image_channel_order;
    return std::ranges::any_of(formats,
                               [&](const cl::ImageFormat &format) { return format.image_channel_order == order; });
}

bool Library::is_gpu() const {
    return (context().getInfo<CL_CONTEXT_DEVICES>().front().getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU) != 0;
}

Frame::Frame(const Library &library, const Format &format, const Picture &picture) : format_(format) {
    Bytes bytes = format.pack({picture});
    uint8_t *next = bytes.data();
    if (format.raw.memory != QUELL_MEMORY_HOST)
        queue_ = cl::CommandQueue(library.context());
    for (int array = 0; array < format.array_count(); array++) {
        const ptrdiff_t rows = format.rows(array);
        if (format.raw.memory == QUELL_MEMORY_IMAGES) {
            images_.emplace_back(library.context(), CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                 image_format(channels_of(format, array), format.raw.sample),
                                 region_of(format, array)[0], rows, 0, next);
            view_.image[array] = images_.back()();
        } else if (queue_()) {
            add_buffer(library.context(), array, next);
        } else {
            add_host_array(array, next);
        }
        next += rows * format.row_bytes(array);
    }
}

void Frame::add_host_array(int array, const uint8_t *rows) {
    const ptrdiff_t row_bytes = format_.row_bytes(array);
    const ptrdiff_t height = format_.rows(array);
    const ptrdiff_t pitch = row_bytes + guard_bytes;
    uint8_t *first = memory_.emplace_back(guard_bytes + height * pitch, guard).data() + guard_bytes;
    uint8_t *top = array % 2 ? first + (height - 1) * pitch : first;
    view_.data[array] = top;
    view_.stride[array] = array % 2 ? -pitch : pitch;
    for (ptrdiff_t row = 0; row < height; row++)
        std::copy_n(rows + row * row_bytes, row_bytes, top + row * view_.stride[array]);
}

void Frame::add_buffer(const cl::Context &context, int array, const uint8_t *rows) {
    const ptrdiff_t row_bytes = format_.row_bytes(array);
    const ptrdiff_t pitch = row_bytes + (array % 2 ? 0 : guard_bytes);
    Bytes padded((format_.rows(array) - 1) * pitch + row_bytes, guard);
    for (ptrdiff_t row = 0; row < format_.rows(array); row++)
        std::copy_n(rows + row * row_bytes, row_bytes, padded.data() + row * pitch);
    view_.image[array] =
        buffers_.emplace_back(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, padded.size(), padded.data())();
    view_.stride[array] = pitch;
}

Picture Frame::read() const {
    Bytes bytes(format_.frame_bytes());
    uint8_t *next = bytes.data();
    for (int array = 0; array < format_.array_count(); array++) {
        if (!images_.empty())
            queue_.enqueueReadImage(images_[array], CL_TRUE, {0, 0, 0}, region_of(format_, array), 0, 0, next);
        else if (!buffers_.empty())
            read_buffer(array, next);
        else
            read_host_array(array, next);
        next += ptrdiff_t{format_.rows(array)} * format_.row_bytes(array);
    }
    return format_.unpack(bytes).front();
}

void Frame::read_host_array(int array, uint8_t *rows) const {
    const ptrdiff_t row_bytes = format_.row_bytes(array);
    for (ptrdiff_t row = 0; row < format_.rows(array); row++) {
        const uint8_t *start = static_cast<uint8_t *>(view_.data[array]) + row * view_.stride[array];
        std::copy_n(start, row_bytes, rows + row * row_bytes);
        EXPECT_EQ(std::count(start - guard_bytes, start, guard) +
                      std::count(start + row_bytes, start + row_bytes + guard_bytes, guard),
                  2 * guard_bytes);
    }
}

void Frame::read_buffer(int array, uint8_t *rows) const {
    const ptrdiff_t row_bytes = format_.row_bytes(array);
    const ptrdiff_t gap = view_.stride[array] - row_bytes;
    Bytes padded(buffers_[array].getInfo<CL_MEM_SIZE>());
    queue_.enqueueReadBuffer(buffers_[array], CL_TRUE, 0, padded.size(), padded.data());
    for (ptrdiff_t row = 0; row < format_.rows(array); row++) {
        const uint8_t *start = padded.data() + row * view_.stride[array];
        std::copy_n(start, row_bytes, rows + row * row_bytes);
        EXPECT_TRUE(row == 0 || std::count(start - gap, start, guard) == gap);
    }
}

quell_stream_params Input::stream() const {
    quell_stream_params params = defaults(quell_stream_defaults);
    params.format = &format.raw;
    params.second = second_format ? &second_format->raw : nullptr;
    params.planes = planes;
    params.bits = bits;
    params.border = border;
    params.interlaced = interlaced;
    params.async_depth = async_depth;
    params.interrupt = interrupt;
    params.output = output;
    return params;
}

Format Input::result_format() const {
    const quell_format &raw = format.raw;
    const char *floats = raw.plane_count == 1 ? "grayf32le" : raw.has_alpha ? "gbrapf32le" : "gbrpf32le";
    return output == QUELL_OUTPUT_SAME ? format : Format(floats, raw.width, raw.height, raw.memory);
}

Output run(const Library &library, const Filter &filter, const Input &input,
           const std::function<void(int)> &before_push) {
    check(filter ? QUELL_OK : QUELL_ERROR_ARGUMENT, library);
    Output output;
    const Format format = input.result_format();
    const auto pull_all = [&] {
        while (quell_filter_ready(filter.get())) {
            const Frame frame(library, format, format.blank(77)); // Shows up any sample not written.
            check(quell_filter_pull(filter.get(), frame.get()), library);
            output.clip.push_back(frame.read());
            Measured &measured = output.measured.emplace_back();
            for (int index = 0; const quell_measurement *entry = quell_filter_measurement(filter.get(), index); index++)
                measured[entry->name] = entry->value;
        }
    };
    std::deque<Frame> frames;
    for (int index = 0; index < std::ssize(input.clip); index++) {
        if (before_push)
            before_push(index);
        const quell_frame *frame = frames.emplace_back(library, input.format, input.clip[index]).get();
        const quell_frame *second = index < std::ssize(input.second)
                                        ? frames.emplace_back(library, *input.second_format, input.second[index]).get()
                                        : nullptr;
        check(quell_filter_push(filter.get(), frame, second, input.flags.contains(index) ? input.flags.at(index) : 0),
              library);
        pull_all();
    }
    check(quell_filter_push(filter.get(), nullptr, nullptr, 0), library);
    pull_all();
    EXPECT_EQ(quell_filter_pull(filter.get(), nullptr), QUELL_END);
    return output;
}

} // namespace support
