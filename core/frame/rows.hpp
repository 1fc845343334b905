// Copying rows in host memory.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <thread>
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

/// Copies that threads begin and the caller finishes: one core takes as long to copy a frame as a GPU to filter it.
class SharedCopier {
public:
    /// For copies of about this size.
    explicit SharedCopier(size_t bytes);

    /// The last copy must be finished.
    void begin(const std::vector<Rows> &arrays);
    /// Copies what is left, and waits for the threads.
    void finish() noexcept;

private:
    /// Until no piece is left to take. The lock is held before and after.
    void work(std::unique_lock<std::mutex> &lock);

    std::mutex mutex_;
    std::condition_variable_any has_pieces_;
    std::vector<Rows> pieces_; ///< That nobody has taken.
    std::atomic<size_t> unfinished_ = 0;
    std::vector<std::jthread> helpers_;
};

} // namespace quell
