// The learned method on colour that is deep, linear, dark or partly empty.
#include <cmath>

#include "support/denoise.hpp"

using namespace support;

namespace {

/// Replaces each sample with `change(sample, x, y)`.
template <typename Change>
Clip by_place(const Format &format, Clip clip, const Change &change) {
    for (Picture &picture : clip)
        for (Plane &plane : picture)
            for (int y = 0; y < plane.height; y++)
                for (int x = 0; x < plane.width; x++)
                    plane.at(x, y) = format.quantise(change(plane.at(x, y), x, y));
    return clip;
}

class Ranges : public DenoiseTest {
protected:
    using Convert = std::function<double(double sample, int x, int y)>;

    /// Of the middle frame after `there`, the filter and `back`. Where that gives NaN, a sample does not count.
    double gain_through(const Format &other, const Convert &there, const Convert &back) {
        const Clip result = by_place(real, denoise(other, by_place(other, noisy, there)).clip, back);
        double before = 0, after = 0;
        for (int plane = 0; plane < 3; plane++) {
            for (size_t index = 0; const double sample : result[2][plane].samples) {
                const double wanted = truth[2][plane].samples[index], given = noisy[2][plane].samples[index++];
                before += std::isnan(sample) ? 0 : std::pow(given - wanted, 2);
                after += std::isnan(sample) ? 0 : std::pow(sample - wanted, 2);
            }
        }
        return 10 * std::log10(before / after);
    }

    /// In dB, over the same scene in 8 bits and over the classic method.
    struct Margins {
        double eight_bits, classic;
    };

    /// The samples that `scale` gives NaN for are `odd`.
    Margins margins_in(const Format &other, const std::function<double(int, int)> &scale, double offset,
                       double odd = 0) {
        const auto there = [&](double sample, int x, int y) {
            return std::isnan(scale(x, y)) ? odd : sample * scale(x, y) + offset;
        };
        const auto back = [&](double sample, int x, int y) { return (sample - offset) / scale(x, y); };
        params.method = QUELL_DENOISE_AUTO;
        const double gain = gain_through(other, there, back);
        const auto counted = [&](double sample, int x, int y) { return std::isnan(scale(x, y)) ? NAN : sample; };
        const double in_eight_bits = gain_through(eight, same, counted);
        params.method = QUELL_DENOISE_CLASSIC;
        return {gain - in_eight_bits, gain - gain_through(other, there, back)};
    }

    static double same(double sample, int /*x*/, int /*y*/) { return sample; }

    const Format eight{"gbrp", 192, 128}, real{"gbrpf32le", 192, 128};
    const Clip truth = moving_scene(eight, 5, 40, 210);
    const Clip noisy = with_noise(eight, truth, 8, 1);
};

// On this smooth scene in RGB the classic method is ahead in 8 bits too. The network should be no worse.
TEST_F(Ranges, SixteenBitsOnAPedestal) {
    const Margins margins = margins_in(
        Format("rgb48le", 192, 128), [](int, int) { return 2; }, 20000);
    EXPECT_GT(margins.eight_bits, -1.0);
    expect_shortfall(margins.classic, 0, -4.2);
}

TEST_F(Ranges, DarkFloatsWithAFewBrightPoints) {
    const Margins margins = margins_in(
        real, [](int x, int y) { return x % 53 == 20 && y % 47 == 9 ? NAN : 1e-5; }, 0, 1);
    expect_shortfall(margins.eight_bits, -1, -2.3);
    expect_shortfall(margins.classic, 0, -4);
}

TEST_F(Ranges, APatchThatMarksMissingData) {
    const auto scale = [](int x, int y) { return x >= 45 && x < 99 && y >= 30 && y < 77 ? NAN : 1.0 / 255; };
    const Margins margins = margins_in(real, scale, 0, -9999);
    expect_shortfall(margins.eight_bits, -1, -1.8);
    expect_shortfall(margins.classic, 0, -4.5);
}

// The samples beside the border keep their noise, which counts for much in a frame this narrow.
TEST_F(Ranges, AThirdOfThePictureIs300TimesAsBright) {
    const Margins margins = margins_in(
        real, [](int x, int) { return (x < 61 ? 300.0 : 1.0) / 255; }, 0);
    expect_shortfall(margins.eight_bits, -1, -3.7);
    EXPECT_GT(margins.classic, 0);
}

// Round this border, half of a cell's blocks are bright and half dark.
TEST_F(Ranges, FourSamplesFromABrightSurfaceTheDarkOneIsDenoised) {
    const auto scale = [](int x) { return (x < 70 ? 300.0 : 1.0) / 255; };
    const auto counted = [](double sample, int x, int) { return x >= 74 && x < 96 ? sample : NAN; };
    const auto there = [&](double sample, int x, int) { return sample * scale(x); };
    const auto back = [&](double sample, int x, int y) { return counted(sample / scale(x), x, y); };
    // The border stands still, which misleads the motion there.
    EXPECT_GT(gain_through(real, there, back), gain_through(eight, same, counted) - 4);
}

TEST_F(Ranges, LinearLightGainsAsMuchAsAfterGamma) {
    Format linear = real;
    linear.raw.transfer = QUELL_TRANSFER_LINEAR;
    const auto to_light = [](double code, int, int) { return std::pow(code / 255, 2.4); };
    const auto to_code = [](double light, int, int) { return 255 * std::pow(std::max(light, 0.0), 1 / 2.4); };
    for (const quell_denoise_method method : {QUELL_DENOISE_LEARNED, QUELL_DENOISE_CLASSIC}) {
        params.method = method;
        EXPECT_GT(gain_through(linear, to_light, to_code), gain_through(eight, same, same) - 1) << method;
    }
    params.strength = 0;
    const Clip clip = by_place(real, noisy, to_light);
    EXPECT_TRUE(denoise(linear, clip).clip == clip);
}

TEST_F(Ranges, ADarkDitheredGradientGetsNoBands) {
    const Format format("yuv420p", 192, 96);
    const auto level = [](int x) { return 18 + x / 48.0; };
    for (const quell_denoise_method method : {QUELL_DENOISE_LEARNED, QUELL_DENOISE_CLASSIC}) {
        for (const double deviation : {0.0, 3.0}) {
            Random random(1);
            Clip clip = by_place(format, Clip(5, format.blank()), [&](double, int x, int) {
                return level(x) + std::uniform_real_distribution(-0.5, 0.5)(random) +
                       deviation * std::normal_distribution()(random);
            });
            for (Picture &picture : clip)
                picture[1] = picture[2] = format.blank(128)[1];
            params.method = method;
            const Plane result = denoise(format, clip).clip[2][0];
            // A band is half a code value off at its edges.
            for (int x = 0; x < 192; x += 6)
                EXPECT_NEAR(mean(cropped(result, x, 0, 6, 96)), level(x) + 2.5 / 48, 0.25)
                    << "method " << method << ", deviation " << deviation << ", x " << x;
        }
    }
}

TEST_F(Ranges, AnEmptyPlaneStaysEmpty) {
    Clip clip = noisy;
    for (Picture &picture : clip)
        picture[1] = eight.blank()[1];
    for (const Format &format : {eight, real}) {
        const Picture result = denoise(format, clip).clip[2];
        EXPECT_TRUE(result[1] == clip[2][1]) << format.name;
        EXPECT_GT(gain_db(truth[2][0], noisy[2][0], result[0]), 8) << format.name;
    }
}

TEST_F(Ranges, NothingLeaksOutOfPremultipliedAlpha) {
    const Format format("rgba", 192, 128);
    const auto cover = [](int x, int y) { return std::clamp(45 - std::hypot(x - 90, y - 60), 0.0, 1.0); };
    Clip clip = noisy;
    for (Picture &picture : clip)
        picture.push_back(eight.blank(255)[0]);
    clip = by_place(format, clip, [&](double sample, int x, int y) { return sample * cover(x, y); });
    const Clip result = denoise(format, clip).clip;
    const auto outside = [&](double sample, int x, int y) { return cover(x, y) == 0 ? sample : 0; };
    EXPECT_TRUE(by_place(format, result, outside) == Clip(5, format.blank()));
    const auto inside = [](const Clip &each) { return cropped(each[2][0], 62, 32, 56, 56); };
    EXPECT_GT(gain_db(inside(truth), inside(noisy), inside(result)), 8);
}

} // namespace
