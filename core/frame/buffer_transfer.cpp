// Frames in the caller's OpenCL buffers, which may be memory of another API.
#include <array>
#include <optional>
#include <utility>

#include "base/error.hpp"
#include "cl/external_memory.hpp"
#include "frame/transfer.hpp"

namespace quell {
namespace {

class BufferTransfer final : public Transfer {
public:
    BufferTransfer(const Device &device, const Layout &layout) : context_(device.context()), layout_(layout) {
        if (layout.format().memory == QUELL_MEMORY_IMPORTED)
            external_.emplace(device);
    }

    void check(const quell_frame &frame) const override {
        for (size_t index = 0; const Array &array : layout_.arrays()) {
            check_memory_object(frame, index, CL_MEM_OBJECT_BUFFER, context_);
            const cl::Buffer buffer(static_cast<cl_mem>(frame.image[index]), true);
            const ptrdiff_t stride = frame.stride[index];
            require(array.height == 1 || stride >= array.row_bytes, "The frame's stride[", index, "] is ", stride,
                    ", but a row has ", array.row_bytes, " bytes");
            const auto spare = static_cast<ptrdiff_t>(buffer.getInfo<CL_MEM_SIZE>()) - array.row_bytes;
            require(spare >= 0 && (array.height == 1 || stride <= spare / (array.height - 1)), "Buffer ", index,
                    " is too small for ", array.height, " rows with a stride of ", stride);
            index++;
        }
    }

    void upload(const cl::CommandQueue &queue, const quell_frame &frame, const cl::Buffer &buffer,
                size_t offset) override {
        copy(queue, frame, buffer, offset, true);
        queue.enqueueMarkerWithWaitList(nullptr, &uploaded_);
        queue.flush();
    }

    void await_upload() override { std::exchange(uploaded_, {}).wait(); }

    void download(const cl::CommandQueue &queue, const cl::Buffer &buffer, const quell_frame &frame) override {
        copy(queue, frame, buffer, 0, false);
    }

private:
    struct Place {
        cl::Buffer buffer;
        size_t offset, pitch;
    };

    void copy(const cl::CommandQueue &queue, const quell_frame &frame, const cl::Buffer &packed, size_t offset,
              bool inwards) const {
        std::array<cl_mem, QUELL_MAX_PLANES> buffers{};
        const cl_uint count = layout_.arrays().size();
        for (cl_uint index = 0; index < count; index++)
            buffers.at(index) = static_cast<cl_mem>(frame.image[index]);
        if (external_)
            external_->acquire(queue, count, buffers.data());
        for (size_t index = 0; const Array &array : layout_.arrays()) {
            const Place theirs = {cl::Buffer(buffers.at(index), true), 0, static_cast<size_t>(frame.stride[index])};
            const Place ours = {packed, offset + array.offset, static_cast<size_t>(array.row_bytes)};
            copy_rows(queue, inwards ? theirs : ours, inwards ? ours : theirs, array);
            index++;
        }
        if (external_)
            external_->release(queue, count, buffers.data());
    }

    static void copy_rows(const cl::CommandQueue &queue, const Place &from, const Place &to, const Array &array) {
        const size_t row_bytes = array.row_bytes;
        const auto has_room = [&](const Place &place) {
            return (place.buffer.getInfo<CL_MEM_SIZE>() - place.offset) / array.height >= place.pitch;
        };
        // NVIDIA's driver refuses a rectangle whose last row has no padding, so such a row goes by itself.
        const size_t rows = array.height;
        size_t padded_rows = 0;
        if (from.pitch != to.pitch && rows > 1)
            padded_rows = has_room(from) && has_room(to) ? rows : rows - 1;
        if (padded_rows > 0)
            queue.enqueueCopyBufferRect(from.buffer, to.buffer, {from.offset, 0, 0}, {to.offset, 0, 0},
                                        {row_bytes, padded_rows, 1}, from.pitch, 0, to.pitch, 0);
        if (padded_rows < rows)
            queue.enqueueCopyBuffer(from.buffer, to.buffer, from.offset + padded_rows * from.pitch,
                                    to.offset + padded_rows * to.pitch, (rows - padded_rows) * row_bytes);
    }

    cl::Context context_;
    const Layout &layout_;
    std::optional<ExternalMemory> external_;
    cl::Event uploaded_;
};

} // namespace

std::unique_ptr<Transfer> make_buffer_transfer(Device &device, const Layout &layout) {
    return std::make_unique<BufferTransfer>(device, layout);
}

} // namespace quell
