// The estimator's arithmetic on the host, given blocks that no camera would.
#include <gtest/gtest.h>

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
    int fitted = 0;
    for (unsigned seed = 0; seed < 3000; seed++) {
        Random random(seed);
        const int columns = between(random, 1, 12), count = columns * between(random, 1, 12);
        const auto survey = [&] {
            const std::vector<quell::BlockSample> blocks = odd_blocks(random, count);
            const quell::SampledPlane plane = {blocks, columns};
            return quell::Survey::of(blocks, quell::select_blocks(plane, quell::find_picture(plane)));
        };
        const bool is_difference = seed % 2 == 1;
        quell::NoiseTracker tracker(
            {is_difference ? QUELL_MODEL_GAUSSIAN : QUELL_MODEL_AUTO, true, is_difference, !is_difference});
        for (int frame = 0; frame < 2; frame++) {
            quell::PlaneNoise noise;
            if (const std::optional<quell::Survey> own = survey())
                tracker.add(noise, *own, survey(), survey, survey);
            ASSERT_TRUE(std::isfinite(noise.model.variance()) && noise.model.variance() >= 0) << "seed " << seed;
            for (const float factor : noise.model.whitening())
                ASSERT_TRUE(std::isfinite(factor) && factor > 0) << "seed " << seed;
            fitted += noise.model.variance() > 0;
        }
    }
    EXPECT_GT(fitted, 1000);
}

} // namespace
