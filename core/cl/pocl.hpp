// The faults of PoCL's compiler that Quell's kernels meet.
#pragma once

#include <string>

namespace quell {

/// Sets the compiler up for the whole process, and returns build options to add. Does nothing on another platform.
std::string prepare_pocl(const std::string &platform_version);

} // namespace quell
