#include "frame/frames.hpp"

#include "base/error.hpp"
#include "frame/transfer.hpp"

namespace quell {

Frames::Frames(Device &device, const Layout &layout, int slots, const char *purpose) : layout_(layout), slots_(slots) {
    const Traits &traits = device.traits();
    const size_t width = layout.format().width;
    const size_t height = layout.format().height;
    if (layout.in_images() && !traits.images)
        throw Error(QUELL_ERROR_NO_DEVICE, traits.name, " has no support for OpenCL images. Give it software frames");
    if (width > traits.max_width || height > traits.max_height)
        throw Error(QUELL_ERROR_LIMIT, "The frame is ", width, "x", height, ", but ", traits.name, " allows at most ",
                    traits.max_width, "x", traits.max_height);
    planes_ = device.table(layout.planes());
    if (slots)
        buffer_ = device.allocate(layout.bytes() * slots, purpose);
}

Frames::Frames(Device &device, const Frames &whole, int field)
    : layout_(whole.layout_.field(field)), slots_(whole.slots_), buffer_(whole.buffer_),
      planes_(device.table(layout_.planes())) {}

void Frames::define_source(Defines &defines) const {
    defines.set("SOURCE", layout_.encoding() + (in_images() ? encoding_in_images : 0)).set("HAS_IMAGES", in_images());
}

void Frames::set_images(cl::Kernel &kernel, cl_uint first) const {
    if (in_images())
        set_image_arguments(kernel, first, layout_, images_);
}

} // namespace quell
