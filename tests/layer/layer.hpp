// A library that stands between a program and the OpenCL loader, counts what passes, and makes calls fail.
// Preloaded into a program with QUELL_LAYER_REPORT set, it prints the counts at the exit.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <string>

namespace layer {

struct State {
    /// Is given the name of each call that can fail, and returns an error code for it, or 0 to let it through.
    std::function<int(const char *)> fault;
    /// What the clGet...Info calls answer in place of the driver, by the name that is asked for.
    std::map<unsigned, std::string> answers;
    const void *only_for = nullptr; ///< If set, the one object that those answers are for.
    /// Is shown each program, as a cl_program, and its options before it is built.
    std::function<void(void *, const char *)> before_build;
    std::atomic<long> references = 0; ///< To OpenCL objects: those made or retained, less those released.
};

/// A number as an answer.
template <typename Number>
std::string bytes_of(Number number) {
    return {reinterpret_cast<const char *>(&number), sizeof number};
}

State &state();
/// Calls by their name since the last time.
std::map<std::string, long> take_counts();

} // namespace layer
