// The one place that configures Khronos's C++ bindings.
#pragma once

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>

namespace quell {

/// For every program. PoCL prints a count of warnings to the host program's stderr unless they are off.
constexpr const char *build_options = "-cl-std=CL1.2 -w";

} // namespace quell
