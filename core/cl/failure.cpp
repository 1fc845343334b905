#include "cl/failure.hpp"

namespace quell {
namespace {

const char *cause(cl_int code) {
    switch (code) {
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
        return "the device is out of memory";
    case CL_OUT_OF_HOST_MEMORY:
        return "the driver is out of host memory";
    case CL_OUT_OF_RESOURCES:
        return "the device is out of resources, or was reset";
    case CL_DEVICE_NOT_AVAILABLE:
        return "the device is not available";
    case CL_COMPILER_NOT_AVAILABLE:
        return "the driver has no kernel compiler";
    case CL_BUILD_PROGRAM_FAILURE:
        return "the driver could not build a kernel, or could not write to its kernel cache, or ran out of host memory";
    case CL_INVALID_CONTEXT:
        return "the context is not valid";
    case CL_INVALID_DEVICE:
        return "the device is not valid, or not in this context";
    case CL_INVALID_MEM_OBJECT:
        return "an image or buffer is not valid";
    case CL_INVALID_WORK_GROUP_SIZE:
        return "the device cannot run a work-group of this size";
    default:
        return "the driver reports an error";
    }
}

} // namespace

Error explain(const cl::Error &failure) {
    const cl_int code = failure.err();
    const bool memory = code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY;
    return Error(memory ? QUELL_ERROR_MEMORY : QUELL_ERROR_DEVICE, failure.what(), " failed: ", cause(code),
                 " (OpenCL error ", code, ")");
}

} // namespace quell
