// The options of quell_nlmeans through a real ffmpeg.
#include <gmock/gmock.h>

#include "support/ffmpeg.hpp"
#include "support/nlmeans.hpp"
#include "support/scenes.hpp"

using namespace support;
using testing::AllOf;
using testing::Each;
using testing::HasSubstr;
using testing::Not;

namespace {

class NlmeansFilter : public FfmpegTest {
protected:
    const Format format{"yuv420p", 44, 26};
    const Clip clip = noisy_scene(format, 3, 1);
};

TEST_F(NlmeansFilter, IsWithinOneOfFfmpegsNlmeansAtEverySample) {
    const Format city("yuv420p", 360, 202);
    const Clip noisy = with_noise(city, output("-i samples/city.mkv -frames:v 1", city), 10, 1);
    for (const std::string options : {"1", "10", "30", "8:3:5:9:5", "4:1:0:7", "12:15:0:5", "25:31:0:4", "6:5:0:35:1"})
        EXPECT_LE(largest_difference(filtered(city, noisy, "quell_nlmeans=" + options),
                                     filtered(city, noisy, "nlmeans=" + options)),
                  1)
            << options;
    const Format rgb("gbrp", 61, 47);
    const Clip colour = noisy_scene(rgb, 1, 2);
    EXPECT_LE(largest_difference(filtered(rgb, colour, "quell_nlmeans=8:3:5:9:5"),
                                 filtered(rgb, colour, "nlmeans=8:3:5:9:5")),
              1);
}

TEST_F(NlmeansFilter, EveryOptionReachesTheLibrary) {
    Input source(format, clip);
    source.border = QUELL_BORDER_MIRROR;
    quell_nlmeans_params params = nlmeans_params(1, 5, 5);
    params.pc = params.rc = 3;
    params.h = 12.5;
    params.sigma = 6;
    params.cutoff = 0.1;
    params.prev = 2;
    params.next = params.joint = 1;
    params.weighting = QUELL_WEIGHTING_GAUSS;
    const std::string graph =
        "quell_nlmeans=p=5:pc=3:r=5:rc=3:h=25/2:sigma=6:cutoff=0.1:prev=2:next=1:joint=1:weighting=gauss:border=mirror";
    EXPECT_TRUE(follows_nlmeans(source, params, filtered(format, clip, graph)));

    const Format deep("gray16le", 30, 20);
    source = Input(deep, noisy_scene(deep, 1, 2, 0, 4095));
    source.bits = 12;
    EXPECT_TRUE(
        follows_nlmeans(source, nlmeans_params(5, 3, 5), filtered(deep, source.clip, "quell_nlmeans=5:3:0:5:bits=12")));
}

TEST_F(NlmeansFilter, AnEvenWidthIsRaisedWithAWarning) {
    EXPECT_TRUE(
        follows_nlmeans({format, clip}, nlmeans_params(5, 3, 5), filtered(format, clip, "quell_nlmeans=5:2:0:4")));
    EXPECT_THAT(log, AllOf(HasSubstr("p must be odd: raising 2 to 3"), HasSubstr("r must be odd: raising 4 to 5")));
}

TEST_F(NlmeansFilter, OnlyAnUnsetStrengthGetsAHint) {
    const Clip result = filtered(format, clip, "quell_nlmeans=p=3:r=5");
    EXPECT_THAT(log, HasSubstr("the quell filter"));
    EXPECT_TRUE(filtered(format, clip, "quell_nlmeans=s=1:p=3:r=5") == result);
    EXPECT_THAT(log, Not(HasSubstr("the quell filter")));
}

TEST_F(NlmeansFilter, CommandsChangeStrengthsAndABadOneChangesNothing) {
    const std::string filter = "quell_nlmeans=2:3:0:5";
    const Clip result =
        filtered(format, clip,
                 "sendcmd='0.03 quell_nlmeans s 7, quell_nlmeans sigma nonsense, quell_nlmeans sc -0.5; "
                 "0.07 quell_nlmeans h 9, quell_nlmeans sigma 4'," +
                     filter);
    ASSERT_EQ(result.size(), 3);
    EXPECT_THAT(log, AllOf(HasSubstr("sigma is 'nonsense'"), HasSubstr("sc is -0.5")));
    EXPECT_TRUE(result[0] == filtered(format, clip, filter)[0]);
    EXPECT_TRUE(result[1] == filtered(format, clip, filter + ":s=7")[1]);
    EXPECT_TRUE(result[2] == filtered(format, clip, filter + ":h=9:sigma=4")[2]);
}

TEST_F(NlmeansFilter, AutoIsLoggedAndSetOnEachFrameAndAGivenValueWins) {
    const Format grey("gray", 160, 120);
    const Clip noisy = with_noise(grey, Clip(2, grey.blank(100)), 9, 3);
    filtered(grey, noisy, "quell_nlmeans=p=3:r=5:h=auto:sigma=auto,metadata=print");
    EXPECT_EQ(count(log, "Noise of plane 0: sigma = "), 1);
    EXPECT_THAT(logged_values(log, "lavfi.quell.sigma.0"),
                AllOf(testing::SizeIs(2), Each(testing::DoubleNear(9, 0.3))));

    quell_nlmeans_params params = nlmeans_params(1, 3, 5);
    params.sigma = 3;
    const Clip result = filtered(grey, noisy, "quell_nlmeans=p=3:r=5:h=auto:sigma=3,metadata=print");
    params.h = logged_values(log, "lavfi.quell.sigma.0").at(0);
    EXPECT_TRUE(follows_nlmeans({grey, noisy}, params, result));
}

TEST_F(NlmeansFilter, AGuidePairsByOrderAndKeepsItsOwnFormat) {
    Input source(format, clip);
    source.second_format.emplace("yuv420p16le", 44, 26);
    source.second = noisy_scene(*source.second_format, 50, 4);
    quell_nlmeans_params params = nlmeans_params(5, 3, 5);
    params.next = 1;
    const std::string inputs = input(format, clip) + input(*source.second_format, source.second);
    const std::string guide = " -filter_complex '[1]setpts=PTS*3+100,setparams=range=pc:colorspace=bt2020nc[g];";
    const std::string filter = "quell_nlmeans=5:3:0:5:guide=1:next=1";
    const Clip result = output(inputs + guide + "[0][g]" + filter + "'", format);
    EXPECT_TRUE(follows_nlmeans(source, params, result));
    EXPECT_TRUE(
        output(opencl_device() + inputs + guide + "[0]hwupload[m];[m][g]" + filter + ",hwdownload,format=yuv420p'",
               format) == result);
}

TEST_F(NlmeansFilter, AGuideOfTheWrongSizeOrOneThatEndsEarlyIsAnError) {
    const std::string graph = "-filter_complex quell_nlmeans=5:3:0:5:guide=1 -f rawvideo pipe:1";
    const Format other("yuv420p", 40, 26);
    const Finished wrong = ffmpeg(input(format, clip) + input(other, noisy_scene(other, 3, 1)) + graph);
    EXPECT_THAT(wrong.log, HasSubstr("Plane 0 is 44x26, but the guide's is 40x26"));
    EXPECT_NE(wrong.exit_code, 0);

    const Finished early = ffmpeg(input(format, clip) + input(format, {clip[0], clip[1]}) + graph);
    EXPECT_EQ(count(early.log, "The guide ended before the main input"), 1) << early.log;
    EXPECT_LE(early.output.size(), 2 * format.frame_bytes());
    EXPECT_NE(early.exit_code, 0);
}

} // namespace
