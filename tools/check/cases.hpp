#pragma once

#include <functional>
#include <vector>

#include <quell/quell.h>

namespace check {

template <typename Params>
Params defaults(void (*fill)(Params *, size_t)) {
    Params params;
    fill(&params, sizeof params);
    return params;
}

/// A filter with its options.
struct Case {
    const char *name; ///< As ffmpeg takes it.
    std::function<quell_status(const quell_device *, const quell_stream_params *, quell_filter **)> create;
    bool takes_kernel = false;
};

/// Between them, they run each kernel that a filter chooses by default.
std::vector<Case> cases();

} // namespace check
