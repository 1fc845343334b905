// The kernels for every depth against the reference.
#include <gmock/gmock.h>

#include "support/nlmeans.hpp"
#include "support/scenes.hpp"

using namespace support;

namespace {

const char *name_of(quell_nlmeans_kernel kernel) {
    return std::array{"auto", "gpu", "cpu", "integral"}.at(kernel);
}

class Kernel : public testing::TestWithParam<quell_nlmeans_kernel> {
protected:
    Clip filter(const Input &input, quell_nlmeans_params params) {
        params.kernel = GetParam();
        library.log.clear();
        Clip result = run_nlmeans(library, input, params);
        EXPECT_THAT(library.log, testing::HasSubstr(std::string("kernel=") + name_of(GetParam())));
        return result;
    }

    void expect_reference(const Input &input, const quell_nlmeans_params &params, Check check = {}) {
        EXPECT_TRUE(follows_nlmeans(input, params, filter(input, params), check));
    }

    Library library;
};

Input scene(const char *name, int width, int height, int frames = 1, unsigned seed = 1) {
    const Format format(name, width, height);
    return {format, noisy_scene(format, frames, seed)};
}

TEST_P(Kernel, SeededSizesDepthsRadiiAndBorders) {
    for (unsigned seed = 0; seed < 10; seed++) {
        SCOPED_TRACE(testing::Message() << "seed " << seed);
        Random random(100 * GetParam() + seed);
        const char *name = one_of(random, {"gray", "gray12le", "gray16be", "grayf32le", "yuv420p", "p010le"});
        Input input = scene(name, between(random, 1, 290), between(random, 1, 150), 1, seed);
        input.border = static_cast<quell_border>(QUELL_BORDER_CLAMP + seed % 5);
        const int patch = 2 * between(random, 0, 6) + 1;
        quell_nlmeans_params params =
            nlmeans_params(patch * between(random, 8, 30) / 10.0, patch, 2 * between(random, 0, 10) + 1);
        params.sc = one_of<double>(random, {QUELL_UNSET, 2.0 * patch});
        params.cutoff = one_of(random, {1.0 / 255, 0.0, 0.2});
        params.sigma = one_of(random, {0.0, 0.03}) * input.format.full_scale();
        expect_reference(input, params);
    }
}

TEST_P(Kernel, SeededNeighboursGuidesJointPlanesAndGaussianPatches) {
    for (unsigned seed = 0; seed < 8; seed++) {
        SCOPED_TRACE(testing::Message() << "seed " << seed);
        Random random(200 * GetParam() + seed);
        const char *name = one_of(random, {"yuv420p", "rgb48le", "gbrapf32le", "nv12"});
        Input input = scene(name, between(random, 1, 150), between(random, 1, 40), between(random, 1, 5), seed);
        input.border = static_cast<quell_border>(between(random, QUELL_BORDER_CLAMP, QUELL_BORDER_SKIP));
        quell_nlmeans_params params = nlmeans_params(1, 2 * between(random, 0, 3) + 1, 2 * between(random, 0, 4) + 1);
        params.h = 0.05 * input.format.full_scale();
        params.sigma = one_of(random, {0.0, 0.04}) * input.format.full_scale();
        params.prev = between(random, 0, 2);
        params.next = between(random, 0, 2);
        params.joint = (seed & 1) != 0;
        params.weighting = seed & 2 ? QUELL_WEIGHTING_GAUSS : QUELL_WEIGHTING_BOX;
        if (seed & 4) {
            const char *guide = input.format.raw.colour == QUELL_COLOUR_RGB ? "gray" : "yuv420p10be";
            input.second_format.emplace(guide, input.format.raw.width, input.format.raw.height);
            input.second = noisy_scene(*input.second_format, static_cast<int>(input.clip.size()), seed + 50);
        }
        expect_reference(input, params);
    }
}

TEST_P(Kernel, TheLargestPromisedTile) {
    expect_reference(scene("grayf32le", 140, 70), nlmeans_params(16, 11, 31));
}

TEST_P(Kernel, ColourPlanesHaveTheirOwnPatchAndWindow) {
    quell_nlmeans_params params = nlmeans_params(8, 5, 7);
    params.pc = 3;
    params.rc = 5;
    expect_reference(scene("yuv420p", 70, 41), params);
}

TEST_P(Kernel, FullRangeNoiseAndACheckerboardOverflowNothing) {
    const Format format("gray16le", 150, 90);
    Random random(1);
    Input input(format, transformed(format, {format.blank(), format.blank()},
                                    [&](double) { return between(random, 0, 65535); }));
    for (int y = 0; y < 90; y++)
        for (int x = 0; x < 150; x++)
            input.clip[1][0].at(x, y) = (x + y) % 2 * 65535;
    for (const double s : {10, 60, 300})
        expect_reference(input, nlmeans_params(s));
}

TEST_P(Kernel, HotSamplesLeaveTheirFaintNeighboursExact) {
    const Format format("gray16le", 60, 45);
    Input input(format, noisy_scene(format, 2, 3, 100, 400));
    for (const int at : {0, 13, 14, 31, 44})
        input.clip[1][0].at(at, at * 7 % 45) = 65535;
    quell_nlmeans_params params = nlmeans_params();
    params.h = 15;
    expect_reference(input, params, {.range = 300, .budget = 1e8});
}

TEST_P(Kernel, FloatOfAnyScaleAndSign) {
    const Format format("grayf32le", 40, 30);
    for (const auto &[low, high] : {std::pair{-1e-20, 1e-20}, {-3e30, -1e30}, {1000, 1001}}) {
        quell_nlmeans_params params = nlmeans_params();
        params.h = 0.05 * (high - low);
        expect_reference({format, noisy_scene(format, 1, 4, low, high)}, params, {.range = high - low});
    }
}

TEST_P(Kernel, NonFiniteSamplesAreReadAsTheirNeighboursAndKept) {
    Input input = scene("grayf32le", 40, 30);
    Plane &plane = input.clip[0][0];
    plane.at(0, 0) = NAN;
    plane.at(20, 10) = INFINITY;
    plane.at(39, 11) = -INFINITY;
    for (int index = 0; index < 9; index++)
        plane.at(8 + index % 3, 20 + index / 3) = NAN;
    expect_reference(input, nlmeans_params());
}

TEST_P(Kernel, ExtremeStrengths) {
    for (const double s : {1e-30, 1e-3, 1e4, 1e30}) {
        expect_reference(scene("gray16le", 33, 20), nlmeans_params(s));
        expect_reference(scene("grayf32le", 33, 20), nlmeans_params(s));
    }
    quell_nlmeans_params params = nlmeans_params();
    params.h = 1e-20;
    params.sigma = 3000;
    expect_reference(scene("gray16le", 33, 20), params);
    params = nlmeans_params();
    params.cutoff = 1;
    expect_reference(scene("gray16le", 33, 20), params);
}

TEST_P(Kernel, GivesTheSameBytesOnEveryRun) {
    const Input input = scene("grayf32le", 300, 150);
    EXPECT_TRUE(filter(input, nlmeans_params()) == filter(input, nlmeans_params()));
}

// Small enough for a simulator, and with every barrier in use.
TEST_P(Kernel, Tiny) {
    expect_reference(scene("gray", 19, 9), nlmeans_params(8, 3, 5));
    Input input = scene("rgb48le", 9, 5, 2);
    input.second_format.emplace("grayf32le", 9, 5);
    input.second = noisy_scene(*input.second_format, 2, 7);
    input.border = QUELL_BORDER_MIRROR;
    quell_nlmeans_params params = nlmeans_params(8, 3, 3);
    params.joint = params.prev = 1;
    params.sigma = 1000;
    for (const quell_weighting weighting : {QUELL_WEIGHTING_BOX, QUELL_WEIGHTING_GAUSS}) {
        params.weighting = weighting;
        expect_reference(input, params);
    }
}

INSTANTIATE_TEST_SUITE_P(Nlmeans, Kernel,
                         testing::Values(QUELL_NLMEANS_KERNEL_GPU, QUELL_NLMEANS_KERNEL_CPU,
                                         QUELL_NLMEANS_KERNEL_INTEGRAL),
                         [](const auto &test) { return name_of(test.param); });

TEST(Nlmeans, PatchesAndWindowsTooLargeForATile) {
    Library library;
    const auto expect_reference = [&](const Input &input, const quell_nlmeans_params &params) {
        library.log.clear();
        EXPECT_TRUE(follows_nlmeans(input, params, run_nlmeans(library, input, params)));
        EXPECT_THAT(library.log, testing::HasSubstr("kernel=integral"));
    };
    expect_reference(scene("gray", 1100, 140), nlmeans_params(300, 201, 3));
    expect_reference(scene("gray16le", 1100, 140), nlmeans_params(300, 201, 3));
    expect_reference(scene("gray", 40, 30), nlmeans_params(5, 3, 201));
    Input wrapped = scene("grayf32le", 20, 10);
    wrapped.border = QUELL_BORDER_REPEAT;
    expect_reference(wrapped, nlmeans_params(5, 3, 101));
    quell_nlmeans_params gauss = nlmeans_params(80, 51, 5);
    gauss.weighting = QUELL_WEIGHTING_GAUSS;
    expect_reference(scene("gray12le", 90, 70), gauss);
}

TEST(Nlmeans, TheWidestWindowIsTheWholeFrame) {
    Library library;
    const Input input = scene("gray", 40, 30);
    EXPECT_TRUE(
        follows_nlmeans(input, nlmeans_params(5, 3, 79), run_nlmeans(library, input, nlmeans_params(5, 3, 16385))));
}

} // namespace
