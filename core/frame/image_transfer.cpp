// Frames in OpenCL images, which kernels copy to and from buffers.
#include <algorithm>
#include <array>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "frame/transfer.hpp"
#include "kernels.hpp"

namespace quell {
namespace {

constexpr int rows_per_item = 16;

int channel_count(cl_channel_order order) {
    switch (order) {
    case CL_R:
        return 1;
    case CL_RG:
        return 2;
    case CL_RGBA:
    case CL_BGRA:
    case CL_ARGB:
    case 0x10C3: // CL_ABGR, of OpenCL 2.0
        return 4;
    default:
        return 0;
    }
}

class ImageTransfer final : public Transfer {
public:
    ImageTransfer(Device &device, const Layout &layout)
        : device_(device), layout_(layout), arrays_(by_value(layout.arrays())) {
        const cl::Program program = device.build(
            {kernels::frame::samples, kernels::frame::images},
            Defines().set("ENCODING", layout.encoding()).set("ROWS_PER_ITEM", rows_per_item).set("HAS_IMAGES", 1));
        to_buffer_ = cl::Kernel(program, "images_to_buffer");
        to_images_ = cl::Kernel(program, "buffer_to_images");
    }

    void check(const quell_frame &frame) const override {
        constexpr std::array<cl_channel_type, 4> types = {CL_UNORM_INT8, CL_UNORM_INT16, CL_HALF_FLOAT, CL_FLOAT};
        for (size_t index = 0; const Array &array : layout_.arrays()) {
            check_memory_object(frame, index, CL_MEM_OBJECT_IMAGE2D, device_.context());
            const cl::Image2D image(static_cast<cl_mem>(frame.image[index]), true);
            const cl_image_format format = image.getImageInfo<CL_IMAGE_FORMAT>();
            require(format.image_channel_data_type == types.at(layout_.format().sample) &&
                        channel_count(format.image_channel_order) == array.channels,
                    "Image ", index, " does not have the format's sample type and ", array.channels, " channels");
            require(image.getImageInfo<CL_IMAGE_WIDTH>() >= static_cast<size_t>(array.width) &&
                        image.getImageInfo<CL_IMAGE_HEIGHT>() >= static_cast<size_t>(array.height),
                    "Image ", index, " is smaller than ", array.width, "x", array.height);
            index++;
        }
    }

    void upload(const cl::CommandQueue &queue, const quell_frame &frame, const cl::Buffer &buffer,
                size_t offset) override {
        copy(queue, to_buffer_, frame, buffer, offset);
    }

    void download(const cl::CommandQueue &queue, const cl::Buffer &buffer, const quell_frame &frame) override {
        copy(queue, to_images_, frame, buffer, 0);
    }

private:
    void copy(const cl::CommandQueue &queue, cl::Kernel &kernel, const quell_frame &frame, const cl::Buffer &buffer,
              cl_ulong offset) {
        set_image_arguments(kernel, set_arguments(kernel, 0, buffer, offset, arrays_), layout_, frame);
        const quell_format &format = layout_.format();
        const cl::NDRange items(format.width, divide_up(format.height, rows_per_item), layout_.arrays().size());
        const cl::NDRange group(64, 4, 1);
        device_.submit(queue,
                       [&] { queue.enqueueNDRangeKernel(kernel, cl::NullRange, whole_groups(items, group), group); });
    }

    const Device &device_;
    const Layout &layout_;
    std::array<Array, QUELL_MAX_PLANES> arrays_;
    cl::Kernel to_buffer_, to_images_;
};

} // namespace

std::unique_ptr<Transfer> make_image_transfer(Device &device, const Layout &layout) {
    return std::make_unique<ImageTransfer>(device, layout);
}

void check_memory_object(const quell_frame &frame, size_t index, cl_mem_object_type type, const cl::Context &context) {
    require(frame.image[index] != nullptr, "The frame's image[", index, "] is null");
    const cl::Memory memory(static_cast<cl_mem>(frame.image[index]), true);
    require(memory.getInfo<CL_MEM_TYPE>() == type, "The frame's image[", index, "] is not a ",
            type == CL_MEM_OBJECT_BUFFER ? "buffer" : "2D image");
    cl_context own = nullptr;
    memory.getInfo(CL_MEM_CONTEXT, &own);
    require(own == context(), "The frame's image[", index, "] belongs to another OpenCL context than the filter");
}

void set_image_arguments(cl::Kernel &kernel, cl_uint first, const Layout &layout, const quell_frame &frame) {
    for (cl_uint index = 0; index < QUELL_MAX_PLANES; index++)
        kernel.setArg(first + index, sizeof(cl_mem), &frame.image[index < layout.arrays().size() ? index : 0]);
}

} // namespace quell
