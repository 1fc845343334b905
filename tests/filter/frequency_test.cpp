// The frequency-domain filters' options and kernel streams, through a real ffmpeg.
#include <gmock/gmock.h>

#include "base/text.hpp"
#include "support/ffmpeg.hpp"
#include "support/frequency.hpp"
#include "support/scenes.hpp"

using namespace support;
using reference::normalised;
using testing::HasSubstr;

namespace {

class Frequency : public FfmpegTest {
protected:
    /// `graph` takes the frames from [0] and the kernels from [1].
    std::string with_kernels(const Clip &kernels, const std::string &graph) {
        const std::string frames = input(format, source.clip);
        return frames + input(Format("gray", 33, 25), kernels) + "-filter_complex \"" + graph + "\"";
    }

    testing::AssertionResult used(const Clip &result, const std::vector<Plane> &kernels) {
        const auto formula = [&](int frame, int /*plane*/) {
            return exactly(
                reference::convolve(source.clip[frame][0], normalised(kernels[frame]), reference::Border::mirror));
        };
        return follows(source, result, formula, {});
    }

    Format format{"gray16le", 32, 24};
    Input source{format, noisy_scene(format, 3, 1)};
    Plane a = random_kernel(33, 25, 1), b = random_kernel(33, 25, 2), c = random_kernel(33, 25, 3);
};

TEST_F(Frequency, KernelsPairByOrderWhateverTheirNumberAndTimes) {
    Clip fifty(50, {c});
    fifty[0] = {a};
    fifty[1] = {b};
    EXPECT_TRUE(used(output(with_kernels(fifty, "[1]setpts=PTS+100[k];[0][k]quell_convolve"), format), {a, b, c}));
    EXPECT_TRUE(used(output(with_kernels(fifty, "quell_convolve=impulse=first"), format), {a, a, a}));
    EXPECT_TRUE(used(output(with_kernels({{a}, {b}}, "quell_convolve=async_depth=2"), format), {a, b, b}));
}

TEST_F(Frequency, AKernelsLabelFollowsItsResultAndAnUnchangedOneIsTransformedOnce) {
    const std::string label = "[1]metadata=add:key=ring:value=1:enable='eq(n,0)',metadata=add:key=ring:value=2[k];";
    output("-v verbose" +
               with_kernels({{a}, {a}}, label + "[0][k]quell_convolve=mode=correlate:async_depth=3,metadata=print"),
           format);
    EXPECT_THAT(logged_values(log.substr(log.find("frame:0")), "] ring"), testing::ElementsAre(1, 2, 2)) << log;
    EXPECT_EQ(count(log, "Transformed the kernel"), 1);
}

TEST_F(Frequency, AKernelStreamWithNoFramesOrOnlyZerosIsAnError) {
    const Finished empty =
        ffmpeg(with_kernels({{a}}, "[1]trim=start_frame=5[k];[0][k]quell_convolve") + " -f rawvideo pipe:1");
    EXPECT_NE(empty.exit_code, 0);
    EXPECT_EQ(count(empty.log, "The kernel stream has no frames"), 1) << empty.log;
    const Finished zeros = ffmpeg(with_kernels({{Plane(33, 25)}}, "quell_deconvolve") + " -f rawvideo pipe:1");
    EXPECT_NE(zeros.exit_code, 0);
    EXPECT_EQ(count(zeros.log, "The PSF is all zeros"), 1) << zeros.log;
    EXPECT_TRUE(empty.output.empty() && zeros.output.empty());
}

TEST_F(Frequency, EveryOptionReachesTheLibrary) {
    Library library;
    Input fed = source;
    set_kernel(fed, a, "gray");
    quell_convolve_params convolve = defaults(quell_convolve_defaults);
    convolve.mode = QUELL_MODE_CORRELATE;
    convolve.normalize = 1;
    convolve.background = 20.5;
    EXPECT_TRUE(output(with_kernels({{a}}, "quell_convolve=mode=correlate:normalize=1:background=20.5"), format) ==
                run_convolve(library, fed, convolve));
    convolve.domain = QUELL_DOMAIN_FREQUENCY;
    EXPECT_TRUE(output(with_kernels({{a}}, "quell_convolve=domain=frequency:background=20.5"), format) ==
                run_convolve(library, fed, convolve));

    quell_deconvolve_params deconvolve = defaults(quell_deconvolve_defaults);
    deconvolve.noise = 0.5;
    deconvolve.background = 1;
    EXPECT_TRUE(output(with_kernels({{a}}, "quell_deconvolve=noise=0.5:background=1"), format) ==
                run_deconvolve(library, fed, deconvolve));
    deconvolve.method = QUELL_DECONVOLVE_RL;
    deconvolve.centre = QUELL_CENTRE_MIDDLE;
    deconvolve.accelerate = 1;
    EXPECT_TRUE(output(with_kernels({{a}}, "quell_deconvolve=method=rl:background=1:centre=middle:accelerate=1"),
                       format) == run_deconvolve(library, fed, deconvolve));

    const quell_bandpass_params band = {sizeof band, 1, 30, 20, 3, QUELL_STRIPES_VERTICAL, 0};
    EXPECT_TRUE(follows_filter(
        source, filtered(format, source.clip, "quell_bandpass=1:30:stripes=vertical:stripe_length=20:stripe_width=3"),
        bandpass(band), endless));
}

TEST_F(Frequency, CommandsChangeStrengthsFromTheirFrameOn) {
    for (const auto &[filter, option] : {std::pair<std::string, std::string>("quell_deconvolve=2.5", "noise"),
                                         {"quell_deconvolve=2.5:method=rl", "iterations"},
                                         {"quell_bilateral=1", "sigmaR"}}) {
        const std::string command = "sendcmd='0.06 " + filter.substr(0, filter.find('=')) + " " + option + " 2',";
        const Clip result = filtered(format, source.clip, command + filter + ":async_depth=3");
        EXPECT_TRUE(result[1] == filtered(format, source.clip, filter)[1]) << filter;
        EXPECT_TRUE(result[2] == filtered(format, source.clip, quell::text(filter, ":", option, "=2"))[2]) << filter;
        EXPECT_FALSE(result[2] == source.clip[2]);
    }
}

TEST_F(Frequency, AChangeOfSizeAndFormatMidwayKeepsTheLastKernel) {
    Bytes stream;
    for (const Format &own :
         {Format("gray16be", 32, 24), Format("gray16be", 32, 24), Format("gray", 8, 8), Format("gray", 8, 8)}) {
        const Bytes png = ffmpeg(input(own, noisy_scene(own, 1, 1)) + "-c:v png -f rawvideo pipe:1").output;
        stream.insert(stream.end(), png.begin(), png.end());
    }
    write_file("sizes.png", stream);
    const Finished run =
        ffmpeg("-reinit_filter 0 -f png_pipe -i " + path("sizes.png") + input(Format("gray", 33, 25), {{a}}) +
               "-filter_complex quell_convolve=async_depth=3,showinfo,scale=20:10 -f null -");
    EXPECT_EQ(count(run.log, " s:32x24 "), 2) << run.log;
    EXPECT_EQ(count(run.log, " s:8x8 "), 2);
    EXPECT_THAT(run.log, HasSubstr("Filtering 8x8 gray "));
}

} // namespace
