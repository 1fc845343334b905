#pragma once

#include <deque>

#include "noise/model.hpp"

namespace quell {

/// Steadies one plane's estimates over recent frames, yet follows a real change at once.
class NoiseTracker {
public:
    /// Adds a frame's own estimate, and returns the model to use for it.
    NoiseModel add(const NoiseModel &estimate);

private:
    std::deque<NoiseModel> recent_; ///< Newest first.
};

} // namespace quell
