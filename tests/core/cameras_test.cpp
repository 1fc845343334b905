// The denoiser on what scientific cameras give: sparse counts, pulses, running means and bad pixels.
#include <cmath>

#include "reference/planes.hpp"
#include "support/denoise.hpp"

using namespace support;

namespace {

class Cameras : public DenoiseTest {
protected:
    /// With this mean, and the same in every frame.
    [[nodiscard]] Clip scene(int frames, double photons) const {
        return moving_scene(real, frames, 0.2 * photons, 1.8 * photons, 0);
    }

    /// Soft discs with this many photons, on a dim ground.
    [[nodiscard]] Clip cells(int frames, int count, double radius, double photons) const {
        Plane plane(128, 96, 4);
        Random random(1);
        for (int cell = 0; cell < count; cell++) {
            const int left = between(random, 16, 112), top = between(random, 16, 80);
            for (int y = 0; y < 96; y++)
                for (int x = 0; x < 128; x++)
                    plane.at(x, y) = std::max(
                        plane.at(x, y), 4 + photons / (1 + std::exp(1.7 * (std::hypot(x - left, y - top) - radius))));
        }
        return Clip(frames, {plane});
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

TEST_F(Cameras, EveryDimSliceWithCorrelatedNoiseIsDenoised) {
    for (const Format &format : {Format("gray", 128, 96), deep}) {
        for (const double photons : {0.02, 0.1, 0.5}) {
            // Each photon is a pulse of its own height, which lasts for a few samples.
            Random random(1);
            const Plane pulses =
                transformed(real, photographed(real, scene(1, photons), {1, 0, 0}, 1), [&](double count) {
                    return count > 0 ? std::gamma_distribution<double>(3 * count, 40)(random) : 0;
                })[0][0];
            const Clip slice = transformed(format, {{reference::binomial_blur(pulses, 3, reference::Border::mirror)}},
                                           [](double sample) { return sample; });
            EXPECT_GT(gain_db(scene(1, 120 * photons), slice, denoise(format, slice).clip), 1)
                << format.name << ", " << photons;
        }
    }
}

TEST_F(Cameras, FramesOfOneBitAreDenoised) {
    const Clip bits = transformed(deep, photographed(deep, Clip(3, deep.blank(0.5)), {1, 0, 0}, 1),
                                  [](double count) { return count > 0; });
    EXPECT_GT(gain_db(Clip(3, real.blank(1 - std::exp(-0.5))), bits, denoise(real, bits).clip), 10);
}

TEST_F(Cameras, SmallBrightCellsComeOutInEveryFrameAsWithTheCamerasFigures) {
    for (const auto &[count, radius] : {std::pair{16, 3.0}, {1, 7.0}}) {
        const Clip truth = cells(12, count, radius, 100), noisy = photographed(real, truth, {1, 0, 1}, 1);
        for (const int span : {0, 32}) {
            params.span = span;
            params.gain = params.offset = params.readnoise = NAN;
            const Clip measured = denoise(real, noisy).clip;
            params.gain = params.readnoise = 1;
            params.offset = 0;
            const Clip given = denoise(real, noisy).clip;
            for (int frame = 0; frame < 12; frame++)
                EXPECT_GT(gain_db(truth[frame][0], given[frame][0], measured[frame][0]), -1)
                    << count << " cells, span " << span << ", frame " << frame;
        }
    }
}

TEST_F(Cameras, OffsetRowsSaturatedRowsAndRegistrationCostLittle) {
    params.span = 32;
    const Clip truth = cells(40, 18, 5, 16), noisy = photographed(real, truth, {1, 0, 1}, 1);
    const double plain = gain_db(truth, noisy, denoise(real, noisy).clip);
    const auto changed = [&](Clip clip, const auto &value) {
        for (int frame = 0; frame < 40; frame++)
            clip[frame][0] =
                reference::plane_of(128, 96, [&](int x, int y) { return value(clip[frame][0], x, y, frame); });
        return clip;
    };
    const auto error_of = [&](const Clip &result, const Clip &expected) {
        const auto error = [&](const Plane &plane, int x, int y, int frame) {
            return truth[frame][0].at(x, y) + plane.at(x, y) - expected[frame][0].at(x, y);
        };
        return plain - gain_db(truth, noisy, changed(result, error));
    };

    const auto offset = [](const Plane &plane, int x, int y, int) { return plane.at((x + 3 * (y % 2)) % 128, y); };
    EXPECT_LT(error_of(denoise(real, changed(noisy, offset)).clip, changed(truth, offset)), 1.5);

    for (const int first : {0, 4}) {
        const auto flashed = [&](const Plane &plane, int x, int y, int frame) {
            return frame % 8 == first && y >= 40 && y < 46 ? 4095 : plane.at(x, y);
        };
        EXPECT_LT(error_of(denoise(real, changed(noisy, flashed)).clip, changed(truth, flashed)), 1.5) << first;
    }

    const auto registered = [](const Plane &plane, int x, int y, int frame) {
        return reference::interpolate(plane, x + 0.5 * std::sin(frame * 2.1), y + 0.5 * std::sin(frame * 1.3));
    };
    const Clip errors = changed(
        noisy, [&](const Plane &plane, int x, int y, int frame) { return plane.at(x, y) - truth[frame][0].at(x, y); });
    const Clip resampled = changed(errors, [&](const Plane &plane, int x, int y, int frame) {
        return truth[frame][0].at(x, y) + registered(plane, x, y, frame);
    });
    EXPECT_LT(error_of(denoise(real, resampled).clip, truth), 1.5);
}

TEST_F(Cameras, PairsOfHotPixelsAreRemovedAndThinLinesAreNot) {
    Clip truth(3, deep.blank(100));
    for (Picture &picture : truth) {
        for (int step = 0; step < 80; step++) {
            picture[0].at(4 + step, 8 + step) += 40;
            picture[0].at(124 - step / 2, 8 + step) += 200;
        }
    }
    Clip clip = with_noise(deep, truth, 3, 1);
    for (Picture &picture : clip) {
        for (int pair = 0; pair < 3; pair++) {
            picture[0].at(10 + 10 * pair, 70) += 300;
            picture[0].at(10 + 10 * pair + (pair != 1), 70 + (pair != 0)) += 100 + 200 * pair;
        }
    }
    params.spikes = QUELL_SPIKES_REMOVE;
    for (const int span : {0, 8}) {
        params.span = span;
        EXPECT_LT(largest_difference(denoise(deep, clip).clip, truth), 15) << span; // Five deviations of the noise.
    }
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
