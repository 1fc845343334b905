// build/quell, and the libavfilter that tools/setup builds.
#include <set>

#include <gmock/gmock.h>

#include "support/ffmpeg.hpp"
#include "support/scenes.hpp"

using namespace support;
using testing::HasSubstr;

namespace {

class Launcher : public FfmpegTest {
protected:
    void SetUp() override {
        if (std::getenv("QUELL_FFMPEG"))
            GTEST_SKIP() << "QUELL_FFMPEG names another ffmpeg than the launcher";
    }

    /// The names in one of ffmpeg's lists.
    [[nodiscard]] std::set<std::string> listed(const std::string &command) const {
        std::istringstream lines(shell(command + " | awk '{ print $2 }'").printed());
        return {std::istream_iterator<std::string>(lines), {}};
    }
};

TEST_F(Launcher, AddsTheFiltersAndLosesNothing) {
    std::set<std::string> filters = listed("build/quell ffmpeg -v error -filters");
    EXPECT_GE(std::erase_if(filters, [](const std::string &name) { return name.starts_with("quell"); }), 1);
    EXPECT_EQ(filters, listed("ffmpeg -v error -filters"));
    EXPECT_EQ(listed("build/quell ffmpeg -v error -codecs"), listed("ffmpeg -v error -codecs"));
}

TEST_F(Launcher, ListsDevicesOrSaysWhatToInstall) {
    EXPECT_THAT(shell("build/quell devices").printed(), AllOf(testing::StartsWith("0: "), HasSubstr("[default]")));
    std::filesystem::create_directory(path("empty"));
    const Finished none = shell("OCL_ICD_VENDORS=" + path("empty") + " build/quell devices");
    EXPECT_EQ(none.exit_code, 1);
    EXPECT_THAT(none.log, AllOf(HasSubstr("No OpenCL device"), HasSubstr(".icd")));
}

TEST_F(Launcher, RefusesAnotherVersionOfFfmpeg) {
    const std::string script = "#!/bin/sh\necho ffmpeg version 99.1 Copyright\n";
    write_file("ffmpeg", {script.begin(), script.end()});
    std::filesystem::permissions(path("ffmpeg"), std::filesystem::perms::owner_all);
    const Finished result = shell("PATH=" + path("") + ":$PATH build/quell ffmpeg -filters");
    EXPECT_EQ(result.exit_code, 1);
    EXPECT_THAT(result.log, AllOf(HasSubstr("is now version 99.1"), HasSubstr("tools/setup")));
}

TEST_F(Launcher, GivesTheBytesOfTheSampleProgramOnTheCApi) {
    const Format format("gray16le", 64, 48);
    const Clip expected = filtered(format, noisy_scene(format, 4, 1), "quell");
    const Finished sample = shell("build/core/samples/denoise 64 48 <" + path("input0"));
    EXPECT_EQ(sample.exit_code, 0) << sample.log;
    EXPECT_TRUE(format.unpack(sample.output) == expected);
}

TEST_F(Launcher, WorksThroughALinkAndPassesArgumentsAsTyped) {
    std::filesystem::create_symlink(std::filesystem::absolute("build/quell"), path("a link"));
    const Finished result = shell("cd / && '" + path("a link") +
                                  "' ffmpeg -f lavfi -i color=s=8x8:d=0.04 -vf "
                                  "quell_nlmeans=5:3:0:5 '" +
                                  path("it $(is) * fine.nut") + "'");
    EXPECT_EQ(result.exit_code, 0) << result.log;
    EXPECT_TRUE(std::filesystem::exists(path("it $(is) * fine.nut")));
}

} // namespace
