// The copier that stages software frames for a GPU.
#include <algorithm>
#include <random>

#include <gtest/gtest.h>

#include "frame/rows.hpp"

using quell::Rows;
using quell::SharedCopier;

namespace {

TEST(SharedCopier, SeededRowsAreWrittenUpToEachEndAndNothingBesideThem) {
    constexpr std::byte guard{0xa5};
    SharedCopier copier(1 << 22);
    for (unsigned seed = 0; seed < 24; seed++) {
        std::mt19937 random(seed);
        const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
        const int bytes = 1 + below(seed % 2 ? 100 : 5000), count = 1 + below(300), margin = 64 + below(64);
        const ptrdiff_t stride = bytes + (seed % 3 ? below(40) : 0), size = ptrdiff_t{bytes} * count;
        std::vector<std::byte> source(stride * count), target(size + margin + 64, guard), expected = target;
        std::ranges::generate(source, [&] { return static_cast<std::byte>(random()); });
        const bool is_flipped = seed % 4 == 3;
        const Rows rows = {
            &target[margin], bytes, &source[is_flipped ? stride * (count - 1) : 0], is_flipped ? -stride : stride,
            bytes,           count};
        for (ptrdiff_t row = 0; row < count; row++)
            std::copy_n(rows.from + row * rows.from_stride, bytes, &expected[margin + row * bytes]);

        copier.begin({rows});
        for (const ptrdiff_t end : {margin + size / 3, margin + size / 2}) {
            copier.finish_up_to(&target[end]);
            EXPECT_TRUE(std::equal(target.begin(), target.begin() + end, expected.begin())) << "seed " << seed;
        }
        copier.finish();
        EXPECT_TRUE(target == expected) << "seed " << seed;
    }
}

} // namespace
