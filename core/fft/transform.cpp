#include "fft/transform.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "fft/vkfft.hpp"

namespace quell {
namespace {

constexpr int shortest_length = 16;

void check(VkFFTResult result, Size size) {
    const auto fail = [&](quell_status status, const char *cause) {
        throw Error(status, cause, " for a transform of ", to_text(size), " (VkFFT error ", result, ")");
    };
    switch (result) {
    case VKFFT_SUCCESS:
        return;
    case VKFFT_ERROR_MALLOC_FAILED:
        return fail(QUELL_ERROR_MEMORY, "Out of host memory");
    case VKFFT_ERROR_FAILED_TO_ALLOCATE:
        return fail(QUELL_ERROR_MEMORY, "clCreateBuffer failed: the device is out of memory");
    case VKFFT_ERROR_FAILED_TO_CREATE_PROGRAM:
        return fail(QUELL_ERROR_BUILD, "clCreateProgramWithSource failed: the driver did not take a kernel");
    case VKFFT_ERROR_FAILED_TO_COMPILE_PROGRAM:
        return fail(QUELL_ERROR_BUILD, "clBuildProgram failed: the driver could not build a kernel");
    case VKFFT_ERROR_FAILED_TO_CREATE_SHADER_MODULE:
        return fail(QUELL_ERROR_BUILD, "clCreateKernel failed: the driver could not make a kernel");
    case VKFFT_ERROR_FAILED_TO_GET_ATTRIBUTE:
        return fail(QUELL_ERROR_DEVICE, "clGetDeviceInfo failed: the driver did not describe the device");
    case VKFFT_ERROR_FAILED_TO_SET_KERNEL_ARG:
        return fail(QUELL_ERROR_DEVICE, "clSetKernelArg failed: the driver did not take an argument");
    case VKFFT_ERROR_FAILED_TO_LAUNCH_KERNEL:
        return fail(QUELL_ERROR_DEVICE, "clEnqueueNDRangeKernel failed: the device is out of memory or resources");
    default:
        return fail(QUELL_ERROR_LIMIT, "There is no plan on this device");
    }
}

} // namespace

std::string to_text(Size size) {
    return text(size.width, "x", size.height, size.depth > 1 ? text("x", size.depth) : "");
}

int fast_length(int least) {
    for (int length = std::max(least + least % 2, shortest_length);; length += 2) {
        int rest = length;
        for (const int factor : {2, 3, 5, 7})
            while (rest % factor == 0)
                rest /= factor;
        if (rest == 1)
            return length;
    }
}

/// VkFFT keeps pointers to all of these.
struct Transform::Plan {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_mem buffer;
    uint64_t bytes;
    VkFFTApplication application;
};

void Transform::require_room(const Traits &traits, Size size, int buffers) {
    // A long transform needs one more buffer of its own.
    if (std::max(size.width, size.height) > longest_length || bytes(size) > traits.max_buffer_bytes ||
        (buffers + 1) * bytes(size) > traits.memory_bytes)
        throw Error(QUELL_ERROR_LIMIT, "A transform of ", to_text(size), ", padding included, is too large for ",
                    traits.name, ": it takes ", buffers + 1, " times ", bytes(size) >> 20U,
                    " MiB, and a side may be at most ", longest_length);
}

Transform::Transform(const Device &device, Size size)
    : device_(device), size_(size),
      plan_(new Plan{device.device()(), device.context()(), device.queue()(), nullptr, bytes(size), {}}) {
    device.log()(QUELL_LOG_DEBUG, "Planning a transform of ", to_text(size));
    VkFFTConfiguration configuration{};
    configuration.FFTdim = size.depth > 1 ? 3 : 2;
    configuration.size[0] = size.width;
    configuration.size[1] = size.height;
    configuration.size[2] = size.depth;
    configuration.performR2C = 1;
    configuration.useLUT = 1;                                     // A third of the error of NVIDIA's sines.
    configuration.coalescedMemory = device.traits().gpu ? 0 : 16; // A CPU is faster with few columns at a time.
    configuration.device = &plan_->device;
    configuration.context = &plan_->context;
    configuration.bufferSize = &plan_->bytes;
    vkfft_amendments = {.global_fences = (device.device().getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) != 0,
                        .no_fma = (device.device().getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_FMA) == 0};
    check(initializeVkFFT(&plan_->application, configuration), size); // It cleans up after a failure.
}

Transform::~Transform() {
    deleteVkFFT(&plan_->application);
}

void Transform::run(const cl::Buffer &buffer, int direction) {
    plan_->buffer = buffer();
    VkFFTLaunchParams launch{};
    launch.commandQueue = &plan_->queue;
    launch.buffer = &plan_->buffer;
    device_.submit(device_.queue(), [&] { check(VkFFTAppend(&plan_->application, direction, &launch), size_); });
    device_.pacer().count(device_.queue(), transform_steps * size_.samples());
}

} // namespace quell
