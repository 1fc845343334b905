// The quell filter through a real ffmpeg, on real footage.
#include <cmath>

#include <gmock/gmock.h>

#include "support/denoise.hpp"
#include "support/ffmpeg.hpp"

using namespace support;
using testing::HasSubstr;

namespace {

class QuellFilter : public FfmpegTest {
protected:
    const Format small{"yuv420p", 96, 80};
    const Clip clip = with_noise(small, moving_scene(small, 3, 40, 210), 10, 1);
};

TEST_F(QuellFilter, BeatsNlmeansAtItsBestOnEveryPlane) {
    const Format format("yuv420p", 360, 202);
    const Clip truth = output("-i samples/city.mkv -frames:v 5", format);
    const Clip noisy = with_noise(format, truth, 12, 1);
    std::array<double, 3> best{};
    for (const char *strength : {"5", "6", "7", "8", "10", "12"}) {
        const Picture result = filtered(format, {noisy[2]}, std::string("nlmeans=") + strength)[0];
        for (int plane = 0; plane < 3; plane++)
            best[plane] = std::max(best[plane], gain_db(truth[2][plane], noisy[2][plane], result[plane]));
    }
    for (const char *graph : {"quell=preset=fast", "quell", "quell=preset=best"}) {
        const Clip result = filtered(format, noisy, graph);
        ASSERT_EQ(result.size(), 5);
        for (int plane = 0; plane < 3; plane++)
            EXPECT_GT(gain_db(truth[2][plane], noisy[2][plane], result[2][plane]), best[plane])
                << graph << ", plane " << plane;
    }
}

TEST_F(QuellFilter, CleansEveryFrameOfACompressedTripodShotAlike) {
    const Format format("yuv420p", 360, 202);
    const Picture truth = output("-i samples/city.mkv -frames:v 1", format)[0];
    const Clip coded = output("-i tests/data/tripod-x264.mkv", format);
    ASSERT_EQ(coded.size(), 16);
    const Clip result = filtered(format, coded, "quell");
    for (size_t frame = 0; frame < result.size(); frame++) {
        EXPECT_GT(gain_db(truth[0], coded[frame][0], result[frame][0]), 1) << frame;
        EXPECT_GT(gain_db(truth[1], coded[frame][1], result[frame][1]), 1) << frame;
    }
    const auto step_to = [&](size_t frame) {
        return std::abs(gain_db(truth[0], result[frame - 1][0], result[frame][0]));
    };
    for (size_t frame = 1; frame < result.size(); frame++)
        EXPECT_LT(step_to(frame), 0.6) << frame;
}

// The encoder has copied the noise of many blocks from frame to frame, and has flattened the brightest.
TEST_F(QuellFilter, CleansEveryFrameOfCompressedGreyVideo) {
    const auto luma_of = [&](const std::string &name) {
        Clip clip = output("-i " + name, Format("yuv420p", 360, 202));
        for (Picture &picture : clip)
            picture.erase(picture.begin() + 1, picture.end());
        return clip;
    };
    const Clip truth = luma_of("samples/city.mkv"), coded = luma_of("tests/data/city-x264.mkv");
    const Clip result = filtered(Format("gray", 360, 202), coded, "quell");
    ASSERT_EQ(result.size(), 16);
    for (size_t frame = 0; frame < result.size(); frame++)
        EXPECT_GT(gain_db(truth[frame][0], coded[frame][0], result[frame][0]), 0.5) << frame;
}

void expect_above_50_db(const Clip &result, const Clip &expected) {
    ASSERT_EQ(result.size(), expected.size());
    for (size_t frame = 0; frame < expected.size(); frame++)
        for (size_t plane = 0; plane < expected[frame].size(); plane++)
            EXPECT_LT(rms_difference(result[frame][plane], expected[frame][plane]), 255 / std::pow(10, 50 / 20.0))
                << "frame " << frame << ", plane " << plane;
}

TEST_F(QuellFilter, LeavesRendersAlone) {
    for (const char *source :
         {"testsrc2=s=320x240 -frames:v 1", "testsrc2=s=320x240 -frames:v 6", "life=mold=10:seed=1 -frames:v 40"}) {
        for (const Format &format : {Format("yuv420p", 320, 240), Format("gbrp", 320, 240)}) {
            SCOPED_TRACE(source + (" as " + format.name));
            const Clip render = output(std::string("-f lavfi -i ") + source, format);
            for (const char *graph : {"quell", "quell=method=classic"})
                expect_above_50_db(filtered(format, render, graph), render);
        }
    }
}

TEST_F(QuellFilter, LeavesADenseColouredPatternAloneInEveryFrame) {
    const Format format("yuv420p", 160, 120);
    const Clip life = output(
        "-f lavfi -i 'life=s=160x120:mold=10:seed=1:ratio=.3:death_color=#C83232:life_color=#00ff00' -frames:v 30",
        format);
    expect_above_50_db(filtered(format, life, "quell"), life);
}

TEST_F(QuellFilter, LeavesACartoonAndAScreenWithSmallTextAlone) {
    const Format format("yuv420p", 320, 240);
    for (const char *name : {"cartoon", "screen"}) {
        SCOPED_TRACE(name);
        const Clip scrolling =
            output(std::string("-loop 1 -i tests/data/") + name + ".png -vf crop=320:240:0:n*3 -frames:v 4", format);
        expect_above_50_db(filtered(format, scrolling, "quell"), scrolling);
        expect_above_50_db(filtered(format, {scrolling[0]}, "quell=preset=best"), {scrolling[0]});
    }
}

TEST_F(QuellFilter, LeavesLetteringAlone) {
    const Format format("gray", 200, 120);
    for (const auto &[ground, ink] : {std::pair{0, 255}, {255, 0}, {60, 190}}) {
        Random random(1);
        Picture page = format.blank(ground);
        for (int stroke = 0; stroke < 900; stroke++) {
            const int x = between(random, 0, 194);
            const int y = between(random, 0, 6) * 16 + between(random, 0, 8);
            for (int step = 0; step < 10; step++)
                page[0].at(x + (stroke % 2 ? step / 2 : step % 2), y + (stroke % 2 ? step % 2 : step / 2)) = ink;
        }
        EXPECT_LT(rms_difference(filtered(format, {page, page}, "quell")[0][0], page[0]), 0.8)
            << "ink " << ink; // 50 dB.
    }
}

TEST_F(QuellFilter, EveryOptionReachesTheLibrary) {
    Library library;
    quell_denoise_params params = defaults(quell_denoise_defaults);
    params.strength = 1.5;
    params.chroma = 0.5;
    params.keep = 0.2;
    params.preset = QUELL_PRESET_FAST;
    params.live = params.dither = 1;
    params.model = QUELL_MODEL_POISSON;
    params.gain = 0.5;
    params.offset = -20;
    params.readnoise = 4;
    params.show = QUELL_SHOW_SPLIT;
    params.method = QUELL_DENOISE_LEARNED;
    params.kernel = QUELL_NETWORK_KERNEL_GPU;
    Input source(small, clip);
    source.planes = 3;
    source.border = QUELL_BORDER_REPEAT;
    EXPECT_TRUE(filtered(small, clip,
                         "quell=1.5:chroma=0.5:keep=0.2:preset=fast:live=1:dither=1:model=poisson:gain=1/"
                         "2:offset=-20:readnoise=4:show=split:planes=3:border=repeat:method=learned:kernel=gpu") ==
                run(library, create(quell_denoise_create, library, source, params), source).clip);
}

TEST_F(QuellFilter, MeasurementsAreLoggedAndSetOnEachFrameAndAGivenValueWins) {
    filtered(small, clip, "quell,metadata=print");
    EXPECT_EQ(count(log, "Noise of plane 0: sigma = "), 1);
    EXPECT_THAT(logged_values(log, "lavfi.quell.sigma.0"),
                testing::AllOf(testing::SizeIs(3), testing::Each(testing::DoubleNear(10, 1))));
    EXPECT_THAT(log, testing::AllOf(HasSubstr("lavfi.quell.gain.2="), HasSubstr("lavfi.quell.intercept.1=")));
    filtered(small, clip, "quell=sigma=4,metadata=print");
    EXPECT_THAT(logged_values(log, "lavfi.quell.sigma.0"), testing::ElementsAre(4, 4, 4));
}

TEST_F(QuellFilter, OneLineSumsUpTheStreamAndOneNamesTheFastPresetOnASlowDevice) {
    filtered(small, clip, "quell=interlaced=1,metadata=print");
    EXPECT_EQ(count(log, "Denoised 3 frames with method=learned. By plane, the noise was "), 1);
    EXPECT_EQ(count(log, "preset=fast"), Library().is_gpu() ? count(log, "The network takes") : 1);
    EXPECT_THAT(logged_values(log, "lavfi.quell.removed.1"),
                testing::AllOf(testing::SizeIs(3), testing::Each(testing::DoubleNear(9, 2))));
    filtered(small, clip, "quell=preset=fast");
    EXPECT_EQ(count(log, "The network takes"), 0);
    filtered(small, clip, "quell=method=classic");
    EXPECT_EQ(count(log, "Denoised 3 frames with method=classic"), 1);
}

TEST_F(QuellFilter, CommandsApplyFromTheirFrameOnThoughFramesAreHeldBack) {
    const Clip result =
        filtered(small, clip, "sendcmd='0.03 quell strength 0; 0.07 quell strength 2, quell show noise',quell");
    EXPECT_TRUE(result ==
                Clip({filtered(small, clip, "quell")[0], clip[1], filtered(small, clip, "quell=2:show=noise")[2]}));
}

TEST_F(QuellFilter, TheLongestSpanKeepsEveryFrameAndItsTime) {
    const Format format("gray16le", 32, 24);
    const Clip lapse = with_noise(format, Clip(200, format.blank(3000)), 300, 1);
    const std::string filter = "quell=span=128:async_depth=32";
    const Clip result = filtered(format, lapse, filter + ",showinfo");
    EXPECT_EQ(result.size(), lapse.size());
    for (const char *first_and_last : {"n:   0 pts:      0 ", "n: 199 pts:    199 "})
        EXPECT_THAT(log, HasSubstr(first_and_last));
    EXPECT_TRUE(filtered_on_device(format, lapse, filter) == result);
}

TEST_F(QuellFilter, OpenclFramesAndDisabledFrames) {
    const Clip expected = {clip[0], filtered(small, clip, "quell")[1], clip[2]};
    EXPECT_TRUE(filtered_on_device(small, clip, "quell=enable='eq(n,1)'") == expected);
}

} // namespace
