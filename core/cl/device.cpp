#include "cl/device.hpp"

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "cl/discovery.hpp"

namespace quell {
namespace {

constexpr size_t mebibyte = size_t{1} << 20;

Traits read_traits(const cl::Device &device) {
    const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
    return {
        .name = device.getInfo<CL_DEVICE_NAME>(),
        .gpu = is_gpu(device),
        .nvidia = platform.getInfo<CL_PLATFORM_NAME>() == "NVIDIA CUDA",
        .local_bytes = device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>(),
        .max_group_size = device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(),
        .max_buffer_bytes = device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(),
        .memory_bytes = device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>(),
        .max_width = device.getInfo<CL_DEVICE_IMAGE2D_MAX_WIDTH>(),
        .max_height = device.getInfo<CL_DEVICE_IMAGE2D_MAX_HEIGHT>(),
    };
}

} // namespace

Defines &Defines::set(const char *name, long value) {
    options_ += text(" -D", name, "=", value);
    return *this;
}

Defines &Defines::set(const char *name, std::span<const float> values) {
    options_ += text(" -D", name, "=");
    for (const float &value : values)
        options_ += text(&value == values.data() ? "" : ",", std::hexfloat, value, "f");
    return *this;
}

Defines &Defines::limit_nvidia_registers(int count) {
    options_ += text(" -cl-nv-maxrregcount=", count);
    return *this;
}

Device::Device(const quell_device_params &params) : log_(params.log), borrowed_queue_(params.cl_queue != nullptr) {
    const std::string selector = params.selector ? params.selector : "";
    if (borrowed_queue_) {
        queue_ = cl::CommandQueue(static_cast<cl_command_queue>(params.cl_queue), true);
        context_ = queue_.getInfo<CL_QUEUE_CONTEXT>();
        device_ = queue_.getInfo<CL_QUEUE_DEVICE>();
        require((queue_.getInfo<CL_QUEUE_PROPERTIES>() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0,
                "cl_queue must be an in-order queue");
        require((!params.cl_context || params.cl_context == context_()) &&
                    (!params.cl_device || params.cl_device == device_()),
                "cl_queue belongs to another context or device than cl_context and cl_device");
    } else {
        if (params.cl_context)
            context_ = cl::Context(static_cast<cl_context>(params.cl_context), true);
        if (params.cl_device)
            device_ = cl::Device(static_cast<cl_device_id>(params.cl_device), true);
        else if (params.cl_context)
            device_ = context_.getInfo<CL_CONTEXT_DEVICES>().front();
    }

    if (device_())
        require_match(device_, selector);
    else
        device_ = choose_device(find_devices(), selector, log_);
    traits_ = read_traits(device_);
    if (!device_.getInfo<CL_DEVICE_IMAGE_SUPPORT>())
        throw Error(QUELL_ERROR_NO_DEVICE, traits_.name, " has no support for OpenCL images. Choose another device");
    if (!context_())
        context_ = cl::Context(device_);
    if (!queue_())
        queue_ = cl::CommandQueue(context_, device_);
}

Device Device::for_filter() const {
    Device copy = *this;
    copy.allocated_bytes_ = 0;
    if (!borrowed_queue_)
        copy.queue_ = cl::CommandQueue(context_, device_);
    return copy;
}

cl::Buffer Device::allocate(size_t bytes, const char *purpose, const void *contents) {
    if (bytes > traits_.max_buffer_bytes || allocated_bytes_ + bytes > traits_.memory_bytes)
        throw Error(QUELL_ERROR_MEMORY, "Cannot have ", divide_up(bytes, mebibyte), " MiB of device memory for ",
                    purpose, ": ", traits_.name, " has ", traits_.memory_bytes / mebibyte, " MiB, and allows ",
                    traits_.max_buffer_bytes / mebibyte, " MiB in one piece");
    allocated_bytes_ += bytes;
    const cl_mem_flags flags = contents ? CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR : CL_MEM_READ_WRITE;
    return {context_, flags, bytes, const_cast<void *>(contents)};
}

cl::Program Device::build(std::initializer_list<std::string_view> sources, const Defines &defines) const {
    std::string source;
    for (const std::string_view part : sources)
        source += part;
    // PoCL prints a count of warnings to the host program's stderr unless they are off.
    const std::string options = "-cl-std=CL1.2 -w" + defines.options();
    const std::scoped_lock lock(programs_->mutex);
    cl::Program &built = programs_->by_options_and_source[options + source];
    if (built())
        return built;
    log_(QUELL_LOG_DEBUG, "Building kernels with ", options);
    cl::Program program(context_, source);
    try {
        program.build({device_}, options.c_str());
    } catch (const cl::BuildError &failure) {
        std::string report;
        for (const auto &[device, lines] : failure.getBuildLog())
            report += lines;
        throw Error(QUELL_ERROR_BUILD, "The driver of ", traits_.name, " could not build a kernel (OpenCL error ",
                    failure.err(), "): ", report);
    }
    built = program;
    return program;
}

void Device::launch(const cl::Kernel &kernel, const cl::NDRange &items, const cl::NDRange &group) const {
    cl::NDRange whole = items;
    for (size_t axis = 0; axis < items.dimensions(); axis++)
        whole.get()[axis] = round_up(items.get()[axis], group.get()[axis]);
    queue_.enqueueNDRangeKernel(kernel, cl::NullRange, whole, group);
}

} // namespace quell
