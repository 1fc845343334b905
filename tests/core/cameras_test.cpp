// The denoiser on what scientific cameras give: sparse counts, pulses, running means and bad pixels.
#include <cmath>

#include "support/denoise.hpp"

using namespace support;

namespace {

class Cameras : public DenoiseTest {
protected:
    /// With this mean, and the same in every frame.
    [[nodiscard]] Clip scene(int frames, double photons) const {
        return moving_scene(real, frames, 0.2 * photons, 1.8 * photons, 0);
    }

    const Format real{"grayf32le", 128, 96};
    const Format deep{"gray16le", 128, 96};
};

TEST_F(Cameras, SparseCountsKeepTheirMeanInEveryDepthAndOverTime) {
    for (const Format &format : {Format("gray", 128, 96), deep}) {
        for (const double photons : {0.02, 0.3}) {
            SCOPED_TRACE(testing::Message() << format.name << ", " << photons);
            const Clip truth = scene(48, photons), noisy = photographed(format, truth, {1, 0, 0}, 1);
            const Plane before = mean_over_time(noisy), after = mean_over_time(denoise(format, noisy).clip);
            EXPECT_NEAR(mean(after) / mean(before), 1, 0.02);
            // Dither adds nearly as much variance as the photons had. A fixed pattern would lose 15 dB.
            EXPECT_GT(gain_db(truth[0][0], before, after), -3);
        }
    }
}

TEST_F(Cameras, PulsesOfAPhotomultiplierKeepTheirMean) {
    Random random(1);
    const Clip pulses = transformed(deep, photographed(deep, scene(24, 0.02), {1, 0, 0}, 1), [&](double count) {
        return count > 0 ? std::gamma_distribution<double>(count, 90)(random) : 0;
    });
    for (const int span : {0, 8}) {
        params.span = span;
        const Clip result = denoise(deep, pulses).clip;
        EXPECT_NEAR(mean(mean_over_time(result)) / mean(mean_over_time(pulses)), 1, 0.01) << span;
        EXPECT_GT(gain_db(scene(24, 0.02 * 90), pulses, result), 6) << span;
    }
}

TEST_F(Cameras, RunningMeansAreDenoisedAsWellAsWithTheGainGiven) {
    for (const int length : {2, 9}) {
        const Clip truth = scene(12, 5), counts = photographed(real, scene(12 + length, 5), {1, 0, 0}, 1);
        Clip means;
        for (auto first = counts.begin(); means.size() < 12; ++first)
            means.push_back({mean_over_time(Clip(first, first + length))});
        params.gain = params.offset = params.readnoise = NAN;
        const Output measured = denoise(real, means);
        EXPECT_NEAR(measured.measured[11].at("gain.0") * length, 1, 0.25) << length;
        params.gain = 1.0 / length;
        params.offset = params.readnoise = 0;
        EXPECT_GT(gain_db(truth, denoise(real, means).clip, measured.clip), -0.5) << length;
    }
}

TEST_F(Cameras, AStillTextureIsNotTakenForARunningMean) {
    const Clip texture(8, with_noise(real, {real.blank(100)}, 6, 1)[0]);
    EXPECT_NEAR(denoise(real, with_noise(real, texture, 2, 2)).measured[4].at("sigma.0"), 2, 0.2);
}

TEST_F(Cameras, SpikesAreRemovedAndSpotsAreNot) {
    Clip truth(10, deep.blank(100));
    for (Picture &picture : truth)
        for (int spot = 0; spot < 8; spot++)
            add_spot(picture[0], 8 + 16 * spot, 80, 1, 24 << spot % 4);
    Clip clip = with_noise(deep, truth, 3, 1);
    Random random(2);
    for (Picture &picture : clip) {
        for (int index = 0; index < 16; index++) {
            picture[0].at(8 * index, 0) += 25 + 40 * index;                 // Hot, and on the edge.
            picture[0].at(8 * index + 3, 20) = 0;                           // Dead.
            picture[0].at(8 * index + 5, 40) += between(random, 0, 1) * 30; // Blinking.
        }
        picture[0].at(between(random, 0, 127), 60) = 65535; // A cosmic ray.
    }
    const auto height_of_spots = [&](const Clip &result) {
        const Plane plane = mean_over_time(result);
        double sum = 0;
        for (int spot = 0; spot < 8; spot++)
            sum += (plane.at(8 + 16 * spot, 80) - 100) / (24 << spot % 4);
        return sum;
    };
    for (const int span : {0, 8}) {
        params.span = span;
        params.spikes = QUELL_SPIKES_KEEP;
        const Clip kept = denoise(deep, clip).clip;
        EXPECT_GT(kept[5][0].at(64, 0), 400);
        params.spikes = QUELL_SPIKES_REMOVE;
        const Clip result = denoise(deep, clip).clip;
        for (const Picture &picture : result)
            EXPECT_LT(largest_difference({{cropped(picture[0], 0, 0, 128, 70)}}, {{Plane(128, 70, 100)}}), 10) << span;
        EXPECT_GT(height_of_spots(result) / height_of_spots(kept), 0.97) << span;
    }
}

} // namespace
