// Copying rows in host memory.
#pragma once

#include <atomic>
#include <cstddef>
#include <future>
#include <vector>

namespace quell {

struct Rows {
    std::byte *to;
    ptrdiff_t to_stride;
    const std::byte *from;
    ptrdiff_t from_stride;
    int bytes, count;

    void copy() const;
};

/// A copy that threads begin and the caller finishes: one core takes as long to copy a frame as a GPU to filter it.
/// Destroying it waits for the threads.
class SharedCopy {
public:
    explicit SharedCopy(const std::vector<Rows> &arrays);

    /// Copies what is left, and waits for the threads.
    void finish();

private:
    void work();

    std::vector<Rows> pieces_;
    std::atomic<size_t> next_ = 0;
    std::vector<std::future<void>> helpers_;
};

} // namespace quell
