// The stand-in's OpenCL side: it gives PoCL's devices a UUID and cl_khr_external_memory_opaque_fd. An imported buffer
// is a copy, which is brought up to date only when it is acquired and released.
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <utility>

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>

#define REAL(name) reinterpret_cast<decltype(name) *>(dlsym(RTLD_NEXT, #name))

namespace {

struct Imported {
    std::span<char> memory;
    bool is_acquired = false;
};

std::mutex imports_mutex;
std::map<cl_mem, Imported> imports;

/// The one of the CUDA device with the same index.
std::string uuid_of(cl_device_id device) {
    cl_platform_id platform = nullptr;
    std::array<cl_device_id, 8> devices{};
    clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, nullptr);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, devices.size(), devices.data(), nullptr);
    std::string uuid(CL_UUID_SIZE_KHR, static_cast<char>(std::ranges::find(devices, device) - devices.begin() + 1));
    return uuid;
}

std::string extensions() {
    const char *sharing = std::getenv("QUELL_CUDA_WITHOUT_SHARING") ? "" : " cl_khr_external_memory_opaque_fd";
    return std::string("cl_khr_device_uuid") + sharing + '\0';
}

template <bool Acquires>
cl_int hand_over(cl_command_queue queue, cl_uint count, const cl_mem *buffers, cl_uint /*wait_count*/,
                 const cl_event * /*wait_for*/, cl_event * /*event*/) {
    const std::scoped_lock lock(imports_mutex);
    for (cl_mem buffer : std::span(buffers, count)) {
        const auto found = imports.find(buffer);
        if (found == imports.end() || std::exchange(found->second.is_acquired, Acquires) == Acquires)
            return CL_INVALID_MEM_OBJECT;
        const std::span<char> memory = found->second.memory;
        if (Acquires)
            clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, memory.size(), memory.data(), 0, nullptr, nullptr);
        else
            clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, memory.size(), memory.data(), 0, nullptr, nullptr);
    }
    return CL_SUCCESS;
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void *value, size_t *size) {
    if (name != CL_DEVICE_UUID_KHR && name != CL_DEVICE_EXTENSIONS)
        return REAL(clGetDeviceInfo)(device, name, room, value, size);
    const std::string answer = name == CL_DEVICE_UUID_KHR ? uuid_of(device) : extensions();
    answer.copy(static_cast<char *>(value), value ? room : 0);
    if (size)
        *size = answer.size();
    return CL_SUCCESS;
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name) {
    if (std::strcmp(name, "clEnqueueAcquireExternalMemObjectsKHR") == 0)
        return reinterpret_cast<void *>(hand_over<true>);
    if (std::strcmp(name, "clEnqueueReleaseExternalMemObjectsKHR") == 0)
        return reinterpret_cast<void *>(hand_over<false>);
    return REAL(clGetExtensionFunctionAddressForPlatform)(platform, name);
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
                                    size_t bytes, void *host, cl_int *code) {
    const int file = properties[0] == CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR ? static_cast<int>(properties[1]) : -1;
    if (lseek(file, 0, SEEK_END) != static_cast<off_t>(bytes) || properties[2] != 0) {
        *code = CL_INVALID_PROPERTY;
        return nullptr;
    }
    auto *memory = static_cast<char *>(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
    close(file);
    cl_mem buffer = clCreateBuffer(context, flags, bytes, host, code);
    const std::scoped_lock lock(imports_mutex);
    imports[buffer] = {{memory, bytes}};
    return buffer;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
