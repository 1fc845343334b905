// Copying rows in host memory.
#pragma once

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

    /// The arrays' targets follow each other in one block of memory. The last copy must be finished.
    void begin(const std::vector<Rows> &arrays);
    /// Helps until that block is written up to `end`.
    void finish_up_to(const std::byte *end) noexcept;
    /// Copies what is left, and waits for the threads.
    void finish() noexcept;

private:
    struct Piece {
        Rows rows;
        bool is_copied = false;
    };

    /// The lock is held before and after.
    void copy_next(std::unique_lock<std::mutex> &lock);
    void finish_first(size_t pieces) noexcept;

    std::mutex mutex_;
    std::condition_variable_any has_pieces_;
    std::vector<Piece> pieces_;
    size_t taken_ = 0, copied_ = 0; ///< Counted from the first piece, with no gap.
    std::vector<std::jthread> helpers_;
};

} // namespace quell
