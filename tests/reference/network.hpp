// The network's layers in double precision.
#pragma once

#include "network/models.hpp"
#include "reference/picture.hpp"

namespace reference {

double from_half(unsigned bits);

/// A picture has a plane for each channel.
Picture run_network(quell::Layers layers, const Picture &input);

} // namespace reference
