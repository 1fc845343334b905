// The estimator's arithmetic on the host, given blocks that no camera would.
#include <gtest/gtest.h>

#include "noise/evidence.hpp"
#include "noise/ranking.hpp"
#include "noise/tracker.hpp"
#include "support/scenes.hpp"

using namespace support;

namespace {

/// Blocks of a few kinds, as a drawing has. Their bands are 0, or of sizes that are far apart.
std::vector<quell::BlockSample> odd_blocks(Random &random, int count) {
    const auto any_size = [&] { return one_of<float>(random, {0, 0, 1e-30F, 1e-12F, 1e-4F, 1, 1, 300, 1e12F, 1e30F}); };
    std::vector<quell::BlockSample> kinds(between(random, 1, 6));
    for (quell::BlockSample &kind : kinds) {
        kind.level = kind.brightness = any_size();
        kind.peak = 2 * kind.level + 1;
        const float size = any_size();
        for (float &amplitude : kind.amplitudes)
            amplitude = between(random, 0, 3) ? size : any_size();
    }
    std::vector<quell::BlockSample> blocks(count);
    for (quell::BlockSample &block : blocks)
        block = kinds[between(random, 0, static_cast<int>(kinds.size()) - 1)];
    return blocks;
}

TEST(NoiseFit, SeededOddBlocksGiveAFiniteModel) {
    for (unsigned seed = 0; seed < 5000; seed++) {
        Random random(seed);
        const int columns = between(random, 1, 12);
        const std::vector<quell::BlockSample> frame = odd_blocks(random, columns * between(random, 1, 12));
        const bool is_difference = seed % 2 == 1;
        quell::Evidence evidence({frame, columns},
                                 {is_difference ? QUELL_MODEL_GAUSSIAN : QUELL_MODEL_AUTO, true, is_difference});
        if (between(random, 0, 1))
            evidence.add_change(odd_blocks(random, static_cast<int>(frame.size())));
        const quell::PlaneNoise noise = evidence.estimate();
        const quell::NoiseModel model = quell::NoiseTracker().add(noise.model);
        ASSERT_TRUE(std::isfinite(model.variance() + noise.spatial_variance) && model.variance() >= 0)
            << "seed " << seed;
        for (const float factor : model.whitening())
            ASSERT_TRUE(std::isfinite(factor) && factor > 0) << "seed " << seed;
    }
}

TEST(NoiseFit, EachRankIsThatOfSortingWithTiesAndInfinitiesToo) {
    Random random(1);
    for (size_t count = 1; count < quell::few_values + 5; count++) {
        std::vector<float> values(count);
        for (float &value : values)
            value = one_of<float>(random, {-INFINITY, -2, 0, INFINITY, static_cast<float>(between(random, -9, 9))});
        std::vector<float> sorted = values;
        std::ranges::sort(sorted);
        for (size_t rank = 0; rank < count; rank++)
            ASSERT_EQ(quell::ranked(values, rank), sorted[rank]) << rank << " of " << count;
    }
}

} // namespace
