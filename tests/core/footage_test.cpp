// The denoiser on what real footage has besides its noise: cards, borders and gamma.
#include <cmath>

#include "support/denoise.hpp"

using namespace support;

namespace {

/// Sets the samples of the first plane that `value(x, y)` gives one for.
template <typename Value>
Clip painted(Clip clip, const Value &value) {
    for (Picture &picture : clip)
        for (int y = 0; y < picture[0].height; y++)
            for (int x = 0; x < picture[0].width; x++)
                picture[0].at(x, y) = value(x, y).value_or(picture[0].at(x, y));
    return clip;
}

class Footage : public EachMethodTest {
protected:
    const Format format{"yuv420p", 256, 192};
    const Clip truth = moving_scene(format, 3, 40, 210);
    const Clip noisy = with_noise(format, truth, 8, 1);
};

TEST_P(Footage, TheRestIsDenoisedAsWithoutAFlatCard) {
    const auto gain_of_rest = [&](const Clip &clip, int frame) {
        const auto rest = [&](const Clip &each) { return cropped(each[frame][0], 0, 112, 256, 80); };
        return gain_db(rest(truth), rest(noisy), rest(denoise(format, clip).clip));
    };
    for (const int frames : {1, 3}) {
        const Clip clip(noisy.begin(), noisy.begin() + frames);
        const double without = gain_of_rest(clip, frames / 2);
        EXPECT_GT(without, 6);
        for (const int width : {128, 256}) {
            const Clip covered =
                painted(clip, [&](int x, int y) { return x < width && y < 96 ? std::optional(128.0) : std::nullopt; });
            EXPECT_GT(gain_of_rest(covered, frames / 2), without - 0.3) << frames << " frames, width " << width;
        }
    }
}

TEST_P(Footage, ThinBordersAndNoisyBarsLeaveTheEstimateAsItIs) {
    const Format real("grayf32le", 256, 192);
    for (const int frames : {1, 3}) {
        const Clip clip = with_noise(real, moving_scene(real, frames, 40, 210), 8, 1);
        const auto sigma = [&](const Clip &each) { return denoise(real, each).measured[frames / 2].at("sigma.0"); };
        const double without = sigma(clip);
        for (const auto &[width, value] : {std::pair<int, double>{2, NAN}, {4, 0}, {7, 16}, {8, NAN}}) {
            const auto border = [width = width, value = value](int x, int y) {
                return std::min({x, y, 255 - x, 191 - y}) < width ? std::optional(value) : std::nullopt;
            };
            // The motion beside a border differs a little.
            EXPECT_NEAR(sigma(painted(clip, border)), without, 0.01 * without) << frames << " frames, width " << width;
        }
        for (const double faint : {0.5, 2.0}) {
            Random random(2);
            std::normal_distribution<double> noise(16, faint);
            const auto bars = [&](int, int y) {
                return std::min(y, 191 - y) < 26 ? std::optional(noise(random)) : std::nullopt;
            };
            // The bars hide a third of the blocks.
            EXPECT_NEAR(sigma(painted(clip, bars)), without, 0.05 * without) << frames << " frames, noise " << faint;
        }
    }
}

TEST_P(Footage, ShadowsAreDenoisedAsWellAsMidTonesAfterGamma) {
    const Format grey("gray", 320, 192);
    const auto to_light = [](double code) {
        return code < 10.3 ? code / 255 / 12.92 : std::pow((code / 255 + 0.055) / 1.055, 2.4);
    };
    const auto to_code = [](double light) {
        return 255 * (light < 0.0031308 ? 12.92 * light : 1.055 * std::pow(light, 1 / 2.4) - 0.055);
    };
    for (const int frames : {1, 5}) {
        const Clip ramp = painted(Clip(frames, grey.blank()), [](int x, int) { return std::optional(20 + 0.7 * x); });
        Random random(3);
        std::normal_distribution<double> normal;
        const Clip clip = transformed(grey, ramp, [&](double code) {
            return to_code(to_light(code) + std::sqrt(4e-4 * to_light(code) + 1e-5) * normal(random));
        });
        const Clip result = denoise(grey, clip).clip;
        const auto gain_from = [&](int left) {
            const auto part = [&](const Clip &each) { return cropped(each[frames / 2][0], left, 0, 48, 192); };
            return gain_db(part(ramp), part(clip), part(result));
        };
        EXPECT_GT(gain_from(136), 10) << frames;
        EXPECT_GT(gain_from(0), gain_from(136) - 1) << frames;
    }
}

TEST_P(Footage, RgbIsCleanerThanItsPlanesAreByThemselves) {
    const Format rgb("gbrp", 256, 192);
    const Format grey("gray", 256, 192);
    const Clip scene = moving_scene(rgb, 1, 40, 210);
    const Clip clip = with_noise(rgb, scene, 15, 1);
    const Output output = denoise(rgb, clip);
    for (int plane = 0; plane < 3; plane++) {
        EXPECT_GT(gain_db(scene[0][plane], denoise(grey, {{clip[0][plane]}}).clip[0][0], output.clip[0][plane]), 1.5);
        EXPECT_NEAR(output.measured[0].at(quell::text("sigma.", plane)), 15, 1);
    }

    // The differences between the planes then stay, but for rounding and clipping.
    params.chroma = 0;
    const Picture result = denoise(rgb, clip).clip[0];
    EXPECT_GT(rms_difference(result[0], clip[0][0]), 5);
    for (size_t index = 0; index < result[0].samples.size(); index++) {
        const auto change = [&](int plane) { return result[plane].samples[index] - clip[0][plane].samples[index]; };
        const auto is_clipped = [&](const Plane &plane) { return std::fmod(plane.samples[index], 255) == 0; };
        ASSERT_TRUE(std::ranges::any_of(result, is_clipped) ||
                    std::max(std::abs(change(1) - change(0)), std::abs(change(2) - change(0))) <= 1);
    }
}

TEST_P(Footage, BlotchesOfColourAreTakenOut) {
    // Noise that is enlarged four times, and so is correlated over a block.
    const Format small("yuv420p16le", 64, 48);
    const Clip blotches = with_noise(small, Clip(5, small.blank(128)), 6, 4);
    Clip clip = with_noise(format, Clip(5, format.blank(128)), 4, 5);
    for (int frame = 0; frame < 5; frame++)
        for (int plane = 1; plane < 3; plane++)
            for (int y = 0; y < 96; y++)
                for (int x = 0; x < 128; x++)
                    clip[frame][plane].at(x, y) =
                        std::round(reference::interpolate(blotches[frame][plane], x / 4.0, y / 4.0));
    const double gain = gain_db(format.blank(128)[1], clip[2][1], denoise(format, clip).clip[2][1]);
    if (GetParam() == QUELL_DENOISE_CLASSIC)
        expect_shortfall(gain, 7, 6.7);
    else
        EXPECT_GT(gain, 7);
}

INSTANTIATE_TEST_SUITE_P(Denoise, Footage, each_method(), method_name);

} // namespace
