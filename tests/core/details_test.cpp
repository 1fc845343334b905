// What the networks must keep though it looks like noise or dirt, and what `repair` must take out.
#include <cmath>

#include <gmock/gmock.h>

#include "support/denoise.hpp"

using namespace support;

namespace {

/// Replaces each sample of one plane with `change(sample, frame, x, y)`.
template <typename Change>
Clip drawn_on(Clip clip, int plane, const Change &change) {
    for (int frame = 0; frame < std::ssize(clip); frame++)
        for (int y = 0; y < clip[frame][plane].height; y++)
            for (int x = 0; x < clip[frame][plane].width; x++)
                clip[frame][plane].at(x, y) = change(clip[frame][plane].at(x, y), frame, x, y);
    return clip;
}

/// The share of the difference between two planes that the result has.
double share_kept(const Plane &without, const Plane &with, const Plane &result) {
    double kept = 0, all = 0;
    for (size_t index = 0; index < result.samples.size(); index++) {
        const double mark = with.samples[index] - without.samples[index];
        kept += mark * (result.samples[index] - without.samples[index]);
        all += mark * mark;
    }
    return kept / all;
}

class Details : public DenoiseTest {
protected:
    static constexpr int frames = 7, middle = 4;

    double kept(const Clip &without, const Clip &with, double deviation, int plane = 0) {
        const Clip result = denoise(format, with_noise(format, with, deviation, 2)).clip;
        return share_kept(without[middle][plane], with[middle][plane], result[middle][plane]);
    }

    const Format format{"yuv420p", 192, 128};
};

TEST_F(Details, RainThatLastsOneFrame) {
    const Format wide("yuv420p", 256, 192);
    const Clip dry = moving_scene(wide, 5, 40, 190);
    Clip wet = dry;
    Random random(1);
    for (Picture &picture : wet) {
        for (int streak = 0; streak < 40; streak++) {
            const int left = between(random, 0, 248);
            const int top = between(random, 0, 168);
            for (int step = 0; step < 24; step++)
                picture[0].at(left + step / 4, top + step) += 15;
        }
    }
    const auto kept_under = [&](double deviation) {
        return share_kept(dry[2][0], wet[2][0], denoise(wide, with_noise(wide, wet, deviation, 2)).clip[2][0]);
    };
    EXPECT_GT(kept_under(0), 0.85);
    EXPECT_GT(kept_under(2), 0.85);
    // At 3 deviations of the noise, a streak's faint stretches cannot be told from it.
    EXPECT_GT(kept_under(5), 0.75);
}

TEST_F(Details, StarsThatStayOrDrift) {
    const Clip sky(frames, format.blank(40));
    for (const auto &[width, speed] : {std::pair{0.3, 0.0}, {0.7, 0.0}, {0.7, 0.4}, {0.7, 1.0}}) {
        Clip stars = sky;
        for (int frame = 0; frame < frames; frame++) {
            Random random(1);
            for (int star = 0; star < 60; star++) {
                const int x = between(random, 8, 176);
                add_spot(stars[frame][0], x + speed * frame, between(random, 8, 120), width, 20);
            }
        }
        EXPECT_GT(kept(sky, stars, 4), 0.8) << "speed " << speed;
    }
}

TEST_F(Details, ThinLinesOfColour) {
    Clip plain = moving_scene(format, frames, 105, 125, 2);
    for (Picture &picture : plain)
        picture[1] = picture[2] = format.blank(128)[1];
    const auto lines = [](double height) {
        return [=](double sample, int frame, int x, int y) {
            return sample + height * ((x + frame) % 13 == 0 && y > 12 && y < 50);
        };
    };
    EXPECT_GT(kept(plain, drawn_on(drawn_on(plain, 1, lines(-10)), 2, lines(20)), 5, 2), 0.7);
}

class Repair : public Details, public testing::WithParamInterface<quell_preset> {
protected:
    Repair() {
        params.repair = 1;
        params.preset = GetParam();
    }

    const Clip scene = moving_scene(format, frames, 60, 180, 2);
};

TEST_P(Repair, TakesOutDustAndDropouts) {
    for (const double tone : {20, 235}) {
        const Clip dusty = drawn_on(scene, 0, [&](double sample, int frame, int x, int y) {
            const double size = 1.5 + x / 48 + 0.8 * std::sin(x + 2 * y); // NOLINT(bugprone-integer-division)
            const bool is_speck = std::hypot(x % 48 - 24, y % 43 - 20) < size;
            return frame == middle && (is_speck || (y == 83 && x > 30 && x < 120)) ? tone : sample;
        });
        EXPECT_LT(kept(scene, dusty, 4), 0.15) << tone;
    }
}

TEST_P(Repair, TakesOutAScratchThatWanders) {
    const Clip scratched = drawn_on(scene, 0, [](double sample, int frame, int x, int) {
        return sample + 40 * std::exp(-std::pow(x - 100 - 1.5 * std::sin(2 * frame), 2));
    });
    EXPECT_LT(kept(scene, scratched, 4), 0.25);
}

TEST_P(Repair, EvensOutFlicker) {
    const Clip flickering = drawn_on(scene, 0, [](double sample, int frame, int x, int) {
        return sample * (1 + (0.06 + x / 4000.0) * std::sin(2.3 * frame + 1.8));
    });
    EXPECT_LT(kept(scene, flickering, 4), 0.4);
}

TEST_P(Repair, KeepsAFastBall) {
    for (const double tone : {25, 230}) {
        const Clip ball = drawn_on(scene, 0, [&](double sample, int frame, int x, int y) {
            return std::lerp(sample, tone, std::clamp(6.5 - std::hypot(x - 25 - 20 * frame, y - 66), 0.0, 1.0));
        });
        EXPECT_GT(kept(scene, ball, 4), 0.8) << tone;
    }
}

TEST_P(Repair, KeepsAThinPoleInAPanningShot) {
    for (const double step : {-45, 45}) {
        const Clip pole = drawn_on(
            scene, 0, [&](double sample, int frame, int x, int) { return sample + step * (x + 2 * frame == 110); });
        EXPECT_GT(kept(scene, pole, 4), 0.8) << step;
    }
}

TEST_P(Repair, FollowsAFadeOverTwelveFrames) {
    const Format small("yuv420p", 96, 64);
    for (const auto &[tone, is_in] : {std::pair{16.0, false}, {16.0, true}, {235.0, false}}) {
        const auto faded = [tone = tone, is_in = is_in](double sample, int frame, int, int) {
            return std::lerp(tone, sample, std::clamp((is_in ? frame - 4 : 16 - frame) / 12.0, 0.0, 1.0));
        };
        const Clip fade = drawn_on(moving_scene(small, 20, 60, 180), 0, faded);
        const Clip result = denoise(small, with_noise(small, fade, 3, 1)).clip;
        for (int frame = 0; frame < 20; frame++)
            EXPECT_LT(std::abs(mean(result[frame][0]) - mean(fade[frame][0])), 2)
                << tone << ", " << is_in << ": " << frame;
    }
}

TEST_P(Repair, AFadeLeavesBlackBarsBlack) {
    const Format small("yuv420p", 96, 160);
    const auto faded = [](double sample, int frame, int, int y) {
        return y < 40 || y >= 120 ? 16 : std::lerp(16.0, sample, std::min((17 - frame) / 12.0, 1.0));
    };
    const Clip fade = drawn_on(moving_scene(small, 8, 100, 220), 0, faded);
    const Plane corner = denoise(small, with_noise(small, fade, 3, 1)).clip[5][0];
    const auto mean_of_rows = [](const Plane &plane, int top) { return mean(cropped(plane, 0, top, 96, 32)); };
    EXPECT_NEAR(mean_of_rows(corner, 0), 16, 0.5);
    EXPECT_NEAR(mean_of_rows(corner, 64), mean_of_rows(fade[5][0], 64), 2);
}

TEST_P(Repair, NothingCrossesACut) {
    const Format small("yuv420p", 96, 64);
    const Clip first = with_noise(small, moving_scene(small, 3, 40, 210), 5, 1);
    const Clip second = with_noise(small, moving_scene(small, 3, 40, 210, 1, 9), 5, 2);
    const auto joined = [](Clip clip, const Clip &rest) {
        clip.insert(clip.end(), rest.begin(), rest.end());
        return clip;
    };
    const Clip apart = denoise(small, first).clip;
    EXPECT_TRUE(denoise(small, joined(first, second)).clip == joined(apart, denoise(small, second).clip));
}

INSTANTIATE_TEST_SUITE_P(Denoise, Repair, testing::Values(QUELL_PRESET_BALANCED, QUELL_PRESET_BEST),
                         [](const auto &test) { return test.param == QUELL_PRESET_BEST ? "best" : "balanced"; });

TEST_F(Details, RepairHasEachPresetsDelayInEveryKindOfFormat) {
    params.repair = 1;
    for (const auto &[preset, name, delay] : {std::tuple{QUELL_PRESET_FAST, "gbrp14le", 1},
                                              {QUELL_PRESET_BALANCED, "gray", 2},
                                              {QUELL_PRESET_BEST, "yuv420p", 4}}) {
        params.preset = preset;
        const Format other(name, 96, 80);
        const double white = other.full_scale();
        const Clip scene = moving_scene(other, 5, 0.3 * white, 0.7 * white);
        Clip dusty = scene;
        for (int plane = 0; plane < (other.raw.colour == QUELL_COLOUR_RGB ? 3 : 1); plane++)
            dusty = drawn_on(dusty, plane, [&](double sample, int frame, int x, int y) {
                return frame == 2 && std::hypot(x % 32 - 16, y % 40 - 20) < 3 + std::sin(x + y) ? 0.05 * white : sample;
            });
        Input input(other, with_noise(other, dusty, 0.015 * white, 1));
        input.interlaced = preset == QUELL_PRESET_BEST;
        const Filter filter = create(quell_denoise_create, library, input, params);
        EXPECT_EQ(quell_filter_delay(filter.get()), delay);
        EXPECT_LT(share_kept(scene[2][0], dusty[2][0], run(library, filter, input).clip[2][0]), 0.25) << name;
    }
}

TEST_F(Details, RepairIsRefusedWithoutANetwork) {
    params.repair = 1;
    params.span = 8;
    EXPECT_FALSE(create(quell_denoise_create, library, {format, {}}, params));
    params.span = 0;
    params.method = QUELL_DENOISE_CLASSIC;
    EXPECT_FALSE(create(quell_denoise_create, library, {format, {}}, params));
    EXPECT_THAT(library.errors, testing::AllOf(testing::SizeIs(2), testing::Each(testing::HasSubstr("repair uses"))));
}

} // namespace
