// Frames in host memory. They go up through a pinned staging copy, unless the device shares that memory.
#include <algorithm>
#include <cstdlib>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "cl/pinned.hpp"
#include "frame/rows.hpp"
#include "frame/transfer.hpp"

namespace quell {
namespace {

/// A part goes up while the next is staged. It costs the host as long as the bus takes for half a MiB.
constexpr size_t least_part_bytes = 1 << 20, most_parts = 8;

class HostTransfer : public Transfer {
public:
    explicit HostTransfer(const Layout &layout) : layout_(layout) {}

    void check(const quell_frame &frame) const override {
        for (size_t index = 0; const Array &array : layout_.arrays()) {
            require(frame.data[index] != nullptr, "The frame's data[", index, "] is null");
            require(array.height == 1 || std::abs(frame.stride[index]) >= array.row_bytes, "The frame's stride[", index,
                    "] is ", frame.stride[index], ", but a row has ", array.row_bytes, " bytes");
            index++;
        }
    }

protected:
    /// The copies that lay the frame out at `packed` as in a buffer.
    [[nodiscard]] std::vector<Rows> packing(const quell_frame &frame, std::byte *packed) const {
        std::vector<Rows> arrays;
        for (size_t index = 0; const Array &array : layout_.arrays()) {
            arrays.push_back({packed + array.offset, array.row_bytes, static_cast<const std::byte *>(frame.data[index]),
                              frame.stride[index], array.row_bytes, array.height});
            index++;
        }
        return arrays;
    }

    [[nodiscard]] const Layout &layout() const { return layout_; }

private:
    const Layout &layout_;
};

class MappedTransfer final : public HostTransfer {
public:
    using HostTransfer::HostTransfer;

    void upload(const cl::CommandQueue &queue, const quell_frame &frame, const cl::Buffer &buffer,
                size_t offset) override {
        auto *mapped = static_cast<std::byte *>(
            queue.enqueueMapBuffer(buffer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, offset, layout().bytes()));
        for (const Rows &rows : packing(frame, mapped))
            rows.copy();
        queue.enqueueUnmapMemObject(buffer, mapped);
        queue.flush();
    }

    void download(const cl::CommandQueue &queue, const cl::Buffer &buffer, const quell_frame &frame) override {
        auto *mapped =
            static_cast<std::byte *>(queue.enqueueMapBuffer(buffer, CL_TRUE, CL_MAP_READ, 0, layout().bytes()));
        for (size_t index = 0; const Array &array : layout().arrays()) {
            Rows{static_cast<std::byte *>(frame.data[index]),
                 frame.stride[index],
                 mapped + array.offset,
                 array.row_bytes,
                 array.row_bytes,
                 array.height}
                .copy();
            index++;
        }
        queue.enqueueUnmapMemObject(buffer, mapped);
    }
};

class StagedTransfer final : public HostTransfer {
public:
    StagedTransfer(const Device &device, const Layout &layout)
        : HostTransfer(layout), staging_(device, layout.bytes()), copier_(layout.bytes()) {}

    void stage(const quell_frame &frame) override {
        wait_for_staging();
        copier_.begin(packing(frame, staging_.data()));
    }

    void abandon() noexcept override { copier_.finish(); }

    void upload(const cl::CommandQueue &queue, const quell_frame & /*frame*/, const cl::Buffer &buffer,
                size_t offset) override {
        const size_t bytes = layout().bytes(), part = round_up(divide_up(bytes, most_parts), least_part_bytes);
        for (size_t first = 0; first < bytes; first += part) {
            const size_t end = std::min(first + part, bytes);
            copier_.finish_up_to(staging_.data() + end);
            queue.enqueueWriteBuffer(buffer, CL_FALSE, offset + first, end - first, staging_.data() + first, nullptr,
                                     end == bytes ? &staging_read_ : nullptr);
            queue.flush();
        }
    }

    void download(const cl::CommandQueue &queue, const cl::Buffer &buffer, const quell_frame &frame) override {
        for (size_t index = 0; const Array &array : layout().arrays()) {
            download(queue, buffer, array, static_cast<std::byte *>(frame.data[index]), frame.stride[index]);
            index++;
        }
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
            Rows{to, stride, staging_.data(), array.row_bytes, array.row_bytes, array.height}.copy();
        }
    }

    Pinned staging_;
    cl::Event staging_read_;
    SharedCopier copier_; ///< At work from stage() to upload().
};

} // namespace

std::unique_ptr<Transfer> make_host_transfer(Device &device, const Layout &layout) {
    if (device.traits().shares_memory)
        return std::make_unique<MappedTransfer>(layout);
    return std::make_unique<StagedTransfer>(device, layout);
}

} // namespace quell
