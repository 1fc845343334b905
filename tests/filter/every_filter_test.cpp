// What every filter owes a stream, through a real ffmpeg.
#include <gmock/gmock.h>

#include "base/text.hpp"
#include "support/ffmpeg.hpp"
#include "support/scenes.hpp"
#include "support/subjects.hpp"

using namespace support;
using testing::HasSubstr;

namespace {

class EachFilter : public FfmpegTest, public testing::WithParamInterface<Subject> {
protected:
    /// The arguments for a graph of `before`, the subject with more options, and `after`.
    std::string graph(const Input &source, const std::string &before, const std::string &options,
                      const std::string &after) {
        const std::string frames = input(source.format, source.clip);
        return frames + (subject.takes_kernel ? input(*source.second_format, source.second) : "") +
               "-filter_complex \"[0]" + before + "[in];[in]" + (subject.takes_kernel ? "[1]" : "") + subject.options +
               options + "," + after + "\"";
    }

    Library library;
    const Subject &subject = GetParam();
    Format format{"gray16le", 32, 24};
};

TEST_P(EachFilter, GivesTheLibrarysBytesInSoftwareAndOpenclFramesInFlightAndDisabled) {
    Input source = subject.input(format, 6);
    source.flags = {{1, QUELL_PUSH_BYPASS}};
    const Clip expected = subject.run(library, source);
    const std::string options = ":enable='not(eq(n,1))':async_depth=3";
    EXPECT_TRUE(output(graph(source, "null", options, "null"), format) == expected);
    EXPECT_TRUE(output(opencl_device() + graph(source, "hwupload", options, "hwdownload,format=gray16le"), format) ==
                expected);
}

TEST_P(EachFilter, GivesFloatsInTheInputsOwnUnits) {
    Input source = subject.input(format, 2);
    source.output = QUELL_OUTPUT_FLOAT;
    EXPECT_TRUE(output(graph(source, "crop", ":output=float", "null"), source.result_format()) ==
                subject.run(library, source));
}

TEST_P(EachFilter, FollowsTheInterlaceFlagWhenAskedAndKeepsTagsAndVariableTimestamps) {
    Input source = subject.input(Format("gray16le", 32, 48), 3);
    source.interlaced = 1;
    const std::string options = subject.options.starts_with("quell=") ? "" : ":interlaced=auto";
    const std::string tags = "settb=1/90000,setpts=N*N*4000+7,setparams=tff:pc:bt2020:smpte2084";
    EXPECT_TRUE(output(graph(source, tags, options, "showinfo"), source.format) == subject.run(library, source));
    for (const char *kept : {"color_range:pc", "smpte2084", "i:T", "1/90000", " 4007 ", " 16007 "})
        EXPECT_THAT(log, HasSubstr(kept));
}

INSTANTIATE_TEST_SUITE_P(Filter, EachFilter, testing::ValuesIn(subjects()), testing::PrintToStringParamName());

class Graphs : public FfmpegTest {
protected:
    Format format{"gray16le", 32, 24};
    Clip clip = noisy_scene(format, 6, 1);
};

TEST_F(Graphs, FloatOutputIsForGreyAndPlanarRgbInSoftwareAndOpenclFrames) {
    const std::string filter = "quell_bilateral=1:0.1:output=float";
    const Format floats("grayf32le", 32, 24);
    EXPECT_TRUE(
        output(opencl_device() + input(format, clip) + "-vf hwupload," + filter + ",hwdownload,format=grayf32le",
               floats) == output(input(format, clip) + "-vf " + filter, floats));
    const Format rgb("gbrap10le", 32, 24);
    const Clip colour = noisy_scene(rgb, 1, 1);
    EXPECT_TRUE(output(input(rgb, colour) + "-vf " + filter + ":enable=0", Format("gbrapf32le", 32, 24)) == colour);
    for (const char *name : {"yuv420p", "rgba"}) {
        const Format other(name, 32, 24);
        const Finished run = ffmpeg(input(other, {other.blank()}) + "-vf " + filter + " -f null -");
        EXPECT_NE(run.exit_code, 0);
        EXPECT_THAT(run.log,
                    HasSubstr(std::string("output=float is for grey and planar RGB, and the input is ") + name));
    }
}

TEST_F(Graphs, AChainOnTheDeviceMovesEachFrameOnce) {
    const auto transfers = [&](int frames) {
        return count_opencl_calls(opencl_device() + input(format, noisy_scene(format, frames, 1)) +
                                  "-vf hwupload,quell,quell_deconvolve=fwhm=3,hwdownload,format=gray16le");
    };
    const std::string few = transfers(3);
    const std::string many = transfers(8);
    EXPECT_EQ(logged_values(many, "clEnqueueWriteImage"), std::vector{8.0}) << many;
    EXPECT_EQ(logged_values(many, "clEnqueueReadImage"), std::vector{8.0});
    // Only the denoiser's measurements go to the host besides.
    for (const char *call : {"clEnqueueWriteBuffer", "clEnqueueMapBuffer", "clEnqueueReadBufferRect", "clBuildProgram"})
        EXPECT_EQ(logged_values(many, call), logged_values(few, call)) << call;
}

TEST_F(Graphs, SeveralFiltersAndGraphsInOneProcessGiveWhatEachGivesAlone) {
    const std::string chain = "quell,quell_bilateral=1:0.1";
    const Clip expected = filtered(format, filtered(format, clip, "quell"), "quell_bilateral=1:0.1");
    EXPECT_TRUE(output(input(format, clip) + "-vf " + chain + " -f rawvideo " + path("other") + " -vf " + chain,
                       format) == expected);
    EXPECT_TRUE(format.unpack(read_file("other")) == expected);
}

TEST_F(Graphs, AJumpInTimeAsAfterASeekChangesNothing) {
    EXPECT_TRUE(filtered(format, clip, "setpts='if(lt(N,3),N+500,N)',quell,setpts=N") ==
                filtered(format, clip, "quell"));
}

TEST_F(Graphs, ACopiedOrUnwritableKernelCacheAndTwoProcessesFillingItChangeNothing) {
    if (std::getenv("QUELL_FFMPEG") && !Library().is_gpu())
        GTEST_SKIP() << "It is the launcher that looks after PoCL's cache";
    const std::string arguments = input(format, clip) + "-vf quell_bilateral=1:0.1 -f rawvideo ";
    const auto with_cache = [&](const std::string &folder) {
        return "POCL_CACHE_DIR=" + folder + " CUDA_CACHE_PATH=" + folder;
    };
    const Bytes expected = ffmpeg(arguments + "pipe:1").output;
    const std::string cache = with_cache(path("cache"));
    ASSERT_EQ(
        shell("(" + command(arguments + path("a"), cache) + " & " + command(arguments + path("b"), cache) + "; wait)")
            .exit_code,
        0);
    EXPECT_TRUE(read_file("a") == expected && read_file("b") == expected);

    // A copy gives every file a new date.
    ASSERT_EQ(shell("cp -r " + path("cache") + " " + path("copy")).exit_code, 0);
    const std::string list = "find " + path("copy") + " -type f -printf '%p %i\\n' | sort";
    const std::string copied = shell(list).printed();
    EXPECT_EQ(ffmpeg("-version", with_cache(path("copy"))).exit_code, 0);
    EXPECT_THAT(shell(list).printed(), AllOf(copied, Not(testing::IsEmpty())));
    // Nobody can write to /proc, not even root.
    for (const std::string &environment :
         {with_cache(path("copy")), with_cache("/proc/self/fdinfo"), with_cache("/proc/none")}) {
        const Finished run = ffmpeg(arguments + "pipe:1", environment);
        EXPECT_TRUE(run.output == expected) << environment << ": " << run.log;
    }
}

TEST_F(Graphs, OptionTextOfAnyKindWorksOrIsRefused) {
    const std::vector<std::vector<std::string>> options = {
        {"quell", "strength", "sigma", "gain", "offset", "readnoise", "dither", "preset", "bits", "async_depth"},
        {"quell_nlmeans", "s", "h", "sigma", "cutoff", "planes", "device", "interlaced"},
        {"quell_bilateral", "sigmaS", "sigmaR", "radius", "border"},
        {"quell_deconvolve=fwhm=2.5", "fwhm", "noise", "iterations", "background"},
        {"quell_bandpass", "small", "large", "stripe_length"}};
    const std::string source = input(format, {clip[0]});
    for (unsigned seed = 0; seed < (std::getenv("QUELL_THOROUGH") ? 400 : 20); seed++) {
        Random random(seed);
        const std::vector<std::string> &names = options[seed % options.size()];
        const std::string graph =
            names[0] + (names[0].ends_with("5") ? ":" : "=") +
            names[between(random, 1, static_cast<int>(names.size()) - 1)] + "=" +
            one_of(random, {"", "nan", "inf", "-inf", "-0", "1e-320", "1e999", "1/0", "0/0", "2^40", "1\\,5", "auto",
                            "%s%n", "-DX", "$(id)", "\xc3\xa9", "((((", "0x10", " 1 "});
        const Finished run = ffmpeg(quell::text("-v error", source, "-vf '", graph, "' -f rawvideo pipe:1"));
        if (run.exit_code == 0)
            EXPECT_EQ(run.output.size(), format.frame_bytes()) << graph;
        else
            EXPECT_TRUE((run.exit_code == 1 || run.exit_code > 140) && !run.log.empty() && run.output.empty())
                << graph << ": " << run.exit_code;
    }
}

} // namespace
