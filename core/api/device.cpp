#include <utility>

#include "api/boundary.hpp"
#include "cl/discovery.hpp"
#include "cl/external_memory.hpp"
#include "cl/pinned.hpp"

using namespace quell;

struct quell_pinned {
    Pinned memory;
};

const char *quell_version(void) {
    return QUELL_VERSION;
}

quell_status quell_list_devices(quell_log log, void (*visit)(void *, const quell_device_info *), void *opaque) {
    return guarded(Log(log), [&] {
        require(visit != nullptr, "visit is null");
        const std::vector<cl::Device> devices = find_devices();
        const cl::Device best = choose_device(devices, "", Log(log));
        for (int index = 0; const cl::Device &device : devices) {
            const std::string name = device.getInfo<CL_DEVICE_NAME>();
            const std::string driver =
                text(cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_NAME>(), " ",
                     device.getInfo<CL_DRIVER_VERSION>());
            const std::string fault = known_fault(device);
            const quell_device_info info = {.index = index++,
                                            .name = name.c_str(),
                                            .driver = driver.c_str(),
                                            .is_gpu = is_gpu(device),
                                            .is_default = device() == best() && fault.empty(),
                                            .memory_bytes = device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>(),
                                            .fault = fault.empty() ? nullptr : fault.c_str()};
            visit(opaque, &info);
        }
    });
}

void quell_device_defaults(quell_device_params *params, size_t size) {
    write_defaults(params, size, {});
}

quell_status quell_device_open(const quell_device_params *params, quell_device **device) {
    if (!params || !device)
        return QUELL_ERROR_ARGUMENT;
    *device = nullptr;
    const bool has_log = params->size >= offsetof(quell_device_params, log) + sizeof params->log;
    return guarded(has_log ? Log(params->log) : Log(),
                   [&] { *device = new quell_device{Device(read_params("params", params, quell_device_defaults))}; });
}

void quell_device_close(quell_device *device) {
    delete device;
}

const char *quell_device_name(const quell_device *device) {
    return device ? device->device.traits().name.c_str() : nullptr;
}

void *quell_device_context(const quell_device *device) {
    return device ? device->device.context()() : nullptr;
}

quell_status quell_pinned_alloc(const quell_device *device, size_t bytes, quell_pinned **pinned) {
    if (!device || !pinned)
        return QUELL_ERROR_ARGUMENT;
    *pinned = nullptr;
    return guarded(device->device.log(), [&] {
        const size_t most = device->device.traits().max_buffer_bytes;
        require(bytes > 0, "Pinned memory must have at least one byte");
        if (bytes > most)
            throw Error(QUELL_ERROR_MEMORY, "Cannot pin ", bytes, " bytes: the device allows ", most);
        *pinned = new quell_pinned{Pinned(device->device, bytes)};
    });
}

void *quell_pinned_data(const quell_pinned *pinned) {
    return pinned ? pinned->memory.data() : nullptr;
}

void quell_pinned_free(quell_pinned *pinned) {
    delete pinned;
}

quell_status quell_buffer_import(const quell_device *device, int descriptor, size_t bytes, void **buffer) {
    if (!device || !buffer)
        return QUELL_ERROR_ARGUMENT;
    *buffer = nullptr;
    return guarded(device->device.log(), [&] {
        require(descriptor >= 0, "The file descriptor is ", descriptor);
        require(bytes > 0, "An imported buffer must have at least one byte");
        cl::Buffer imported = ExternalMemory(device->device).import(descriptor, bytes);
        *buffer = std::exchange(imported(), nullptr);
    });
}

void quell_buffer_release(void *buffer) {
    if (buffer)
        clReleaseMemObject(static_cast<cl_mem>(buffer));
}
