// The network's activations in a device buffer, as a picture with a plane for each channel.
#pragma once

#include "cl/device.hpp"
#include "support/formats.hpp"

namespace support {

/// Each value must be one that a normal half float holds, or 0.
void write_activations(const quell::Device &device, const cl::Buffer &buffer, bool is_planar, const Picture &channels);
Picture read_activations(const quell::Device &device, const cl::Buffer &buffer, bool is_planar, int channels,
                         cl_int2 size);

} // namespace support
