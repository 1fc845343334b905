#include "frame/widener.hpp"

#include "kernels.hpp"

namespace quell {

Widener::Widener(Device &device, const Storage &storage, int depth)
    : device_(device), storage_(storage), port_(device, storage.target.layout(), depth) {
    Defines defines;
    storage.define(defines);
    kernel_ = cl::Kernel(device.build({kernels::frame::samples, kernels::frame::widen}, defines), "widen");
}

void Widener::copy(int64_t frame) {
    const Frames &source = storage_.source;
    const quell_format &format = source.layout().format();
    set_arguments(kernel_, 0, source.buffer(), cl_ulong{source.offset(frame)}, source.planes(),
                  storage_.target.buffer());
    device_.launch(kernel_, cl::NDRange(format.width, format.height, format.plane_count), {64, 2, 1});
}

} // namespace quell
