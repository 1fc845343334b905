#pragma once

#include "base/error.hpp"
#include "cl/opencl.hpp"

namespace quell {

/// Names the call that failed and the cause, and picks the fitting status.
Error explain(const cl::Error &failure);

} // namespace quell
