// CUDA memory that another API can import. Include this only under CONFIG_CUDA.
#ifndef AVFILTER_QUELL_CUDA_MEMORY_H
#define AVFILTER_QUELL_CUDA_MEMORY_H

#include "libavutil/hwcontext.h"
#include "libavutil/hwcontext_cuda_internal.h"

typedef struct QuellCudaMemory {
    const CudaFunctions *driver;
    size_t bytes; // Rounded up to whole pages.
    unsigned long long handle;
    CUdeviceptr address;
    int is_created, is_mapped;
} QuellCudaMemory;

// Both need the CUDA context to be current.

// The caller owns `descriptor` on success. After a failure the memory still has to be freed.
int ff_quell_cuda_allocate(QuellCudaMemory *memory, void *log_ctx, const CudaFunctions *driver, size_t bytes,
                           int *descriptor);
// Takes a zeroed struct too.
void ff_quell_cuda_free(const QuellCudaMemory *memory);

#endif
