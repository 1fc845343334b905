#pragma once

#include "cl/opencl.hpp"
#include "layer/layer.hpp"

namespace layer {

/// Makes every device pass for a GPU of this vendor, until the answers are cleared.
inline void pass_for_gpu(cl_uint vendor_id, cl_ulong local_bytes) {
    state().answers = {{CL_DEVICE_TYPE, bytes_of<cl_device_type>(CL_DEVICE_TYPE_GPU)},
                       {CL_DEVICE_VENDOR_ID, bytes_of(vendor_id)},
                       {CL_DEVICE_MAX_COMPUTE_UNITS, bytes_of<cl_uint>(32)},
                       {CL_DEVICE_MAX_WORK_GROUP_SIZE, bytes_of<size_t>(256)},
                       {CL_DEVICE_LOCAL_MEM_SIZE, bytes_of(local_bytes)},
                       {CL_PLATFORM_NAME, {"Another", sizeof "Another"}}};
}

} // namespace layer
