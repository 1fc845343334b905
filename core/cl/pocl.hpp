// The faults of PoCL that Quell's kernels meet.
#pragma once

#include <string>

namespace quell {

/// Sets the compiler up for the whole process, and returns build options to add. Does nothing on another platform.
std::string prepare_pocl(const std::string &platform_version);

/// PoCL 4 and 5 keep a copy of a kernel for each width and offset, and count its users. When a launch ends they count
/// down on the copy that was started last, and abort the program if that falls below zero.
bool aborts_if_launches_overlap(const std::string &platform_version);

} // namespace quell
