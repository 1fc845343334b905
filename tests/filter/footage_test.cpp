// The learned method on the project's own clips: its scores, and how evenly it cleans from frame to frame.
#include <cmath>

#include <gtest/gtest.h>

#include "support/denoise.hpp"
#include "support/ffmpeg.hpp"

using namespace support;

namespace {

/// Of all samples.
double psnr(const Clip &result, const Clip &truth) {
    double squares = 0, count = 0;
    for (size_t frame = 0; frame < truth.size(); frame++) {
        for (size_t plane = 0; plane < truth[frame].size(); plane++) {
            const auto samples = static_cast<double>(truth[frame][plane].samples.size());
            squares += samples * std::pow(rms_difference(result[frame][plane], truth[frame][plane]), 2);
            count += samples;
        }
    }
    return 10 * std::log10(255 * 255 * count / squares);
}

/// The mean square of the first plane's change from frame to frame, and a quarter, which does not show.
double flicker_of(const Clip &clip) {
    double sum = 0;
    for (size_t frame = 1; frame < clip.size(); frame++)
        sum += std::pow(rms_difference(clip[frame][0], clip[frame - 1][0]), 2);
    return sum / static_cast<double>(clip.size() - 1) + 0.25;
}

class RealFootage : public FfmpegTest {
protected:
    Clip part_of(const std::string &file, const Format &part, int frames) {
        return output(
            quell::text("-i ", file, " -vf crop=", part.raw.width, ":", part.raw.height, ":64:0 -frames:v ", frames),
            part);
    }

    /// Returns the median over the frames of what the first plane loses.
    double expect_even(const Format &part, const Clip &clip, const std::string &graph) {
        SCOPED_TRACE(graph);
        const Clip result = filtered(part, clip, graph);
        std::vector<double> removed;
        for (size_t frame = 1; frame + 1 < clip.size(); frame++)
            removed.push_back(rms_difference(result[frame][0], clip[frame][0]));
        std::ranges::sort(removed);
        const double median = removed[removed.size() / 2];
        EXPECT_GT(median, 0.8);
        EXPECT_GT(removed.front(), 0.6 * median);
        EXPECT_LT(removed.back(), 1.5 * median);
        EXPECT_LT(std::sqrt(flicker_of(result) / flicker_of(clip)), 1.1);
        return median;
    }

    const Format format{"yuv420p", 192, 128};
};

TEST_F(RealFootage, EachModelHasItsScores) {
    struct Scores {
        const char *graph;
        double noisy, coded;
    };
    const Clip truth = part_of("samples/city.mkv", format, 8);
    const Clip noisy = with_coarse_noise(format, truth, 8, 1), coded = part_of("tests/data/tripod-x264.mkv", format, 8);
    for (const Scores &scores : {Scores{"quell=preset=fast", 35.78, 35.35},
                                 {"quell", 37.09, 36.55},
                                 {"quell=preset=best", 37.86, 37.03},
                                 {"quell=repair=1", 36.76, 36.29},
                                 {"quell=repair=1:preset=best", 37.25, 36.88}}) {
        EXPECT_NEAR(psnr(filtered(format, noisy, scores.graph), truth), scores.noisy, 0.1) << scores.graph;
        EXPECT_NEAR(psnr(filtered(format, coded, scores.graph), Clip(8, truth[0])), scores.coded, 0.1) << scores.graph;
    }
}

TEST_F(RealFootage, CompressedFootageWithNearlyFlatColourIsCleanedAlikeAndMoreAtEachStrength) {
    Clip clip = part_of("tests/data/tripod-x264.mkv", format, 10);
    for (int frame = 0; Picture & picture : clip) {
        picture[1] = picture[2] = format.blank(128)[1];
        picture[1].at(frame, 9) += frame % 3;
        frame++;
    }
    const double first = expect_even(format, clip, "quell"), second = expect_even(format, clip, "quell=2");
    EXPECT_GT(second, 1.2 * first);
    EXPECT_GT(expect_even(format, clip, "quell=3"), 1.1 * second);
}

TEST_F(RealFootage, GrainAfterAnEncoderIsCleanedAlikeInASmallFrame) {
    const Format small("yuv420p", 112, 112);
    const Clip clip = part_of("tests/data/tripod-x264.mkv", small, 16);
    for (const char *graph : {"quell", "quell=preset=fast"})
        expect_even(small, clip, graph);
}

TEST_F(RealFootage, LinearLightIsKnownByItsTagAndXyzIsTakenAsRgb) {
    const Format real("gbrpf32le", 96, 64), rgb("rgb48le", 96, 64);
    const Clip clip = noisy_scene(real, 3, 1);
    Library library;
    Input linear(real, clip);
    linear.format.raw.transfer = QUELL_TRANSFER_LINEAR;
    const Filter filter = create(quell_denoise_create, library, linear, defaults(quell_denoise_defaults));
    const Clip tagged = filtered(real, clip, "setparams=color_trc=linear,quell");
    EXPECT_TRUE(tagged == run(library, filter, linear).clip);
    EXPECT_FALSE(tagged == filtered(real, clip, "quell"));

    // The same bytes, of which XYZ leaves the lowest four bits empty.
    const Clip codes = transformed(rgb, noisy_scene(rgb, 3, 1), [](double code) { return 16 * std::floor(code / 16); });
    write_file("xyz", rgb.pack(codes));
    const Finished xyz = ffmpeg("-f rawvideo -pix_fmt xyz12le -s 96x64 -i " + path("xyz") + " -vf quell -f rawvideo -");
    const Clip expected = filtered(rgb, codes, "quell");
    for (int plane = 0; plane < 3; plane++) // Rounding to 12 bits, with dither, gives 6.
        EXPECT_LT(rms_difference(rgb.unpack(xyz.output).at(1)[plane], expected[1][plane]), 12);
}

TEST_F(RealFootage, ProgressiveFramesThatAreFlaggedAsInterlacedGainMoreWithInterlacedOff) {
    const Clip truth = part_of("samples/city.mkv", format, 3), noisy = with_noise(format, truth, 8, 1);
    const Clip whole = filtered(format, noisy, "setparams=field_mode=tff,quell=interlaced=0");
    EXPECT_TRUE(whole == filtered(format, noisy, "quell"));
    EXPECT_GT(psnr(whole, truth), psnr(filtered(format, noisy, "setparams=field_mode=tff,quell"), truth));
}

} // namespace
