#include "cl/external_memory.hpp"

#ifndef _WIN32
#include <dlfcn.h>
#endif

#include <array>

#include "base/error.hpp"
#include "cl/discovery.hpp"

namespace quell {
namespace {

constexpr const char *create_name = "clCreateBufferWithProperties";
constexpr const char *acquire_name = "clEnqueueAcquireExternalMemObjectsKHR";
constexpr const char *release_name = "clEnqueueReleaseExternalMemObjectsKHR";

void throw_on_failure(cl_int code, const char *call) {
    if (code != CL_SUCCESS)
        throw cl::Error(code, call);
}

} // namespace

ExternalMemory::ExternalMemory(const Device &device)
    : context_(device.context()), hands_over_(!device.traits().nvidia) {
    const cl::Device own = device.queue().getInfo<CL_QUEUE_DEVICE>();
    const cl::Platform platform(own.getInfo<CL_DEVICE_PLATFORM>());
    acquire_ = reinterpret_cast<HandOver>(clGetExtensionFunctionAddressForPlatform(platform(), acquire_name));
    release_ = reinterpret_cast<HandOver>(clGetExtensionFunctionAddressForPlatform(platform(), release_name));
#ifndef _WIN32
    // It came with OpenCL 3.0. If it were linked, no program would start with an older loader.
    create_ = reinterpret_cast<Create>(dlsym(RTLD_DEFAULT, create_name));
#endif
    if (!has_extension(own, "cl_khr_external_memory_opaque_fd") || !acquire_ || !release_)
        throw Error(QUELL_ERROR_LIMIT, "The driver of ", device.traits().name,
                    " cannot import memory: it lacks cl_khr_external_memory_opaque_fd");
    if (!create_)
        throw Error(QUELL_ERROR_LIMIT, "Importing memory needs the loader of OpenCL 3.0");
}

cl::Buffer ExternalMemory::import(int descriptor, size_t bytes) const {
    const std::array<cl_ulong, 3> properties = {CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR,
                                                static_cast<cl_ulong>(descriptor), 0};
    cl_int code = CL_SUCCESS;
    cl::Buffer buffer(create_(context_(), properties.data(), CL_MEM_READ_WRITE, bytes, nullptr, &code));
    throw_on_failure(code, create_name);
    return buffer;
}

void ExternalMemory::acquire(const cl::CommandQueue &queue, cl_uint count, const cl_mem *buffers) const {
    if (hands_over_)
        throw_on_failure(acquire_(queue(), count, buffers, 0, nullptr, nullptr), acquire_name);
}

void ExternalMemory::release(const cl::CommandQueue &queue, cl_uint count, const cl_mem *buffers) const {
    if (hands_over_)
        throw_on_failure(release_(queue(), count, buffers, 0, nullptr, nullptr), release_name);
}

} // namespace quell
