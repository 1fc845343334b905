#pragma once

#include "volume/workspace.hpp"

namespace quell {

/// The inputs follow each other in time. One without an output serves only as a neighbour.
void denoise_volumes(Workspace &workspace, const quell_denoise_params &params, const std::vector<Volume> &inputs,
                     const std::vector<std::optional<Volume>> &outputs);

} // namespace quell
