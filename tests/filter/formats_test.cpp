// Frames of every kind through a real ffmpeg.
#include <gmock/gmock.h>

#include "support/ffmpeg.hpp"
#include "support/nlmeans.hpp"
#include "support/scenes.hpp"

using namespace support;
using testing::HasSubstr;

namespace {

const std::string small_filter = "quell_nlmeans=5:3:0:5";
const quell_nlmeans_params small_params = nlmeans_params(5, 3, 5);

std::string format_name(const testing::TestParamInfo<const char *> &test) {
    return test.param;
}

class SoftwareFormat : public FfmpegTest, public testing::WithParamInterface<const char *> {};

TEST_P(SoftwareFormat, IsFilteredAsItIsWithNoDeviceFlags) {
    const Format format(GetParam(), 36, 13);
    const Input source(format, noisy_scene(format, 2, 1));
    EXPECT_TRUE(follows_nlmeans(source, small_params, filtered(format, source.clip, small_filter)));
    EXPECT_EQ(
        count(log, "Filtering 36x13 " + format.name + " (software frames) on " + quell_device_name(Library().device())),
        1)
        << log;
}

INSTANTIATE_TEST_SUITE_P(Filter, SoftwareFormat,
                         testing::Values("gray", "gray12le", "gray16be", "grayf32le", "grayf32be", "ya16be", "yuv410p",
                                         "yuvj422p", "yuv420p10le", "yuv422p12be", "yuva420p", "nv12", "p010le",
                                         "p010be", "yuyv422", "uyvy422", "gbrp14le", "gbrapf32le", "rgb24", "bgr0",
                                         "rgba", "rgb48be", "rgba64le"),
                         format_name);

class OpenclFormat : public FfmpegTest, public testing::WithParamInterface<const char *> {};

TEST_P(OpenclFormat, IsFilteredOnTheDevice) {
    const Format format(GetParam(), 36, 14);
    if (!Library().has_images(format.raw.planes[format.raw.plane_count - 1].step))
        GTEST_SKIP() << "The device has no two-channel images";
    Input source(format, noisy_scene(format, 2, 2));
    quell_nlmeans_params params = small_params;
    params.sc = 2; // Tells the first plane from the others.
    source.planes = 3;
    EXPECT_TRUE(
        follows_nlmeans(source, params, filtered_on_device(format, source.clip, small_filter + ":sc=2:planes=3")));
    EXPECT_THAT(log, HasSubstr("(OpenCL frames)"));
}

INSTANTIATE_TEST_SUITE_P(Filter, OpenclFormat,
                         testing::Values("yuv420p", "gray16le", "grayf32le", "nv12", "p010le", "rgba", "bgra"),
                         format_name);

using Frames = FfmpegTest;

TEST_F(Frames, OneClipAtEveryDepthGivesTheSamePicture) {
    const Format eight("gray", 64, 48);
    const Clip clip = noisy_scene(eight, 1, 3);
    const Format exact("grayf32le", 64, 48);
    const auto rescaled = [](const Format &to, const Clip &samples, double factor) {
        return transformed(to, samples, [&](double sample) { return sample * factor; });
    };
    const std::string graph = small_filter + ":cutoff=0"; // A cutoff would magnify the rounding of the input.
    const Clip expected = filtered(exact, rescaled(exact, clip, 1.0 / 255), graph);
    for (const char *name : {"gray", "gray10le", "gray12le", "gray16le"}) {
        const Format format(name, 64, 48);
        const Clip result = filtered(format, rescaled(format, clip, format.full_scale() / 255), graph);
        // Half a step each for rounding the output and the input, and the input's effect on the weights.
        EXPECT_LT(largest_difference(result, rescaled(exact, expected, format.full_scale())), 1.5) << name;
    }
}

TEST_F(Frames, CroppedAndFlippedFrames) {
    const Format format("gray16le", 50, 40);
    const Format cropped("gray16le", 37, 29);
    const std::string source = input(format, noisy_scene(format, 1, 4)) + "-vf crop=37:29:3:5,vflip";
    const Input expected(cropped, output(source, cropped));
    EXPECT_TRUE(follows_nlmeans(expected, small_params, output(source + "," + small_filter, cropped)));
}

TEST_F(Frames, TinyAndOddSizes) {
    for (const Format &format : {Format("yuv420p", 1, 1), Format("yuv420p", 17, 13), Format("uyvy422", 5, 3)}) {
        const Input source(format, noisy_scene(format, 1, 5));
        EXPECT_TRUE(follows_nlmeans(source, small_params, filtered(format, source.clip, small_filter)));
    }
}

TEST_F(Frames, AnEightBitOutputDoesNotReduceTheInput) {
    const Format deep("gray16be", 40, 30);
    const Format shallow("yuv420p", 40, 30);
    const Input source(deep, noisy_scene(deep, 1, 6));
    ASSERT_EQ(ffmpeg(input(deep, source.clip) + path("deep.png")).exit_code, 0);

    output("-i " + path("deep.png") + " -vf " + small_filter, shallow);
    EXPECT_THAT(log, HasSubstr("40x30 gray16be"));
    const Format packed("uyvy422", 40, 30);
    output(input(packed, noisy_scene(packed, 1, 6)) + "-vf " + small_filter, shallow);
    EXPECT_THAT(log, HasSubstr("40x30 uyvy422"));

    const Clip lossless = output("-i " + path("deep.png") + " -filter_complex '" + small_filter +
                                     ",split[a][b]' -map '[a]' -pix_fmt yuv420p -f null - -map '[b]'",
                                 deep);
    EXPECT_TRUE(follows_nlmeans(source, small_params, lossless));
}

TEST_F(Frames, TagsMetadataAndTimestampsAreKept) {
    const Format format("yuv420p10le", 32, 16);
    const std::string source =
        input(format, noisy_scene(format, 4, 7)) +
        "-fps_mode passthrough -vf 'settb=1/90000,setpts=N*N*4000+7,metadata=add:key=mine:value=42,"
        "setparams=tff:pc:bt2020:smpte2084:bt2020nc,";
    const auto shown = [&](const std::string &filter) {
        const Finished run = ffmpeg(source + filter + ",showinfo=checksum=0,metadata=print' -f null -");
        std::string lines;
        std::istringstream log(run.log);
        for (std::string line; std::getline(log, line);)
            if (line.starts_with("[Parsed_showinfo") || line.starts_with("[Parsed_metadata"))
                lines += line.substr(line.find(']')) + "\n";
        return lines;
    };
    const std::string result = shown(small_filter + ":next=1");
    EXPECT_EQ(result, shown("null"));
    for (const char *kept : {"color_range:pc", "smpte2084", "bt2020nc", "i:T", "mine=42", "1/90000", "36007"})
        EXPECT_THAT(result, HasSubstr(kept));
}

TEST_F(Frames, DisabledFramesPassUnchanged) {
    const Format format("yuv420p", 36, 14);
    const Clip clip = noisy_scene(format, 3, 8);
    for (const std::string &graph : {small_filter, small_filter + ":prev=1:next=1"}) {
        const Clip expected = {clip[0], filtered(format, clip, graph)[1], clip[2]};
        EXPECT_FALSE(expected == clip);
        EXPECT_TRUE(filtered(format, clip, graph + ":enable='eq(n,1)'") == expected);
        EXPECT_TRUE(filtered_on_device(format, clip, graph + ":enable='eq(n,1)'") == expected);
    }
    EXPECT_TRUE(filtered_on_device(format, clip, "quell_nlmeans=0:3:0:5") == clip);
}

TEST_F(Frames, OpenclFramesGoBetweenOtherOpenclFilters) {
    const Format format("gray", 36, 36);
    const Clip clip = noisy_scene(format, 2, 9);
    const std::string turn = "transpose_opencl=cclock_flip";
    const Clip result = filtered_on_device(format, clip, turn + "," + small_filter + "," + turn);
    EXPECT_TRUE(follows_nlmeans({format, clip}, small_params, result)); // The formula does not mind a transposition.
}

TEST_F(Frames, MoreFramesHeldDownstreamThanArePinned) {
    const Format format("gray", 20, 10);
    const Clip clip = noisy_scene(format, 40, 10);
    Clip result = filtered(format, clip, small_filter + ",loop=1:40");
    ASSERT_EQ(result.size(), 80);
    result.erase(result.begin(), result.begin() + 40);
    EXPECT_TRUE(follows_nlmeans({format, clip}, small_params, result));
}

class ChangingSize : public Frames {
protected:
    /// The arguments that read a frame of each width.
    std::string frames_of(const std::vector<int> &widths) {
        Bytes stream;
        for (const int width : widths) {
            const Format format("gray", width, 10);
            const Bytes png =
                ffmpeg(input(format, noisy_scene(format, 1, width)) + "-c:v png -f rawvideo pipe:1").output;
            stream.insert(stream.end(), png.begin(), png.end());
        }
        write_file("sizes.png", stream);
        return " -f png_pipe -i " + path("sizes.png") + " -vf ";
    }
};

TEST_F(ChangingSize, AChangeOfSizeMidwayLosesNoFrame) {
    const Finished run = ffmpeg("-reinit_filter 0" + frames_of({20, 20, 30, 30, 30}) + small_filter +
                                ":next=2,showinfo,scale=20:10 -f null -");
    EXPECT_EQ(count(run.log, " s:20x10 "), 2) << run.log;
    EXPECT_EQ(count(run.log, " s:30x10 "), 3) << run.log;
    EXPECT_THAT(run.log, Not(HasSubstr("dropped")));
}

TEST_F(ChangingSize, HeldFramesThatFfmpegDropsAreCounted) {
    const std::string source = frames_of({20, 20, 20, 20, 30, 30, 30}), holding = small_filter + ":next=2";
    const Finished one = ffmpeg(source + holding + ",showinfo -f null -");
    EXPECT_EQ(count(one.log, " s:20x10 "), 2) << one.log;
    EXPECT_THAT(one.log, AllOf(HasSubstr("2 held frames were dropped"), HasSubstr("-reinit_filter 0")));
    EXPECT_THAT(ffmpeg(source + holding + "," + small_filter + ":async_depth=2 -f null -").log,
                HasSubstr("3 held frames were dropped"));
    EXPECT_THAT(ffmpeg(source + small_filter + " -f null -").log, Not(HasSubstr("dropped")));
}

TEST_F(ChangingSize, HeldFramesThatNobodyWantsAreNoLoss) {
    const std::string source = frames_of({20, 20, 20, 20, 20}) + small_filter + ":next=2";
    for (const char *early_end : {" -frames:v 1", " -t 0.04"})
        EXPECT_THAT(ffmpeg(source + early_end + " -f null -").log, Not(HasSubstr("dropped")));
}

class NextFilter : public FfmpegTest {
protected:
    const Format format{"gray16le", 33, 24};
    const Clip clip = noisy_scene(format, 3, 1);
};

// hwmap needs that too, but can give such frames only with a hardware device.
TEST_F(NextFilter, PadGetsFramesInItsOwnMemory) {
    const auto copies = [&](const std::string &graph) {
        const Finished run =
            ffmpeg("-v repeat+debug" + input(format, clip) + "-vf " + graph + ",pad=48:32:7:3 -f null -");
        EXPECT_EQ(run.exit_code, 0) << run.log;
        return count(run.log, "Direct padding impossible");
    };
    EXPECT_EQ(copies("null"), 3);
    EXPECT_EQ(copies(small_filter), 0);
    EXPECT_EQ(copies(small_filter + ",format=gray16le"), 0);
}

TEST_F(NextFilter, FramesThatItLaysOutOtherwiseHoldTheSameResult) {
    const Clip expected = filtered(format, clip, small_filter);
    EXPECT_TRUE(filtered(format, clip, small_filter + ",vflip,hflip,hflip,vflip") == expected);
    EXPECT_TRUE(filtered(format, clip, small_filter + ",pad=48:32:7:3,crop=33:24:7:3") == expected);
}

} // namespace
