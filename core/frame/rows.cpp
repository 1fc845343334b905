#include "frame/rows.hpp"

#include <algorithm>
#include <cstring>

#include "base/arithmetic.hpp"

namespace quell {
namespace {

constexpr int piece_bytes = 1 << 17;
/// Starting a thread takes as long as copying about one piece.
constexpr size_t pieces_for_helper = 8;
/// More gain nothing, as memory then sets the pace.
constexpr size_t most_helpers = 3;

} // namespace

void Rows::copy() const {
    if (to_stride == bytes && from_stride == bytes) // Long copies are faster.
        std::memcpy(to, from, static_cast<size_t>(bytes) * count);
    else
        for (int row = 0; row < count; row++)
            std::memcpy(to + row * to_stride, from + row * from_stride, bytes);
}

SharedCopy::SharedCopy(const std::vector<Rows> &arrays) {
    for (const Rows &array : arrays) {
        const int step = divide_up(piece_bytes, array.bytes);
        for (int row = 0; row < array.count; row += step)
            pieces_.push_back({array.to + row * array.to_stride, array.to_stride, array.from + row * array.from_stride,
                               array.from_stride, array.bytes, std::min(step, array.count - row)});
    }
    while (helpers_.size() < std::min(pieces_.size() / pieces_for_helper, most_helpers))
        helpers_.push_back(std::async(&SharedCopy::work, this));
}

void SharedCopy::work() {
    for (size_t piece = next_++; piece < pieces_.size(); piece = next_++)
        pieces_[piece].copy();
}

void SharedCopy::finish() {
    work();
    helpers_.clear();
}

} // namespace quell
