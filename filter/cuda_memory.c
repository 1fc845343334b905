#include "config.h"

#if CONFIG_CUDA

#include "cuda_memory.h"

#include "libavutil/cuda_check.h"

// FFmpeg's CUDA headers lack the driver's calls for virtual memory, of CUDA 10.2. These are as in cuda.h.

enum { ALLOCATION_PINNED = 1, HANDLE_FILE_DESCRIPTOR = 1, LOCATION_DEVICE = 1, ACCESS_READ_WRITE = 3 };

typedef struct Location {
    int type, device;
} Location;

typedef struct Properties {
    int type, handle_types;
    Location location;
    void *for_windows;
    unsigned char flags[8];
} Properties;

typedef struct Access {
    Location location;
    int flags;
} Access;

_Static_assert(sizeof(Properties) == 24 + sizeof(void *), "CUmemAllocationProp has another size");
_Static_assert(sizeof(Access) == 12, "CUmemAccessDesc has another size");

typedef unsigned long long Handle, Flags;

typedef CUresult CUDAAPI cuMemGetAllocationGranularity_type(size_t *bytes, const Properties *properties, int option);
typedef CUresult CUDAAPI cuMemCreate_type(Handle *handle, size_t bytes, const Properties *properties, Flags flags);
typedef CUresult CUDAAPI cuMemAddressReserve_type(CUdeviceptr *address, size_t bytes, size_t alignment,
                                                  CUdeviceptr wanted, Flags flags);
typedef CUresult CUDAAPI cuMemMap_type(CUdeviceptr address, size_t bytes, size_t offset, Handle handle, Flags flags);
typedef CUresult CUDAAPI cuMemSetAccess_type(CUdeviceptr address, size_t bytes, const Access *access, size_t count);
typedef CUresult CUDAAPI cuMemExportToShareableHandle_type(void *exported, Handle handle, int type, Flags flags);
typedef CUresult CUDAAPI cuMemUnmap_type(CUdeviceptr address, size_t bytes);
typedef CUresult CUDAAPI cuMemAddressFree_type(CUdeviceptr address, size_t bytes);
typedef CUresult CUDAAPI cuMemRelease_type(Handle handle);

// From the library that FFmpeg has loaded.
#define FIND(name) ((name##_type *)FFNV_SYM_FUNC(driver->lib, #name))
#define TRY(name, ...)                                                                                                 \
    ff_cuda_check(log_ctx, driver->cuGetErrorName, driver->cuGetErrorString, FIND(name)(__VA_ARGS__), #name)

int ff_quell_cuda_allocate(QuellCudaMemory *memory, void *log_ctx, const CudaFunctions *driver, size_t bytes,
                           int *descriptor) {
    *memory = (QuellCudaMemory){.driver = driver};
    if (!FIND(cuMemCreate)) {
        av_log(log_ctx, AV_LOG_ERROR, "This NVIDIA driver is too old to share memory\n");
        return AVERROR(ENOSYS);
    }
    CUdevice device;
    int ret = FF_CUDA_CHECK_DL(log_ctx, driver, driver->cuCtxGetDevice(&device));
    if (ret < 0)
        return ret;
    const Properties properties = {ALLOCATION_PINNED, HANDLE_FILE_DESCRIPTOR, {LOCATION_DEVICE, device}};
    const Access access = {properties.location, ACCESS_READ_WRITE};
    size_t page;
    if ((ret = TRY(cuMemGetAllocationGranularity, &page, &properties, 0)) < 0)
        return ret;
    memory->bytes = (bytes + page - 1) / page * page;
    if ((ret = TRY(cuMemCreate, &memory->handle, memory->bytes, &properties, 0)) < 0)
        return ret;
    memory->is_created = 1;
    if ((ret = TRY(cuMemAddressReserve, &memory->address, memory->bytes, 0, 0, 0)) < 0 ||
        (ret = TRY(cuMemMap, memory->address, memory->bytes, 0, memory->handle, 0)) < 0)
        return ret;
    memory->is_mapped = 1;
    if ((ret = TRY(cuMemSetAccess, memory->address, memory->bytes, &access, 1)) < 0)
        return ret;
    return TRY(cuMemExportToShareableHandle, descriptor, memory->handle, HANDLE_FILE_DESCRIPTOR, 0);
}

void ff_quell_cuda_free(const QuellCudaMemory *memory) {
    const CudaFunctions *driver = memory->driver;
    if (memory->is_mapped)
        FIND(cuMemUnmap)(memory->address, memory->bytes);
    if (memory->address)
        FIND(cuMemAddressFree)(memory->address, memory->bytes);
    if (memory->is_created)
        FIND(cuMemRelease)(memory->handle);
}

#endif
