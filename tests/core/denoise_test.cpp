// What the denoiser promises: its gain, what it leaves alone, and its options.
#include <cmath>

#include <gmock/gmock.h>

#include "support/denoise.hpp"

using namespace support;

namespace {

constexpr std::array preset_names = {"fast", "balanced", "best"};

class Preset : public DenoiseTest, public testing::WithParamInterface<std::pair<quell_preset, quell_denoise_method>> {
protected:
    Preset() { std::tie(params.preset, params.method) = GetParam(); }

    /// In the middle frame.
    double gain(const Format &format, const Clip &truth, const Clip &noisy, int plane = 0) {
        const size_t middle = truth.size() / 2;
        return gain_db(truth[middle][plane], noisy[middle][plane], denoise(format, noisy).clip[middle][plane]);
    }

    const Format grey{"gray", 192, 144};
    const Format deep{"gray16le", 192, 144};
    const Camera camera = {2.5, 100, 1.5};
};

TEST_P(Preset, GainsOnStillsAndMoreOnVideoEvenInFastMotion) {
    const Clip still = moving_scene(grey, 1, 40, 210);
    const double alone = gain(grey, still, with_noise(grey, still, 15, 1));
    EXPECT_GT(alone, 8);
    for (const int speed : {0, 9}) {
        const Clip truth = moving_scene(grey, 5, 40, 210, speed);
        EXPECT_GT(gain(grey, truth, with_noise(grey, truth, 15, 1)),
                  alone + (params.preset == QUELL_PRESET_FAST ? 0 : 1))
            << speed;
    }
}

TEST_P(Preset, GainsOnCorrelatedNoiseAndInColour) {
    const Format format("yuv420p", 192, 144);
    for (const int frames : {1, 5}) {
        const Clip truth = moving_scene(format, frames, 40, 210, 2);
        EXPECT_GT(gain(format, truth, with_coarse_noise(format, truth, 10, 1)), 3.5);
        const double in_colour = gain(format, truth, with_noise(format, truth, 10, 1), 2);
        // The smallest network does less for a single picture whose colour has as much detail as its brightness.
        if (GetParam() == std::pair(QUELL_PRESET_FAST, QUELL_DENOISE_LEARNED) && frames == 1)
            expect_shortfall(in_colour, 5, 3.5);
        else
            EXPECT_GT(in_colour, 5);
    }
}

TEST_P(Preset, KeepsTheMeanOfPhotonCountsInTheDarkToo) {
    for (const int frames : {1, 5}) {
        Clip photons = moving_scene(deep, frames, 0.5, 30);
        for (Picture &picture : photons)
            std::fill_n(picture[0].samples.begin(), 192 * 40, 0.5);
        const Clip noisy = photographed(deep, photons, camera, 1);
        const Plane &before = noisy[frames / 2][0];
        const Plane after = denoise(deep, noisy).clip[frames / 2][0];
        EXPECT_NEAR(mean(after), mean(before), 0.05 * camera.gain);
        EXPECT_NEAR(mean(cropped(after, 0, 0, 192, 36)), mean(cropped(before, 0, 0, 192, 36)), 0.1 * camera.gain);
        const Clip truth =
            transformed(Format("grayf32le", 1, 1), photons, [&](double n) { return camera.offset + camera.gain * n; });
        EXPECT_GT(gain_db(truth[frames / 2][0], before, after), 8);
    }
}

TEST_P(Preset, KeepsAMeanOfLessThanOneCount) {
    for (const double count : {0.3, 0.7}) {
        const Clip noisy = photographed(deep, Clip(3, deep.blank(count)), {1, 0, 0}, 1);
        const Plane after = denoise(deep, noisy).clip[1][0];
        EXPECT_NEAR(mean(after), mean(noisy[1][0]), 0.01);
        const auto above_one = [](double sample) { return sample > 1; };
        const auto before = std::ranges::count_if(noisy[1][0].samples, above_one);
        const auto left = std::ranges::count_if(after.samples, above_one);
        EXPECT_LE(50 * left, before);
    }
}

/// What only the classic method promises.
class ClassicPreset : public Preset {};

TEST_P(ClassicPreset, AFlashKeepsItsHeightAndLeavesNoGhost) {
    constexpr double background = 10;
    const double deviation = std::sqrt(background * camera.gain * camera.gain + camera.readnoise * camera.readnoise);
    const double level = camera.offset + camera.gain * background;
    for (const int live : {0, 1}) {
        for (const double width : {0.01, 0.7, 1.0, 1.2, 2.5}) {
            params.live = live;
            Clip photons(6, deep.blank(background));
            for (int y = 0; y < 144; y++)
                for (int x = 0; x < 192; x++)
                    photons[3][0].at(x, y) +=
                        8 * deviation / camera.gain *
                        std::exp(-0.5 * std::pow(std::hypot(x % 37 - 18, y % 35 - 17) / width, 2));
            const Clip result = denoise(deep, photographed(deep, photons, camera, 2)).clip;
            const auto height = [&](int frame) { // The mean of 20 spots, as each has noise of its own.
                double sum = 0;
                for (int spot = 0; spot < 20; spot++)
                    sum += result[frame][0].at(18 + spot % 5 * 37, 17 + spot / 5 * 35) - level;
                return sum / 20 / (8 * deviation);
            };
            EXPECT_GT(height(3), 0.8) << "width " << width << ", live " << live;
            for (const int frame : {2, 4})
                EXPECT_LT(std::abs(height(frame)), 0.02) << "width " << width << ", live " << live;
        }
    }
}

TEST_P(Preset, NothingCrossesACut) {
    const Clip first = with_noise(grey, moving_scene(grey, 3, 40, 210), 8, 1);
    const Clip truth = moving_scene(grey, 3, 40, 210, 1, 9);
    const Clip second = with_noise(grey, truth, 8, 2);
    Clip both = first;
    both.insert(both.end(), second.begin(), second.end());
    EXPECT_GT(gain_db(truth[0][0], denoise(grey, second).clip[0][0], denoise(grey, both).clip[3][0]), -0.2);
}

TEST_P(Preset, FlatBlackSaturatedAndTinyClipsAreUnchanged) {
    const Format format("yuv420p", 64, 48);
    for (const double value : {0, 136, 255})
        for (const int frames : {1, 2, 3})
            EXPECT_TRUE(denoise(format, Clip(frames, format.blank(value))).clip == Clip(frames, format.blank(value)));
    const Format dot("yuv420p", 1, 1);
    const Clip clip = noisy_scene(dot, 4, 1);
    EXPECT_TRUE(denoise(dot, clip).clip == clip);
}

TEST_P(Preset, ChunksWithAnOverlapOf32GiveTheSameBytes) {
    const Format format("gray16le", 72, 56);
    const Clip clip = photographed(format, moving_scene(format, 75, 5, 200), camera, 3);
    const Clip whole = denoise(format, clip).clip;
    const Clip chunk = denoise(format, Clip(clip.begin() + 5, clip.end() - 3)).clip;
    EXPECT_TRUE(std::equal(chunk.begin() + 32, chunk.end() - 32, whole.begin() + 37));
}

using Setting = Preset::ParamType;
constexpr std::array<Setting, 6> settings = {{{QUELL_PRESET_FAST, QUELL_DENOISE_CLASSIC},
                                              {QUELL_PRESET_BALANCED, QUELL_DENOISE_CLASSIC},
                                              {QUELL_PRESET_BEST, QUELL_DENOISE_CLASSIC},
                                              {QUELL_PRESET_FAST, QUELL_DENOISE_LEARNED},
                                              {QUELL_PRESET_BALANCED, QUELL_DENOISE_LEARNED},
                                              {QUELL_PRESET_BEST, QUELL_DENOISE_LEARNED}}};

std::string setting_name(const testing::TestParamInfo<Setting> &test) {
    return std::string(preset_names.at(test.param.first)) +
           (test.param.second == QUELL_DENOISE_LEARNED ? "_learned" : "");
}

INSTANTIATE_TEST_SUITE_P(Denoise, Preset, testing::ValuesIn(settings), setting_name);
INSTANTIATE_TEST_SUITE_P(Denoise, ClassicPreset, testing::ValuesIn(settings.begin(), settings.begin() + 3),
                         setting_name);

class Denoiser : public EachMethodTest {
protected:
    const Format format{"yuv420p", 96, 80};
    const Clip truth = moving_scene(format, 3, 40, 210);
    const Clip noisy = with_noise(format, truth, 10, 1);
};

TEST_P(Denoiser, AStreamThatOpensBlackIsDenoisedAfterwards) {
    Clip clip(20, format.blank(16));
    clip.insert(clip.end(), noisy.begin(), noisy.end());
    const Clip result = denoise(format, clip).clip;
    EXPECT_TRUE(result[19] == clip[19]);
    EXPECT_GT(gain_db(truth[0][0], noisy[0][0], result[20][0]), 7);
}

TEST_P(Denoiser, RepeatedFramesAreDenoisedAsWellAsSingleOnes) {
    const double alone = gain_db(truth[0][0], noisy[0][0], denoise(format, {noisy[0]}).clip[0][0]);
    const double repeated = gain_db(truth[0][0], noisy[0][0], denoise(format, Clip(5, noisy[0])).clip[2][0]);
    if (GetParam() == QUELL_DENOISE_LEARNED) { // It takes some of the noise that stays for texture.
        params.live = 1;                       // The model for video, and not that for stills.
        const double first = gain_db(truth[0][0], noisy[0][0], denoise(format, {noisy[0]}).clip[0][0]);
        params.live = 0;
        expect_shortfall(repeated, alone - 0.1, first - 1.1);
    } else {
        EXPECT_GT(repeated, alone - 0.1);
    }
    const Clip doubled = {noisy[0], noisy[0], noisy[1], noisy[1], noisy[2], noisy[2]};
    EXPECT_GT(gain_db(truth[1][0], noisy[1][0], denoise(format, doubled).clip[2][0]), alone);
}

TEST_P(Denoiser, AChangeOfBrightnessInOneFrameIsKept) {
    Clip clip = with_noise(format, Clip(5, format.blank(100)), 10, 1);
    clip[2] = transformed(format, {clip[2]}, [](double sample) { return sample + 2; })[0];
    const Clip result = denoise(format, clip).clip;
    for (int frame = 0; frame < 5; frame++)
        EXPECT_NEAR(mean(result[frame][0]), mean(clip[frame][0]), 0.05);
}

TEST_P(Denoiser, LiveHoldsNoFrameBack) {
    params.live = 1;
    const Input input(format, noisy);
    const Filter filter = create(quell_denoise_create, library, input, params);
    const Frame frame(library, format, noisy[0]);
    ASSERT_EQ(quell_filter_push(filter.get(), frame.get(), nullptr, 0), QUELL_OK);
    EXPECT_TRUE(quell_filter_ready(filter.get()));
}

TEST_P(Denoiser, StrengthChromaKeepAndShow) {
    const Picture result = denoise(format, noisy).clip[1];
    const auto with = [&](auto quell_denoise_params::*field, auto value) {
        params = defaults(quell_denoise_defaults);
        params.method = GetParam();
        params.*field = value;
        return denoise(format, noisy).clip[1];
    };
    EXPECT_TRUE(with(&quell_denoise_params::strength, 0.0) == noisy[1]);
    EXPECT_TRUE(with(&quell_denoise_params::chroma, 0.0) == Picture({result[0], noisy[1][1], noisy[1][2]}));
    const double removed = rms_difference(result[0], noisy[1][0]);
    EXPECT_LT(rms_difference(with(&quell_denoise_params::strength, 0.4)[0], noisy[1][0]), 0.8 * removed);
    EXPECT_GT(rms_difference(with(&quell_denoise_params::strength, 3.0)[0], noisy[1][0]), 1.03 * removed);

    const Plane kept = with(&quell_denoise_params::keep, 0.25)[0];
    const Plane split = with(&quell_denoise_params::show, QUELL_SHOW_SPLIT)[0];
    const Plane noise = with(&quell_denoise_params::show, QUELL_SHOW_NOISE)[0];
    for (int y = 0; y < 80; y++) {
        for (int x = 0; x < 96; x++) {
            const double before = noisy[1][0].at(x, y);
            const double after = result[0].at(x, y);
            ASSERT_NEAR(kept.at(x, y), 0.75 * after + 0.25 * before, 1); // Both are rounded.
            ASSERT_NEAR(noise.at(x, y), 128 + before - after, 1);
            ASSERT_EQ(split.at(x, y), x < 48 ? before : after);
        }
    }
}

TEST_P(Denoiser, MeasuresWhatItRemoved) {
    Input input(format, noisy);
    input.flags[1] = QUELL_PUSH_BYPASS;
    input.async_depth = 2;
    params.keep = 0.2;
    const Output output = denoise(input);
    for (int frame = 0; frame < 3; frame++)
        for (int plane = 0; plane < 3; plane++) // Summed in floats.
            EXPECT_NEAR(output.measured[frame].at(quell::text("removed.", plane)),
                        rms_difference(output.clip[frame][plane], noisy[frame][plane]), 1e-3);
    params.show = QUELL_SHOW_NOISE;
    EXPECT_EQ(denoise(input).measured, output.measured);
}

TEST_P(Denoiser, TheResultIsTheSameAtEveryDepth) {
    const Format real("grayf32le", 96, 80);
    const Clip clip = with_noise(Format("gray", 96, 80), moving_scene(real, 3, 40, 210), 10, 1);
    const auto result_at = [&](const Format &other) {
        const double scale = other.full_scale() / 255;
        const Clip result =
            denoise(other, transformed(other, clip, [&](double sample) { return sample * scale; })).clip;
        return transformed(real, result, [&](double sample) { return sample / scale; })[1][0];
    };
    const Plane expected = result_at(real);
    for (const char *name : {"gray", "gray10le", "gray12le", "gray16be"}) {
        const Format other(name, 96, 80);
        // Dither and two roundings give half a step, and the rounded input moves a few of the estimator's choices.
        EXPECT_LT(rms_difference(result_at(other), expected), 0.03 + 0.5 * 255 / other.full_scale()) << name;
    }
}

TEST_F(DenoiseTest, TheClassicResultIsTheSameAtEveryScale) {
    const Format grey("gray", 96, 80);
    const Format real("grayf32le", 96, 80);
    params.dither = 0;
    for (const int frames : {1, 3}) {
        const Clip clip = with_noise(grey, moving_scene(grey, frames, 40, 210), 10, 1);
        const Plane expected = denoise(real, clip).clip[0][0];
        const auto expect_same = [&](const Format &other, double scale, double offset, double tolerance) {
            const Clip result =
                denoise(other, transformed(other, clip, [&](double sample) { return sample * scale + offset; })).clip;
            const Clip back = transformed(real, result, [&](double sample) { return (sample - offset) / scale; });
            EXPECT_LT(rms_difference(back[0][0], expected), tolerance) << other.name << " times " << scale;
        };
        expect_same(grey, 1, 0, 0.3); // Rounding alone gives 0.29.
        expect_same(Format("gray16be", 96, 80), 16, 0, 0.05);
        expect_same(real, 0x1p-90, 0, 0.01);
        expect_same(real, 0x1p100, -0x1p107, 0.01);
    }
}

TEST_P(Denoiser, NonFiniteAndHugeSamplesAreKeptAndSpoilNothing) {
    const Format real("grayf32le", 96, 80);
    for (const int frames : {1, 3}) {
        const Clip clean = moving_scene(real, frames, 0, 1);
        const Clip plain = with_noise(real, clean, 0.05, 1);
        Clip clip = plain;
        clip[0][0].at(10, 10) = NAN;
        clip[0][0].at(50, 11) = -INFINITY;
        clip[0][0].at(80, 60) = 0x1p120;
        Plane result = denoise(real, clip).clip[0][0];
        EXPECT_TRUE(std::isnan(result.at(10, 10)));
        EXPECT_EQ(result.at(50, 11), -INFINITY);
        EXPECT_EQ(result.at(80, 60), 0x1p120);
        for (const auto &[x, y] : {std::pair{10, 10}, {50, 11}, {80, 60}})
            result.at(x, y) = clean[0][0].at(x, y);
        EXPECT_GT(gain_db(clean[0][0], plain[0][0], result), 6);
    }
}

TEST_P(Denoiser, SeededSizesFormatsAndBorders) {
    params.sigma = 10;
    for (unsigned seed = 0; seed < 12; seed++) {
        Random random(seed);
        const Format other(one_of(random, {"yuv410p", "rgba", "uyvy422", "nv12"}), between(random, 1, 140),
                           between(random, 1, 40));
        const Clip flat(between(random, 1, 3), other.blank(120));
        Input input(other, with_noise(other, flat, 10, seed));
        input.border = one_of(random, {QUELL_BORDER_DEFAULT, QUELL_BORDER_REPEAT});
        const Clip result = denoise(input).clip;
        SCOPED_TRACE(testing::Message() << "seed " << seed << ", " << other.raw.width << "x" << other.raw.height);
        EXPECT_LT(rms_difference(result[0][0], flat[0][0]), 0.7 * rms_difference(input.clip[0][0], flat[0][0]));
        EXPECT_TRUE(!other.raw.has_alpha || result[0][3] == input.clip[0][3]);
    }
}

TEST_P(Denoiser, ImagesGiveTheBytesOfHostFramesOnEveryRun) {
    EXPECT_TRUE(denoise(Format("yuv420p", 96, 80, QUELL_MEMORY_IMAGES), noisy).clip == denoise(format, noisy).clip);
}

TEST_P(Denoiser, OptionsThatContradictEachOtherAreRefused) {
    params.sigma = 5;
    params.gain = 2;
    EXPECT_FALSE(create(quell_denoise_create, library, {format, {}}, params));
    params.sigma = NAN;
    params.model = QUELL_MODEL_GAUSSIAN;
    EXPECT_FALSE(create(quell_denoise_create, library, {format, {}}, params));
    EXPECT_THAT(library.errors,
                testing::ElementsAre(testing::HasSubstr("sigma is noise"), testing::HasSubstr("model=gaussian")));
}

INSTANTIATE_TEST_SUITE_P(Denoise, Denoiser, each_method(), method_name);

// Small enough for a simulator. The first frame is a still, and the second has a neighbour.
TEST_F(DenoiseTest, TinyClipComesOutAlikeFromBothFormsOfTheKernels) {
    const Format small("grayf32le", 25, 16);
    const Input input(small, with_noise(small, Clip(2, small.blank(100)), 5, 1));
    params.preset = QUELL_PRESET_BEST;
    params.live = 1;
    const std::array results = {denoise_with(input, {false, {}, {}}), denoise_with(input, {true, {}, {}})};
    EXPECT_LT(largest_difference(results[0], results[1]), 0.05); // Sums are taken in another order.
    EXPECT_GT(gain_db(small.blank(100)[0], input.clip[1][0], results[1][1][0]), 8);
}

} // namespace
