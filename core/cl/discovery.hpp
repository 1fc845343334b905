// Finding the machine's OpenCL devices and choosing one.
#pragma once

#include <string>
#include <vector>

#include "base/log.hpp"
#include "cl/opencl.hpp"

namespace quell {

/// Every device, in the order of their indices. Throws, saying what to install, if there is none.
std::vector<cl::Device> find_devices();

/// The best device that matches an index, part of a name, "gpu" or "cpu". An empty selector matches all.
cl::Device choose_device(const std::vector<cl::Device> &devices, const std::string &selector, const Log &log);

/// Throws unless the selector matches a device that came with the caller's context.
void require_match(const cl::Device &device, const std::string &selector);

/// Why the device must not be used, or nothing.
std::string known_fault(const cl::Device &device);

bool is_gpu(const cl::Device &device);

} // namespace quell
