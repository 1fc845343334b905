// The bilateral filter against its formula, and method=fast against the exact result.
#include <cmath>

#include <gmock/gmock.h>

#include "support/bilateral.hpp"
#include "support/scenes.hpp"

using namespace support;
using testing::HasSubstr;

namespace {

class BilateralKernel : public testing::TestWithParam<quell_bilateral_kernel> {
protected:
    testing::AssertionResult is_right(const Input &input, quell_bilateral_params params, Check check = {}) {
        params.kernel = GetParam();
        return follows_bilateral(input, params, run_bilateral(library, input, params), check);
    }

    Library library;
};

TEST_P(BilateralKernel, FollowsTheFormulaOverSeededSizesDepthsAndBorders) {
    for (int round = 0; round < (library.is_gpu() ? 12 : 4); round++) {
        const unsigned seed = 100 * GetParam() + round;
        SCOPED_TRACE(testing::Message() << "seed " << seed);
        Random random(seed);
        const Format format(
            one_of(random, {"gray", "gray16be", "grayf32le", "yuv420p10le", "yuyv422", "rgb24", "gbrapf32le"}),
            between(random, 1, 300), between(random, 1, 100));
        Input input(format, noisy_scene(format, 1, seed));
        input.border = static_cast<quell_border>(QUELL_BORDER_CLAMP + round % 4);
        quell_bilateral_params params = bilateral_params(
            between(random, 4, 20) / 10.0, one_of(random, {0.02, 0.1, 3.0}), one_of(random, {0, 0, 2, 5}));
        params.joint = between(random, 0, 1);
        EXPECT_TRUE(is_right(input, params));
    }
}

TEST_P(BilateralKernel, TinyFrameWithAGuideOfAnotherDepth) {
    const Format format("gray", 9, 7, QUELL_MEMORY_IMAGES);
    Input input(format, noisy_scene(format, 1, 1));
    input.second_format = Format("grayf32le", 9, 7);
    input.second = noisy_scene(*input.second_format, 1, 2);
    EXPECT_TRUE(is_right(input, bilateral_params(1, 0.1, 1)));
}

TEST_P(BilateralKernel, HotSamplesBesideAFaintPictureAndFloatsOfAnyScale) {
    const Format deep("gray16le", 140, 40);
    Input faint(deep, noisy_scene(deep, 1, 3, 100, 400));
    for (const int x : {0, 17, 18, 110})
        faint.clip[0][0].at(x, x / 3) = 65535;
    EXPECT_TRUE(is_right(faint, bilateral_params(1, 20.0 / 65535), {.range = 300}));

    const Format floats("grayf32le", 140, 40);
    for (const double scale : {1e-20, -1e20}) {
        Input input(floats,
                    transformed(floats, noisy_scene(floats, 1, 4), [&](double sample) { return sample * scale; }));
        input.clip[0][0].at(5, 5) = NAN;
        input.clip[0][0].at(139, 0) = INFINITY;
        EXPECT_TRUE(is_right(input, bilateral_params(1, 0.1 * std::abs(scale)), {.range = std::abs(scale)}));
    }
}

INSTANTIATE_TEST_SUITE_P(Bilateral, BilateralKernel,
                         testing::Values(QUELL_BILATERAL_KERNEL_SLIDE, QUELL_BILATERAL_KERNEL_TILE,
                                         QUELL_BILATERAL_KERNEL_CPU, QUELL_BILATERAL_KERNEL_DIRECT));

class Bilateral : public testing::Test {
protected:
    /// The least of any plane.
    double db_from_exact(const Input &input, quell_bilateral_params params, double range) {
        const Picture exact = run_bilateral(library, input, params)[0];
        params.method = QUELL_BILATERAL_FAST;
        library.log.clear();
        const Picture fast = run_bilateral(library, input, params)[0];
        double error = 0;
        for (size_t plane = 0; plane < exact.size(); plane++)
            error = std::max(error, rms_difference(exact[plane], fast[plane]));
        EXPECT_GT(error, 0) << "The approximation did not run";
        return 20 * std::log10(range / error);
    }

    Library library;
};

TEST_F(Bilateral, TheDefaultsAtEveryWidthAndOnALargeCheckerboard) {
    const quell_bilateral_params params = defaults(quell_bilateral_defaults);
    for (int width = 1; width <= 400; width++) {
        const Format format("gray16le", width, 3);
        const Input input(format, noisy_scene(format, 1, width));
        ASSERT_TRUE(follows_bilateral(input, params, run_bilateral(library, input, params), {.budget = 1e5}));
    }
    const Format large("gray16le", 3840, 2160);
    Input board(large, {large.blank()});
    for (int y = 0; y < 2160; y++)
        for (int x = y % 2; x < 3840; x += 2)
            board.clip[0][0].at(x, y) = 65535;
    const quell_bilateral_params blurring = bilateral_params(3, 0.7);
    EXPECT_TRUE(follows_bilateral(board, blurring, run_bilateral(library, board, blurring)));
    EXPECT_THAT(library.log, HasSubstr(library.is_gpu() ? "19x19: kernel=slide" : "19x19: kernel=cpu"));
}

TEST_F(Bilateral, TheLargestRadiusOnAFrameSmallerThanItsWindow) {
    const Format format("gray16le", 17, 13);
    Input input(format, noisy_scene(format, 1, 5, 0, 4095));
    input.bits = 12;
    const quell_bilateral_params params = bilateral_params(100, 0.2, 200);
    EXPECT_TRUE(follows_bilateral(input, params, run_bilateral(library, input, params), {.range = 4095}));

    EXPECT_FALSE(create(quell_bilateral_create, library, input, bilateral_params(67, 0.1)));
    EXPECT_EQ(library.status, QUELL_ERROR_LIMIT);
    EXPECT_THAT(library.errors.back(), HasSubstr("method=fast"));
}

TEST_F(Bilateral, AFlatFrameStaysFlatUnderABlackGuideAndADeviationOfZeroPasses) {
    const Format format("gray", 40, 30);
    Input input(format, noisy_scene(format, 1, 6));
    EXPECT_TRUE(run_bilateral(library, input, bilateral_params(0, 0.1)) == input.clip);
    EXPECT_TRUE(run_bilateral(library, input, bilateral_params(1, 0)) == input.clip);
    input.clip = {format.blank(136)};
    input.second_format = format;
    input.second = {format.blank(0)};
    EXPECT_TRUE(run_bilateral(library, input, bilateral_params(1, 0.1)) == input.clip);
}

TEST_F(Bilateral, FastIsCloseOnTheGridForEveryBorder) {
    const Format format("gray16le", 151, 83);
    Input input(format, noisy_scene(format, 1, 7));
    for (const quell_border border :
         {QUELL_BORDER_CLAMP, QUELL_BORDER_MIRROR, QUELL_BORDER_REPEAT, QUELL_BORDER_ZERO}) {
        input.border = border;
        EXPECT_GT(db_from_exact(input, bilateral_params(8, 0.1), 65535), 42) << border;
        EXPECT_THAT(library.log, HasSubstr("is on the grid"));
    }
    input.border = QUELL_BORDER_DEFAULT;
    for (const double sigma_r : {0.02, 0.3, 10.0})
        EXPECT_GT(db_from_exact(input, bilateral_params(8, sigma_r), 65535), 42) << sigma_r;
    EXPECT_GT(db_from_exact(input, bilateral_params(60, 0.1, 24), 65535), 42);
}

TEST_F(Bilateral, FastFindsTheRangeOfFloatsAndOfAGuide) {
    const Format format("grayf32le", 90, 70);
    Input input(format, noisy_scene(format, 1, 8, -3000, 5000));
    input.second_format = Format("gray16le", 90, 70);
    input.second = noisy_scene(*input.second_format, 1, 8, 100, 400);
    EXPECT_GT(db_from_exact(input, bilateral_params(6, 30.0 / 65535), 8000), 42);
    EXPECT_THAT(library.log, HasSubstr("is on the grid"));
}

TEST_F(Bilateral, FastSamplesTheWindowWhereNoGridFits) {
    const Format format("gbrp", 120, 70);
    const Input input(format, noisy_scene(format, 1, 9));
    quell_bilateral_params params = bilateral_params(14, 0.1);
    params.joint = 1;
    EXPECT_GT(db_from_exact(input, params, 255), 42);
    EXPECT_THAT(library.log, HasSubstr("sampled"));

    const Format deep("gray16le", 120, 70);
    Input hot(deep, noisy_scene(deep, 1, 9, 100, 400));
    hot.clip[0][0].at(50, 50) = 65535;
    EXPECT_GT(db_from_exact(hot, bilateral_params(14, 20.0 / 65535), 300), 42);
    EXPECT_THAT(library.log, HasSubstr("is not on the grid"));
}

TEST_F(Bilateral, TinyFramesOnTheGrid) {
    quell_bilateral_params params = bilateral_params(100, 0.1);
    params.method = QUELL_BILATERAL_FAST;
    for (const int side : {1, 5}) {
        const Format format("grayf32le", side, side);
        const Input input(format, {format.blank(0.25)});
        EXPECT_LT(largest_difference(run_bilateral(library, input, params), input.clip), 1e-6);
    }
}

} // namespace
