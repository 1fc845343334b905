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

/// The device that another API knows by these 16 bytes. Throws if there is none, or if `brought` is set and another.
cl::Device device_with_uuid(const unsigned char *uuid, const cl::Device &brought);

/// Throws unless the selector matches a device that came with the caller's context or frames.
void require_match(const cl::Device &device, const std::string &selector);

/// Why the device must not be used, or nothing.
std::string known_fault(const cl::Device &device);

bool is_gpu(const cl::Device &device);
bool has_extension(const cl::Device &device, const std::string &name);

} // namespace quell
