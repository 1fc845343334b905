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

TEST_F(QuellFilter, LeavesRendersAlone) {
    const Format format("yuv420p", 320, 240);
    for (const char *frames : {"1", "6"}) {
        const Clip render = output(std::string("-f lavfi -i testsrc2=s=320x240 -frames:v ") + frames, format);
        const Clip result = filtered(format, render, "quell");
        for (size_t frame = 0; frame < render.size(); frame++)
            for (int plane = 0; plane < 3; plane++)
                EXPECT_LT(rms_difference(result[frame][plane], render[frame][plane]), 255 / std::pow(10, 50 / 20.0));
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
    Input source(small, clip);
    source.planes = 3;
    source.border = QUELL_BORDER_REPEAT;
    EXPECT_TRUE(filtered(small, clip,
                         "quell=1.5:chroma=0.5:keep=0.2:preset=fast:live=1:dither=1:model=poisson:gain=1/"
                         "2:offset=-20:readnoise=4:show=split:planes=3:border=repeat") ==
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

TEST_F(QuellFilter, CommandsApplyFromTheirFrameOnThoughFramesAreHeldBack) {
    const Clip result =
        filtered(small, clip, "sendcmd='0.03 quell strength 0; 0.07 quell strength 2, quell show noise',quell");
    EXPECT_TRUE(result ==
                Clip({filtered(small, clip, "quell")[0], clip[1], filtered(small, clip, "quell=2:show=noise")[2]}));
}

TEST_F(QuellFilter, OpenclFramesAndDisabledFrames) {
    const Clip expected = {clip[0], filtered(small, clip, "quell")[1], clip[2]};
    EXPECT_TRUE(filtered_on_device(small, clip, "quell=enable='eq(n,1)'") == expected);
}

} // namespace
