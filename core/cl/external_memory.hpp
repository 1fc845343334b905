// Buffers in memory that another API has allocated: cl_khr_external_memory.
#pragma once

#include "cl/device.hpp"

namespace quell {

class ExternalMemory {
public:
    /// Throws unless the device can import opaque file descriptors.
    explicit ExternalMemory(const Device &device);

    /// On success the driver owns `descriptor`.
    [[nodiscard]] cl::Buffer import(int descriptor, size_t bytes) const;
    /// A queue may use such buffers only between these two.
    void acquire(const cl::CommandQueue &queue, cl_uint count, const cl_mem *buffers) const;
    void release(const cl::CommandQueue &queue, cl_uint count, const cl_mem *buffers) const;

private:
    using Create = cl_mem(CL_API_CALL *)(cl_context, const cl_ulong *, cl_mem_flags, size_t, void *, cl_int *);
    using HandOver = cl_int(CL_API_CALL *)(cl_command_queue, cl_uint, const cl_mem *, cl_uint, const cl_event *,
                                           cl_event *);

    cl::Context context_;
    /// NVIDIA's driver 580 leaks host memory at each acquire and release, and gives the same bytes without them.
    bool hands_over_;
    Create create_ = nullptr;
    HandOver acquire_, release_;
};

} // namespace quell
