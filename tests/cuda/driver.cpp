// A stand-in for NVIDIA's libcuda, with device memory on the host. It is stricter than the driver: a copy happens only
// when its stream is waited for, and a call without a current context fails. It prints its counts at the exit.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include <ffnvcodec/dynlink_cuda.h>

namespace {

constexpr auto invalid_value = static_cast<CUresult>(1);
constexpr auto invalid_context = static_cast<CUresult>(201);
constexpr int row_alignment = 512;
constexpr size_t page_bytes = 1 << 21;

struct Copy {
    CUDA_MEMCPY2D rows;
    std::vector<char> from_host;
};

struct Driver {
    std::mutex mutex;
    std::map<CUdeviceptr, size_t> usable; ///< Device memory, with its size.
    std::vector<Copy> stream;
    long objects = 0, to_host = 0, from_host = 0, on_device = 0;

    ~Driver() {
        if (on_device + from_host)
            std::fprintf(stderr, "cuda_leaks=%ld cuda_to_host=%ld cuda_from_host=%ld cuda_on_device=%ld\n", objects,
                         to_host, from_host, on_device);
    }
} driver;

thread_local std::vector<CUdevice *> contexts;

char *pointer(CUdeviceptr address) {
    return reinterpret_cast<char *>(address); // NOLINT(performance-no-int-to-ptr)
}

template <typename Work>
CUresult in_context(const Work &work) {
    const std::scoped_lock lock(driver.mutex);
    return contexts.empty() ? invalid_context : work() ? CUDA_SUCCESS : invalid_value;
}

bool holds_rows(CUdeviceptr address, size_t pitch, const CUDA_MEMCPY2D &rows) {
    auto block = driver.usable.upper_bound(address);
    if (block == driver.usable.begin() || pitch < rows.WidthInBytes)
        return false;
    block--;
    return address + (rows.Height - 1) * pitch + rows.WidthInBytes <= block->first + block->second;
}

bool run_stream() {
    for (const auto &[rows, from_host] : driver.stream) {
        const char *from = from_host.empty() ? pointer(rows.srcDevice) : from_host.data();
        char *to =
            rows.dstMemoryType == CU_MEMORYTYPE_HOST ? static_cast<char *>(rows.dstHost) : pointer(rows.dstDevice);
        for (size_t row = 0; row < rows.Height; row++)
            std::memcpy(to + row * rows.dstPitch, from + row * rows.srcPitch, rows.WidthInBytes);
    }
    driver.stream.clear();
    return true;
}

bool enqueue(const CUDA_MEMCPY2D &rows) {
    const bool from_host = rows.srcMemoryType == CU_MEMORYTYPE_HOST;
    const bool to_host = rows.dstMemoryType == CU_MEMORYTYPE_HOST;
    if ((!from_host && !holds_rows(rows.srcDevice, rows.srcPitch, rows)) ||
        (!to_host && !holds_rows(rows.dstDevice, rows.dstPitch, rows)))
        return false;
    // NVIDIA's manual lets a copy within the device fail for a pitch that cuMemAllocPitch would not give. FFmpeg's own
    // planes of chroma have half of the alignment.
    if (!from_host && !to_host && (rows.srcPitch | rows.dstPitch) % (row_alignment / 2) != 0)
        return false;
    (from_host ? driver.from_host : to_host ? driver.to_host : driver.on_device)++;
    // The driver too has read pageable memory on return.
    const auto *host = static_cast<const char *>(rows.srcHost);
    const size_t bytes = from_host ? (rows.Height - 1) * rows.srcPitch + rows.WidthInBytes : 0;
    driver.stream.push_back({rows, {host, host + bytes}});
    return true;
}

bool reserve(CUdeviceptr *address, size_t bytes, int protection) {
    *address = reinterpret_cast<CUdeviceptr>(mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    driver.objects++;
    return true;
}

bool give_back(CUdeviceptr address, size_t bytes) {
    driver.objects--;
    return munmap(pointer(address), bytes) == 0;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

CUresult cuInit(unsigned /*flags*/) {
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **name) {
    *name = error == invalid_context ? "CUDA_ERROR_INVALID_CONTEXT" : "CUDA_ERROR_INVALID_VALUE";
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **text) {
    return cuGetErrorName(error, text);
}

CUresult cuDeviceGet(CUdevice *device, int index) {
    *device = index;
    return CUDA_SUCCESS;
}

/// FFmpeg asks only for the alignment of rows.
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute /*attribute*/, CUdevice /*device*/) {
    *value = row_alignment;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device) {
    std::memset(uuid, device + 1, sizeof *uuid);
    return CUDA_SUCCESS;
}

CUresult cuCtxDestroy_v2(CUcontext context) {
    delete reinterpret_cast<CUdevice *>(context);
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent_v2(CUcontext context) {
    contexts.push_back(reinterpret_cast<CUdevice *>(context));
    return in_context([] { return ++driver.objects, true; });
}

CUresult cuCtxCreate_v2(CUcontext *context, unsigned /*flags*/, CUdevice device) {
    *context = reinterpret_cast<CUcontext>(new CUdevice(device));
    return cuCtxPushCurrent_v2(*context);
}

CUresult cuCtxPopCurrent_v2(CUcontext * /*context*/) {
    return in_context([] { return contexts.pop_back(), --driver.objects, true; });
}

CUresult cuCtxGetDevice(CUdevice *device) {
    return in_context([&] { return *device = *contexts.back(), true; });
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes) {
    return in_context([&] {
        return reserve(address, bytes, PROT_READ | PROT_WRITE) && driver.usable.emplace(*address, bytes).second;
    });
}

CUresult cuMemFree_v2(CUdeviceptr address) {
    return in_context([&] { return run_stream() && give_back(address, driver.usable.extract(address).mapped()); });
}

CUresult cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D *rows, CUstream /*stream*/) {
    return in_context([&] { return enqueue(*rows); });
}

CUresult cuStreamSynchronize(CUstream /*stream*/) {
    return in_context(run_stream);
}

// An event says whether it was recorded since the last wait for it.

CUresult cuEventCreate(CUevent *event, unsigned /*flags*/) {
    return in_context([&] { return *event = reinterpret_cast<CUevent>(new bool(false)), ++driver.objects, true; });
}

CUresult cuEventRecord(CUevent event, CUstream /*stream*/) {
    return in_context([&] { return *reinterpret_cast<bool *>(event) = true; });
}

CUresult cuEventSynchronize(CUevent event) {
    return in_context([&] { return !std::exchange(*reinterpret_cast<bool *>(event), false) || run_stream(); });
}

CUresult cuEventDestroy_v2(CUevent event) {
    delete reinterpret_cast<bool *>(event);
    return in_context([] { return --driver.objects, true; });
}

// An ffmpeg that was built with newer headers than this file also wants to find these.
CUresult cuArrayCreate_v2() __attribute__((alias("not_supported")));
CUresult cuCtxGetCurrent() __attribute__((alias("not_supported")));
CUresult cuDriverGetVersion() __attribute__((alias("not_supported")));
CUresult cuStreamWaitEvent() __attribute__((alias("not_supported")));
CUresult not_supported() {
    return static_cast<CUresult>(801);
}

// Virtual memory. A handle is a file in memory.

using Handle = unsigned long long;
using Flags = unsigned long long;

CUresult cuMemGetAllocationGranularity(size_t *bytes, const void * /*properties*/, int /*option*/) {
    *bytes = page_bytes;
    return CUDA_SUCCESS;
}

CUresult cuMemCreate(Handle *handle, size_t bytes, const void * /*properties*/, Flags /*flags*/) {
    return in_context([&] {
        const int file = memfd_create("cuda", 0);
        *handle = file;
        driver.objects++;
        return bytes % page_bytes == 0 && ftruncate(file, static_cast<off_t>(bytes)) == 0;
    });
}

CUresult cuMemRelease(Handle handle) {
    return in_context([&] { return --driver.objects, close(static_cast<int>(handle)) == 0; });
}

CUresult cuMemAddressReserve(CUdeviceptr *address, size_t bytes, size_t /*alignment*/, CUdeviceptr /*wanted*/,
                             Flags /*flags*/) {
    return in_context([&] { return reserve(address, bytes, PROT_NONE); });
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t bytes) {
    return in_context([&] { return give_back(address, bytes); });
}

CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t /*offset*/, Handle handle, Flags /*flags*/) {
    return in_context([&] {
        driver.objects++;
        return mmap(pointer(address), bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, static_cast<int>(handle),
                    0) == pointer(address);
    });
}

CUresult cuMemUnmap(CUdeviceptr address, size_t /*bytes*/) {
    return in_context([&] { return --driver.objects, driver.usable.erase(address) == 1; });
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t bytes, const void * /*access*/, size_t /*count*/) {
    return in_context([&] { return driver.usable.emplace(address, bytes).second; });
}

CUresult cuMemExportToShareableHandle(void *descriptor, Handle handle, int /*type*/, Flags /*flags*/) {
    *static_cast<int *>(descriptor) = dup(static_cast<int>(handle));
    return CUDA_SUCCESS;
}
}
// NOLINTEND(readability-identifier-naming)
