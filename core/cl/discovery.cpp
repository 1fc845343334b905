#include "cl/discovery.hpp"

#ifndef _WIN32
#include <dlfcn.h>
#endif

#include <algorithm>
#include <array>
#include <cstdlib>
#include <locale>
#include <mutex>
#include <tuple>

#include "base/error.hpp"

namespace quell {
namespace {

constexpr const char *nvidia_advice =
    "NVIDIA's OpenCL library is installed, but the loader finds no GPU through it. Check that nvidia-smi shows the "
    "GPU, and register the library: mkdir -p /etc/OpenCL/vendors && echo libnvidia-opencl.so.1 > "
    "/etc/OpenCL/vendors/nvidia.icd";

#ifdef _WIN32

constexpr const char *driver_advice =
    "Install the graphics driver from your GPU's maker, which includes OpenCL, or Intel's OpenCL runtime for CPUs";

/// Its installer registers it.
bool has_nvidia_library() {
    return false;
}

#else

constexpr const char *driver_advice =
    "Install a driver: pocl-opencl-icd for the CPU, nvidia-opencl-icd for NVIDIA's GPUs, or mesa-opencl-icd for "
    "AMD's and Intel's. Each must have an .icd file in /etc/OpenCL/vendors, or in OCL_ICD_VENDORS where that is set. "
    "Mesa's rusticl "
    "hides a GPU until RUSTICL_ENABLE is radeonsi or iris. PoCL also needs "
    "a folder that it can write to, in POCL_CACHE_DIR or under ~/.cache";

/// Containers often get the library without the .icd file that names it.
bool has_nvidia_library() {
    void *library = dlopen("libnvidia-opencl.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (library)
        dlclose(library);
    return library != nullptr;
}

#endif

std::string lower_case(std::string value) {
    for (char &letter : value)
        letter = std::tolower(letter, std::locale::classic());
    return value;
}

bool is_index(const std::string &selector, size_t device_count) {
    // Longer numbers are part of a name, as in "4090".
    return !selector.empty() && selector.size() <= std::to_string(device_count).size() &&
           selector.find_first_not_of("0123456789") == std::string::npos;
}

bool matches(const std::vector<cl::Device> &devices, const cl::Device &device, const std::string &selector) {
    const std::string wanted = lower_case(selector);
    if (is_index(wanted, devices.size())) {
        const size_t index = std::stoul(wanted);
        return index < devices.size() && devices[index]() == device();
    }
    if (wanted == "gpu")
        return is_gpu(device);
    if (wanted == "cpu")
        return (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) != 0;
    return lower_case(device.getInfo<CL_DEVICE_NAME>()).find(wanted) != std::string::npos;
}

/// From "OpenCL C MAJOR.MINOR ...". A driver that says something else gets the benefit of the doubt.
bool is_below_1_2(const std::string &language) {
    return language.starts_with("OpenCL C 1.0") || language.starts_with("OpenCL C 1.1");
}

/// Sound ones first. Of those GPUs, those with memory of their own before integrated ones, then by a rough measure of
/// speed.
auto merit(const cl::Device &device) {
    return std::tuple(known_fault(device).empty(), is_gpu(device), !device.getInfo<CL_DEVICE_HOST_UNIFIED_MEMORY>(),
                      device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>() * device.getInfo<CL_DEVICE_MAX_CLOCK_FREQUENCY>());
}

/// With its index, as a machine may have several of one name.
std::string name_among(const std::vector<cl::Device> &devices, const cl::Device &device) {
    const auto found = std::ranges::find(devices, device(), &cl::Device::get);
    const std::string name = device.getInfo<CL_DEVICE_NAME>();
    return found == devices.end() ? name : text(found - devices.begin(), " (", name, ")");
}

std::string list_names(const std::vector<cl::Device> &devices, const std::string &selector = "") {
    std::string names;
    for (const cl::Device &device : devices)
        if (matches(devices, device, selector))
            names += text(names.empty() ? "" : ", ", name_among(devices, device));
    return names;
}

bool has_uuid(const cl::Device &device, const unsigned char *uuid) {
    std::array<unsigned char, CL_UUID_SIZE_KHR> own{};
    if (!has_extension(device, "cl_khr_device_uuid"))
        return false;
    device.getInfo(CL_DEVICE_UUID_KHR, &own);
    return std::equal(own.begin(), own.end(), uuid);
}

std::vector<cl::Platform> find_platforms() {
    std::vector<cl::Platform> platforms;
    try {
        cl::Platform::get(&platforms);
    } catch (const cl::Error &failure) {
        if (failure.err() != CL_PLATFORM_NOT_FOUND_KHR)
            throw;
    }
    return platforms;
}

} // namespace

std::string known_fault(const cl::Device &device) {
    if (const std::string language = device.getInfo<CL_DEVICE_OPENCL_C_VERSION>(); is_below_1_2(language))
        return text("its driver has only ", language.substr(0, language.find_last_not_of(' ') + 1),
                    ", and Quell needs 1.2. In place of Mesa's Clover, use its rusticl, or install pocl-opencl-icd");
    if (!device.getInfo<CL_DEVICE_AVAILABLE>() || !device.getInfo<CL_DEVICE_COMPILER_AVAILABLE>())
        return "its driver says that it is not available, or has no compiler";
    const std::string version = device.getInfo<CL_DRIVER_VERSION>();
    // It drops the padding at the end of a kernel's struct arguments.
    if (cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_NAME>() == "rusticl" &&
        std::strtol(version.c_str(), nullptr, 10) < 23)
        return text("rusticl ", version, " gives wrong results with no error. Update Mesa, or install pocl-opencl-icd");
    return "";
}

bool is_gpu(const cl::Device &device) {
    return (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU) != 0;
}

bool has_extension(const cl::Device &device, const std::string &name) {
    return text(" ", device.getInfo<CL_DEVICE_EXTENSIONS>(), " ").find(text(" ", name, " ")) != std::string::npos;
}

std::vector<cl::Device> find_devices() {
    // While PoCL starts up in one thread, it tells any other that it has no devices.
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    std::vector<cl::Device> devices;
    for (const cl::Platform &platform : find_platforms()) {
        std::vector<cl::Device> found;
        platform.getDevices(CL_DEVICE_TYPE_ALL, &found);
        devices.insert(devices.end(), found.begin(), found.end());
    }
    if (devices.empty())
        throw Error(QUELL_ERROR_NO_DEVICE, "No OpenCL device was found. ",
                    has_nvidia_library() ? nvidia_advice : driver_advice);
    return devices;
}

cl::Device choose_device(const std::vector<cl::Device> &devices, const std::string &selector, const Log &log) {
    const bool gpu_is_hidden = std::ranges::none_of(devices, is_gpu) && has_nvidia_library();
    std::vector<cl::Device> candidates;
    std::ranges::copy_if(devices, std::back_inserter(candidates),
                         [&](const cl::Device &device) { return matches(devices, device, selector); });
    if (candidates.empty())
        throw Error(QUELL_ERROR_NO_DEVICE, "No OpenCL device matches device=", selector, ". The devices are ",
                    list_names(devices), gpu_is_hidden ? text(". ", nvidia_advice) : "");
    if (gpu_is_hidden && selector.empty())
        log(QUELL_LOG_WARNING, "Using the CPU. ", nvidia_advice);
    cl::Device best = *std::ranges::max_element(candidates, {}, merit);
    // With a sound GPU nothing is lost: Mesa offers each card through two drivers.
    if (!is_gpu(best) && known_fault(best).empty())
        for (const cl::Device &device : candidates)
            if (const std::string fault = known_fault(device); is_gpu(device) && !fault.empty())
                log(QUELL_LOG_WARNING, "Using the CPU, and not device ", name_among(devices, device), ": ", fault);
    return best;
}

cl::Device device_with_uuid(const unsigned char *uuid, const cl::Device &brought) {
    if (brought() && has_uuid(brought, uuid))
        return brought;
    const std::vector<cl::Device> devices = find_devices();
    const auto found = std::ranges::find_if(devices, [&](const cl::Device &device) { return has_uuid(device, uuid); });
    if (found == devices.end())
        throw Error(QUELL_ERROR_NO_DEVICE, "The GPU that holds the frames is not among OpenCL's devices, which are ",
                    list_names(devices),
                    std::ranges::none_of(devices, is_gpu) && has_nvidia_library() ? text(". ", nvidia_advice) : "");
    if (brought())
        throw Error(QUELL_ERROR_ARGUMENT, "The frames are on device ", name_among(devices, *found),
                    ", but the filter is on device ", name_among(devices, brought));
    return *found;
}

void require_match(const cl::Device &device, const std::string &selector) {
    if (selector.empty())
        return;
    const std::vector<cl::Device> devices = find_devices();
    const std::string selected = list_names(devices, selector);
    require(matches(devices, device, selector), "device=", selector,
            " conflicts with the device that the frames or the context bring, ", name_among(devices, device),
            ". It selects ", selected.empty() ? "none" : selected);
}

} // namespace quell
