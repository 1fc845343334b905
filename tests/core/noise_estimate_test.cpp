// The denoiser's estimate of the noise. Unless a test says otherwise it may be 5% off: a small frame has a few hundred
// flat blocks, and an error of that size costs under 0.05 dB.
#include <cmath>

#include "reference/noise.hpp"
#include "support/denoise.hpp"

using namespace support;

namespace {

class NoiseEstimate : public DenoiseTest {
protected:
    NoiseEstimate() { params.preset = QUELL_PRESET_FAST; }

    std::vector<double> sigmas(const Clip &clip) {
        std::vector<double> found;
        for (const Measured &measured : denoise(format, clip).measured)
            found.push_back(measured.at("sigma.0"));
        return found;
    }

    void expect_sigma(const Clip &clip, double sigma, double tolerance = 0.05) {
        for (int frame = 0; const double found : sigmas(clip))
            EXPECT_NEAR(found, sigma, tolerance * sigma) << "frame " << frame++;
    }

    Format format{"gray", 320, 240};
    Clip scene = moving_scene(format, 4, 50, 200);
};

TEST_F(NoiseEstimate, FollowsItsReference) {
    format = Format("grayf32le", 128, 96);
    params.model = QUELL_MODEL_POISSON;
    params.live = 1;
    // With a texture that no other motion fits.
    const Clip photons(20, with_noise(format, moving_scene(format, 1, 150, 900), 30, 1)[0]);
    const Clip clip = photographed(format, photons, {2, 100, 3}, 2);
    const std::vector<Measured> measured = denoise(format, clip).measured;
    std::vector<Plane> frames;
    for (size_t frame = 0; frame < clip.size(); frame++) {
        frames.push_back(clip[frame][0]);
        if (frame > 2 && frame < 19)
            continue;
        const reference::NoiseLine expected = reference::estimate_noise(frames);
        // The device sums in floats.
        EXPECT_NEAR(measured[frame].at("gain.0"), expected.gain, 1e-3) << frame;
        EXPECT_NEAR(measured[frame].at("intercept.0"), expected.intercept, 1) << frame;
    }
}

TEST_F(NoiseEstimate, WhiteNoiseInStillsAndVideo) {
    for (const double sigma : {2, 8, 20}) {
        expect_sigma(with_noise(format, {scene[0]}, sigma, 1), sigma);
        expect_sigma(with_noise(format, scene, sigma, 2), sigma);
    }
}

TEST_F(NoiseEstimate, CorrelatedNoise) {
    // The lowest frequencies, where such noise is strongest, are extrapolated.
    expect_sigma(with_coarse_noise(format, {scene[0]}, 10, 1), 10, 0.1);
    expect_sigma(with_coarse_noise(format, scene, 10, 2), 10, 0.1);
}

TEST_F(NoiseEstimate, EachPlaneHasItsOwn) {
    format = Format("yuv420p", 320, 240);
    const Clip truth = moving_scene(format, 1, 50, 200);
    const Clip clip = {
        {with_noise(format, truth, 9, 1)[0][0], with_noise(format, truth, 3, 2)[0][1], format.blank(128)[2]}};
    const Measured measured = denoise(format, clip).measured[0];
    EXPECT_NEAR(measured.at("sigma.0"), 9, 0.45);
    EXPECT_NEAR(measured.at("sigma.1"), 3, 0.3); // A quarter of the blocks.
    EXPECT_EQ(measured.at("sigma.2"), 0);
}

TEST_F(NoiseEstimate, PhotonNoiseOfTwelveBitsInSixteen) {
    format = Format("gray16le", 320, 240);
    const Camera camera = {4, 100, 3};
    for (const int frames : {1, 3}) {
        const Clip clip = photographed(format, moving_scene(format, frames, 2, 800), camera, frames);
        const Measured measured = denoise(format, clip).measured.back();
        EXPECT_NEAR(measured.at("gain.0"), 4, 0.4); // A variance, so twice 5%.
        EXPECT_NEAR(measured.at("gain.0") * 1000 + measured.at("intercept.0"), 4 * 900 + 9, 360);
    }
    params.model = QUELL_MODEL_GAUSSIAN;
    EXPECT_EQ(
        denoise(format, photographed(format, moving_scene(format, 1, 2, 800), camera, 1)).measured[0].at("gain.0"), 0);
}

TEST_F(NoiseEstimate, PhotonNoiseWhereOnlyTheBackgroundIsFlat) {
    format = Format("gray16le", 320, 240);
    Clip photons = {format.blank(0.2)};
    for (int y = 0; y < 240; y++)
        for (int x = 0; x < 160; x++) // Walls of cells, brighter towards the bottom.
            photons[0][0].at(x, y) += y * 0.4 * std::pow(std::sin(0.3 * x + 0.1 * y) * std::sin(0.25 * y), 2);
    EXPECT_NEAR(denoise(format, photographed(format, photons, {60, 480, 10}, 1)).measured[0].at("gain.0"), 60, 6);
}

TEST_F(NoiseEstimate, TextureIsNotNoise) {
    // Random texture everywhere, which only its persistence tells from noise.
    const Plane texture = with_noise(format, {Format("gray", 340, 240).blank(128)}, 20, 1)[0][0];
    Clip clip;
    for (int frame = 0; frame < 4; frame++)
        clip.push_back({cropped(texture, 2 * frame, 0, 320, 240)});
    expect_sigma(with_noise(format, clip, 3, 2), 3);

    Clip half = {scene[0]};
    std::copy_n(clip[0][0].samples.begin(), 320 * 140, half[0][0].samples.begin());
    expect_sigma(with_noise(format, half, 3, 3), 3, 0.1);
}

TEST_F(NoiseEstimate, BarsAndClippedAreasAreNotSilence) {
    for (const int frames : {1, 4}) {
        Clip clip = with_noise(format, Clip(scene.begin(), scene.begin() + frames), 8, 1);
        for (Picture &picture : clip) {
            for (int y = 0; y < 240; y++) {
                for (int x = 0; x < 320; x++) {
                    double &sample = picture[0].at(x, y);
                    sample = y < 45 || y >= 195 || x < 21        ? 16
                             : std::hypot(x - 200, y - 120) < 55 ? 235
                                                                 : std::min(sample, 235.0);
                }
            }
        }
        expect_sigma(clip, 8, 0.1); // A third of the blocks are left.
    }
}

TEST_F(NoiseEstimate, NorAreEncodedBarsWithSubtitlesOrALogo) {
    for (const int frames : {1, 4}) {
        Clip clip = with_noise(format, Clip(scene.begin(), scene.begin() + frames), 8, 1);
        const Clip bars = with_noise(format, Clip(frames, format.blank(16)), 0.4, 2);
        for (int frame = 0; frame < frames; frame++) {
            for (int y = 0; y < 240; y++) {
                for (int x = 0; x < 320; x++) {
                    double &sample = clip[frame][0].at(x, y);
                    if (y < 40 || y >= 200)
                        sample = y > 214 && y < 226 && x > 80 && x < 240 && x % 5 < 2 ? 250 : bars[frame][0].at(x, y);
                    else if (x > 250 && x < 310 && y > 50 && y < 100)
                        sample = 190;
                }
            }
        }
        expect_sigma(clip, 8, 0.1); // Half of the blocks are left.
    }
}

TEST_F(NoiseEstimate, AQuietBackgroundRoundASubjectIsNoBar) {
    Clip clip = with_noise(format, {format.blank(128)}, 30, 1);
    for (int y = 0; y < 240; y++)
        for (int x = 0; x < 320; x++)
            if (x < 60 || x >= 260 || y < 40 || y >= 200)
                clip[0][0].at(x, y) = 30;
    params.model = QUELL_MODEL_GAUSSIAN; // Else the subject's random texture is noise that grows with the level.
    expect_sigma(with_noise(format, clip, 2, 2), 2, 0.1); // Half of the blocks are left.
}

TEST_F(NoiseEstimate, RepeatedFramesAreNotSilence) {
    const Clip noisy = with_noise(format, scene, 8, 1);
    expect_sigma({noisy[0], noisy[0], noisy[1], noisy[1], noisy[1], noisy[2]}, 8);
    expect_sigma(Clip(5, noisy[0]), 8);
    // As after an encoder.
    expect_sigma(with_noise(format, {noisy[0], noisy[1], noisy[1], noisy[2], noisy[2], noisy[3]}, 0.7, 2), 8);
}

TEST_F(NoiseEstimate, IsSteadyYetFollowsAChangeAtOnce) {
    Clip clip = with_noise(format, moving_scene(format, 12, 50, 200), 4, 1);
    for (const Picture &picture : with_noise(format, moving_scene(format, 12, 60, 180, 2, 5), 12, 2))
        clip.push_back(picture);
    for (const int live : {0, 1}) {
        params.live = live;
        const std::vector<double> found = sigmas(clip);
        for (int frame = 0; frame < 24; frame++) {
            const double sigma = frame < 12 ? 4 : 12;
            EXPECT_NEAR(found[frame], sigma, 0.05 * sigma) << frame;
            if (frame % 12 > 3) {
                EXPECT_NEAR(found[frame], found[frame - 1], 0.01 * sigma) << frame;
            }
        }
    }
}

TEST_F(NoiseEstimate, KnownValuesWin) {
    const Clip clip = with_noise(format, {scene[0]}, 8, 1);
    params.sigma = 3;
    const Output weak = denoise(format, clip);
    EXPECT_EQ(weak.measured[0].at("sigma.0"), 3);
    params.sigma = 8;
    EXPECT_GT(gain_db(scene[0][0], weak.clip[0][0], denoise(format, clip).clip[0][0]), 3);

    params.sigma = NAN;
    params.gain = 2;
    params.offset = 10;
    params.readnoise = 3;
    const Measured measured = denoise(format, clip).measured[0];
    EXPECT_EQ(measured.at("gain.0"), 2);
    EXPECT_EQ(measured.at("intercept.0"), 9 - 2 * 10);
}

} // namespace
