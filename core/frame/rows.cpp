#include "frame/rows.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/arithmetic.hpp"

namespace quell {
namespace {

constexpr int piece_bytes = 1 << 17;
/// Waking a thread takes as long as copying a few pieces.
constexpr size_t pieces_for_helper = 4;
/// More gain nothing, as memory then sets the pace.
constexpr size_t most_helpers = 3;

template <typename Copy>
void copy_each(const Rows &rows, const Copy &copy) {
    if (rows.to_stride == rows.bytes && rows.from_stride == rows.bytes) // Long copies are faster.
        copy(rows.to, rows.from, static_cast<size_t>(rows.bytes) * rows.count);
    else
        for (int row = 0; row < rows.count; row++)
            copy(rows.to + row * rows.to_stride, rows.from + row * rows.from_stride, rows.bytes);
}

/// A GPU fetches what is still in a core's cache at a third of the bus's speed.
void copy_past_cache(const Rows &rows) {
#ifdef __SSE2__
    copy_each(rows, [](std::byte *to, const std::byte *from, size_t bytes) {
        constexpr size_t line = 64;
        const size_t first = std::min(-reinterpret_cast<uintptr_t>(to) % line, bytes);
        const size_t end = bytes - (bytes - first) % line;
        std::memcpy(to, from, first);
        for (size_t at = first; at < end; at += sizeof(__m128i))
            _mm_stream_si128(reinterpret_cast<__m128i *>(to + at),
                             _mm_loadu_si128(reinterpret_cast<const __m128i *>(from + at)));
        std::memcpy(to + end, from + end, bytes - end);
    });
    _mm_sfence();
#else
    rows.copy();
#endif
}

} // namespace

void Rows::copy() const {
    copy_each(*this,
              [](std::byte *target, const std::byte *source, size_t size) { std::memcpy(target, source, size); });
}

SharedCopier::SharedCopier(size_t bytes) {
    while (helpers_.size() < std::min(bytes / piece_bytes / pieces_for_helper, most_helpers)) {
        helpers_.emplace_back([this](const std::stop_token &stop) {
            std::unique_lock lock(mutex_);
            while (has_pieces_.wait(lock, stop, [&] { return taken_ < pieces_.size(); }))
                copy_next(lock);
        });
    }
}

void SharedCopier::begin(const std::vector<Rows> &arrays) {
    std::vector<Piece> pieces;
    for (const Rows &array : arrays) {
        const int step = divide_up(piece_bytes, array.bytes);
        for (int row = 0; row < array.count; row += step)
            pieces.push_back({{array.to + row * array.to_stride, array.to_stride, array.from + row * array.from_stride,
                               array.from_stride, array.bytes, std::min(step, array.count - row)}});
    }
    {
        const std::scoped_lock lock(mutex_);
        pieces_ = std::move(pieces);
        taken_ = copied_ = 0;
    }
    has_pieces_.notify_all();
}

void SharedCopier::copy_next(std::unique_lock<std::mutex> &lock) {
    Piece &piece = pieces_[taken_++];
    lock.unlock();
    copy_past_cache(piece.rows);
    lock.lock();
    piece.is_copied = true;
    while (copied_ < taken_ && pieces_[copied_].is_copied)
        copied_++;
}

void SharedCopier::finish_first(size_t pieces) noexcept {
    std::unique_lock lock(mutex_);
    while (copied_ < pieces) {
        if (taken_ < pieces_.size()) {
            copy_next(lock);
        } else { // The others' last pieces take less time than it would to sleep and wake.
            lock.unlock();
            std::this_thread::yield();
            lock.lock();
        }
    }
}

void SharedCopier::finish_up_to(const std::byte *end) noexcept {
    const auto beyond = std::ranges::lower_bound(pieces_, end, {}, [](const Piece &piece) { return piece.rows.to; });
    finish_first(beyond - pieces_.begin());
}

void SharedCopier::finish() noexcept {
    finish_first(pieces_.size());
}

} // namespace quell
