// What PoCL needs before it can compile Quell's kernels.
#pragma once

#include "cl/opencl.hpp"

namespace quell {

/// Keeps the compiler of PoCL 6 from aborting the program. Does nothing on another platform.
void prepare_pocl(const cl::Platform &platform);

} // namespace quell
