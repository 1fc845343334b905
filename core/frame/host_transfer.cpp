// Frames in host memory, which go up through a pinned staging copy.
#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "base/error.hpp"
#include "cl/pinned.hpp"
#include "frame/transfer.hpp"

namespace quell {
namespace {

/// The device fetches one piece while the host stages the next.
constexpr size_t piece_bytes = size_t{1} << 20;

void copy_rows(std::byte *to, ptrdiff_t to_stride, const std::byte *from, ptrdiff_t from_stride, int bytes, int rows) {
    for (int row = 0; row < rows; row++)
        std::memcpy(to + row * to_stride, from + row * from_stride, bytes);
}

class HostTransfer final : public Transfer {
public:
    HostTransfer(const Device &device, const Layout &layout) : layout_(layout), staging_(device, layout.bytes()) {}

    void check(const quell_frame &frame) const override {
        for (size_t index = 0; const Array &array : layout_.arrays()) {
            require(frame.data[index] != nullptr, "The frame's data[", index, "] is null");
            require(array.height == 1 || std::abs(frame.stride[index]) >= array.row_bytes, "The frame's stride[", index,
                    "] is ", frame.stride[index], ", but a row has ", array.row_bytes, " bytes");
            index++;
        }
    }

    void upload(const cl::CommandQueue &queue, const quell_frame &frame, const cl::Buffer &buffer,
                size_t offset) override {
        wait_for_staging();
        for (size_t index = 0; const Array &array : layout_.arrays()) {
            const size_t row_bytes = array.row_bytes;
            const int piece_rows = static_cast<int>(std::max<size_t>(piece_bytes / row_bytes, 1));
            for (int row = 0; row < array.height; row += piece_rows) {
                const int rows = std::min(piece_rows, array.height - row);
                const size_t start = array.offset + row * row_bytes;
                const std::byte *from = static_cast<const std::byte *>(frame.data[index]) + row * frame.stride[index];
                copy_rows(staging_.data() + start, array.row_bytes, from, frame.stride[index], array.row_bytes, rows);
                queue.enqueueWriteBuffer(buffer, CL_FALSE, offset + start, rows * row_bytes, staging_.data() + start,
                                         nullptr, &staging_read_);
                queue.flush();
            }
            index++;
        }
    }

    void download(const cl::CommandQueue &queue, const cl::Buffer &buffer, const quell_frame &frame) override {
        for (size_t index = 0; const Array &array : layout_.arrays()) {
            download(queue, buffer, array, static_cast<std::byte *>(frame.data[index]), frame.stride[index]);
            index++;
        }
        queue.finish();
    }

private:
    void wait_for_staging() const {
        if (staging_read_())
            staging_read_.wait();
    }

    void download(const cl::CommandQueue &queue, const cl::Buffer &buffer, const Array &array, std::byte *to,
                  ptrdiff_t stride) {
        const size_t row_bytes = array.row_bytes;
        const size_t rows = array.height;
        if (stride == array.row_bytes || rows == 1) {
            queue.enqueueReadBuffer(buffer, CL_FALSE, array.offset, rows * row_bytes, to);
        } else if (stride > 0) {
            queue.enqueueReadBufferRect(buffer, CL_FALSE, {array.offset, 0, 0}, {0, 0, 0}, {row_bytes, rows, 1},
                                        row_bytes, 0, stride, 0, to);
        } else { // OpenCL has no negative pitches.
            wait_for_staging();
            queue.enqueueReadBuffer(buffer, CL_TRUE, array.offset, rows * row_bytes, staging_.data());
            copy_rows(to, stride, staging_.data(), array.row_bytes, array.row_bytes, array.height);
        }
    }

    const Layout &layout_;
    Pinned staging_;
    cl::Event staging_read_;
};

} // namespace

std::unique_ptr<Transfer> make_host_transfer(Device &device, const Layout &layout) {
    return std::make_unique<HostTransfer>(device, layout);
}

} // namespace quell
