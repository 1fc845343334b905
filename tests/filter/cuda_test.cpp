// CUDA frames: on NVIDIA's driver where that is the default device, and on the stand-in in tests/cuda with PoCL.
#include <gmock/gmock.h>

#include "base/text.hpp"
#include "support/ffmpeg.hpp"
#include "support/scenes.hpp"
#include "support/subjects.hpp"

using namespace support;
using quell::text;
using testing::HasSubstr;

namespace {

class CudaFrames : public FfmpegTest {
protected:
    void SetUp() override {
        static const bool has_cuda = ffmpeg("-hwaccels").printed().find("cuda") != std::string::npos;
        if (!has_cuda || (library.is_gpu() ? !is_nvidia() : !std::filesystem::exists(stand_in)))
            GTEST_SKIP() << "This ffmpeg or this device has no CUDA";
        if (!library.is_gpu())
            environment = text("export LD_PRELOAD=", stand_in.string(), ";"); // QUELL_FFMPEG may add to it.
    }

    [[nodiscard]] bool is_nvidia() const {
        return std::string(quell_device_name(library.device())).starts_with("NVIDIA");
    }

    /// The arguments for a graph whose first input is uploaded, and whose result is downloaded.
    std::string on_cuda(const Format &format, const Clip &clip, const std::string &graph, const Format &result,
                        const std::string &second_input = "") {
        return text(cuda_device, input(format, clip), second_input, "-filter_complex \"[0]hwupload[in];", graph,
                    ",hwdownload,format=", result.name, "\"");
    }

    Clip through_cuda(const Format &format, const Clip &clip, const std::string &filter) {
        return output(on_cuda(format, clip, "[in]" + filter, format), format);
    }

    void expect_refusal(const std::string &arguments, const std::vector<std::string> &messages) const {
        const Finished run = ffmpeg(arguments + " -f null -");
        EXPECT_TRUE(run.exit_code != 0 && run.exit_code != 128) << run.exit_code;
        for (const std::string &message : messages)
            EXPECT_THAT(run.log, AllOf(HasSubstr(message), HasSubstr("put hwdownload and format before the filter")));
    }

    const std::filesystem::path stand_in =
        std::filesystem::read_symlink("/proc/self/exe").parent_path() / "cuda/libcuda.so.1";
    std::string cuda_device = " -init_hw_device cuda=cu:0 -filter_hw_device cu ";
    Library library;
    const Format yuv{"yuv420p", 32, 24};
    const Clip clip = noisy_scene(yuv, 4, 1);
    const std::string bilateral = "quell_bilateral=1:0.1";
};

class CudaSubject : public CudaFrames, public testing::WithParamInterface<Subject> {};

TEST_P(CudaSubject, GivesTheLibrarysBytesInFlightAndDisabled) {
    const Subject &subject = GetParam();
    const Format format("p010le", 32, 24);
    Input source = subject.input(format, 5);
    source.flags = {{1, QUELL_PUSH_BYPASS}};
    const std::string graph =
        text("[in]", subject.takes_kernel ? "[1]" : "", subject.options, ":enable='not(eq(n,1))':async_depth=3");
    const std::string kernel = subject.takes_kernel ? input(*source.second_format, source.second) : "";
    EXPECT_TRUE(output(on_cuda(format, source.clip, graph, format, kernel), format) == subject.run(library, source));
    EXPECT_THAT(log, HasSubstr("(CUDA frames)"));
}

INSTANTIATE_TEST_SUITE_P(Filter, CudaSubject, testing::ValuesIn(subjects()), testing::PrintToStringParamName());

TEST_F(CudaFrames, ADecodersFormatsGiveTheBytesOfSoftwareFrames) {
    for (const char *name : {"nv12", "p010le", "yuv420p"}) {
        const Format format(name, 34, 22);
        const Clip frames = noisy_scene(format, 3, 2);
        EXPECT_TRUE(through_cuda(format, frames, bilateral) == filtered(format, frames, bilateral)) << name;
    }
}

TEST_F(CudaFrames, AnOddWidthGivesTheBytesOfSoftwareFrames) {
    for (const char *name : {"yuv444p", "bgr0"}) {
        const Format format(name, 33, 22);
        const Clip frames = noisy_scene(format, 2, 2);
        EXPECT_TRUE(through_cuda(format, frames, bilateral) == filtered(format, frames, bilateral)) << name;
    }
}

TEST_F(CudaFrames, AGuideMayBeOnTheGpuToo) {
    const std::string guide = input(yuv, noisy_scene(yuv, 4, 2));
    const std::string filter = bilateral + ":guide=1:async_depth=2";
    EXPECT_TRUE(output(on_cuda(yuv, clip, "[1]hwupload[guide];[in][guide]" + filter, yuv, guide), yuv) ==
                output(input(yuv, clip) + guide + "-filter_complex " + filter, yuv));
}

TEST_F(CudaFrames, AnOddHeightInSubsampledFramesIsRefused) {
    const Format odd("yuv420p", 32, 23);
    expect_refusal(on_cuda(odd, {odd.blank()}, "[in]" + bilateral, odd), {"even height, and these have 23"});
}

class Nvdec : public CudaFrames {
protected:
    void SetUp() override {
        if (!is_nvidia())
            GTEST_SKIP() << "The stand-in for CUDA has no decoder";
        CudaFrames::SetUp();
    }

    static std::string decoded(const char *file) {
        return text("-hwaccel cuda -hwaccel_output_format cuda -i tests/data/", file, " -vf ");
    }
};

TEST_F(Nvdec, FramesGiveTheBytesOfDownloadedOnes) {
    for (const auto &[file, name] : {std::pair{"tripod-x264.mkv", "nv12"}, {"city-x265-10bit.mkv", "p010le"}}) {
        const Format format(name, 360, 202);
        const std::string download = text("hwdownload,format=", name);
        const Clip expected = output(text(decoded(file), download, ",quell"), format);
        EXPECT_EQ(expected.size(), 16);
        for (const char *filter : {"quell,", "quell=async_depth=32,"})
            EXPECT_TRUE(output(text(decoded(file), filter, download), format) == expected) << file << ", " << filter;
    }
}

TEST_F(Nvdec, NoFramePassesThroughTheHost) {
    const std::string calls = count_opencl_calls(decoded("tripod-x264.mkv") + bilateral);
    EXPECT_THAT(logged_values(calls, "clEnqueueNDRangeKernel"), testing::ElementsAre(testing::Ge(16))) << calls;
    for (const char *call : {"clEnqueueRead", "clEnqueueWrite", "clEnqueueMap"})
        EXPECT_THAT(calls, Not(HasSubstr(call)));
}

class CudaStandIn : public CudaFrames {
protected:
    void SetUp() override {
        if (library.is_gpu())
            GTEST_SKIP() << "The stand-in for CUDA needs PoCL";
        CudaFrames::SetUp();
    }
};

TEST_F(CudaStandIn, AChainMovesEachFrameToAndFromTheHostOnceAndLeaksNothing) {
    through_cuda(yuv, clip, bilateral + "," + bilateral);
    const double planes = 3.0 * static_cast<double>(clip.size());
    EXPECT_EQ(logged_values(log, "cuda_from_host"), std::vector{planes}) << log;
    EXPECT_EQ(logged_values(log, "cuda_to_host"), std::vector{planes});
    EXPECT_EQ(logged_values(log, "cuda_on_device"), std::vector{4 * planes});
    EXPECT_EQ(logged_values(log, "cuda_leaks"), std::vector{0.0});
}

TEST_F(CudaStandIn, TheFilterFollowsItsFramesToTheirGpuAndAnotherIsAnErrorThatNamesBoth) {
    const Clip expected = filtered(yuv, clip, bilateral);
    environment += " POCL_DEVICES='pthread pthread'";
    cuda_device = " -init_hw_device cuda=cu:1 -filter_hw_device cu ";
    EXPECT_TRUE(through_cuda(yuv, clip, bilateral + ":device=1") == expected);
    expect_refusal(on_cuda(yuv, clip, "[in]" + bilateral + ":device=0", yuv), {"bring, 1 (", "It selects 0 ("});
    cuda_device = " -init_hw_device cuda=cu:5 -filter_hw_device cu ";
    expect_refusal(on_cuda(yuv, clip, "[in]" + bilateral, yuv), {"is not among OpenCL's devices, which are 0 ("});
}

TEST_F(CudaStandIn, ADriverThatCannotShareMemoryIsAnErrorThatNamesTheWayRound) {
    environment += " QUELL_CUDA_WITHOUT_SHARING=1";
    expect_refusal(on_cuda(yuv, clip, "[in]" + bilateral, yuv), {"it lacks cl_khr_external_memory_opaque_fd"});
}

} // namespace
