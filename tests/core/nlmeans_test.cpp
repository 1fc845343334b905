// Non-local means on the device's own choice of kernel: large frames, odd sizes, edges and options.
#include <clocale>

#include <gmock/gmock.h>

#include "reference/nlmeans.hpp"
#include "support/nlmeans.hpp"
#include "support/scenes.hpp"
#include "support/text.hpp"

using namespace support;

namespace {

class NlmeansCase : public testing::Test {
protected:
    Library library;
};

TEST_F(NlmeansCase, LargeFrameOfFullRangeNoise) {
    const Format format("gray16le", 3840, 2160);
    Random random(1);
    const Input input(format, transformed(format, {format.blank()}, [&](double) { return between(random, 0, 65535); }));
    for (const quell_nlmeans_kernel kernel : {QUELL_NLMEANS_KERNEL_AUTO, QUELL_NLMEANS_KERNEL_INTEGRAL}) {
        quell_nlmeans_params params = nlmeans_params(60, 7, kernel == QUELL_NLMEANS_KERNEL_AUTO ? 15 : 5);
        params.kernel = kernel;
        EXPECT_TRUE(follows_nlmeans(input, params, run_nlmeans(library, input, params)));
    }
}

TEST_F(NlmeansCase, LargeFloatFrameHasNoErrorThatGrowsTowardsTheFarCorner) {
    constexpr int tile = 64;
    constexpr int side = 4096;
    const Format format("grayf32le", side, side);
    const Plane pattern = noisy_scene(Format("grayf32le", tile, tile), 1, 2)[0][0];
    Input input(format, {format.blank()});
    for (int y = 0; y < side; y++)
        for (int x = 0; x < side; x++)
            input.clip[0][0].at(x, y) = pattern.at(x % tile, y % tile);
    for (const quell_nlmeans_kernel kernel : {QUELL_NLMEANS_KERNEL_AUTO, QUELL_NLMEANS_KERNEL_INTEGRAL}) {
        quell_nlmeans_params params = nlmeans_params(10, 7, 5);
        params.kernel = kernel;
        params.cutoff = 0;
        const Plane result = run_nlmeans(library, input, params)[0][0];
        double largest = 0;
        for (int y = tile; y < side - tile; y++)
            for (int x = tile; x < side - tile; x++)
                largest = std::max(largest, std::abs(result.at(x, y) - result.at(tile + x % tile, tile + y % tile)));
        EXPECT_LT(largest, 5e-7); // The order of a sum depends on the place in the kernel's tile: a few last bits.
        EXPECT_GT(rms_difference(result, input.clip[0][0]), 0.01);
    }
}

TEST_F(NlmeansCase, EveryWidthUpTo400) {
    for (int width = 1; width <= 400; width++) {
        const Format format("gray", width, 3);
        const Input input(format, noisy_scene(format, 1, width));
        const quell_nlmeans_params params = nlmeans_params(8, 5, 7);
        ASSERT_TRUE(follows_nlmeans(input, params, run_nlmeans(library, input, params)));
    }
}

TEST_F(NlmeansCase, OddSizesWithSubsampling) {
    for (const auto &[width, height] : {std::pair{1440, 810}, {17, 13}, {1, 1}, {1, 300}, {2, 1}}) {
        const Format format("yuv420p", width, height);
        const Input input(format, noisy_scene(format, 1, 5));
        EXPECT_TRUE(follows_nlmeans(input, nlmeans_params(), run_nlmeans(library, input, nlmeans_params())));
    }
}

TEST_F(NlmeansCase, ABrightLastColumnLeavesTheFirstAlone) {
    const Format format("gray", 64, 32);
    Input input(format, {format.blank(40)});
    for (int y = 0; y < 32; y++)
        input.clip[0][0].at(63, y) = 255;
    const Plane result = run_nlmeans(library, input, nlmeans_params(100))[0][0];
    for (int y = 0; y < 32; y++)
        EXPECT_EQ(result.at(0, y), 40);
    EXPECT_LT(result.at(63, 0), 255);
}

TEST_F(NlmeansCase, AWindowWiderThanTheFrameLeavesNoBandAtTheEdges) {
    const Format format("gray", 24, 20);
    const Input input(format, with_noise(format, {format.blank(136)}, 5, 6));
    for (const int window : {31, 99})
        EXPECT_LE(largest_difference(run_nlmeans(library, input, nlmeans_params(30, 7, window)), {format.blank(136)}),
                  1);
}

TEST_F(NlmeansCase, NeutralGreyGetsNoColourCast) {
    const Format format("yuv420p", 960, 540);
    const Input input(format, with_noise(format, {format.blank(128)}, 8, 7));
    const Picture result = run_nlmeans(library, input, nlmeans_params(6))[0];
    for (int plane = 0; plane < 3; plane++) {
        EXPECT_NEAR(mean(result[plane]), mean(input.clip[0][plane]), 0.05);
        EXPECT_LT(rms_difference(result[plane], format.blank(128)[plane]), 4);
    }
}

TEST_F(NlmeansCase, ADecimalCommaChangesNothing) {
    const Format format("gray", 40, 30);
    const Input input(format, noisy_scene(format, 1, 8, 100, 140));
    quell_nlmeans_params params = nlmeans_params(1.5);
    params.weighting = QUELL_WEIGHTING_GAUSS; // Its taps are written into the build options.
    params.sigma = QUELL_AUTO;
    const Clip expected = run_nlmeans(library, input, params);

    const DecimalComma comma;
    Library german;
    const Clip result = run_nlmeans(german, input, params);
    EXPECT_STREQ(std::localeconv()->decimal_point, ",");
    EXPECT_TRUE(DecimalComma::is_set());
    EXPECT_TRUE(result == expected);
    EXPECT_THAT(german.log, HasMatch("sigma = [0-9]+\\.[0-9]"));
}

TEST_F(NlmeansCase, BitsRescaleTheStrength) {
    const Format twelve("gray12le", 50, 40);
    const Input native(twelve, noisy_scene(twelve, 1, 9));
    Input padded(Format("gray16le", 50, 40), native.clip);
    padded.bits = 12;
    EXPECT_TRUE(run_nlmeans(library, padded, nlmeans_params()) == run_nlmeans(library, native, nlmeans_params()));
}

TEST_F(NlmeansCase, AFlatClipWithABlackGuideStaysFlatAndKeepsItsLength) {
    const Format format("yuv420p", 30, 20);
    quell_nlmeans_params params = nlmeans_params();
    params.prev = params.next = 2;
    for (const int frames : {1, 2, 3}) {
        Input input(format, Clip(frames, format.blank(136)));
        input.second_format = format;
        input.second = Clip(frames, format.blank(0));
        EXPECT_TRUE(run_nlmeans(library, input, params) == input.clip);
    }
}

TEST_F(NlmeansCase, AutoIsImmerkaersEstimateOnTheFirstNoisyFrameOrOnEvery) {
    const Format format("gray16le", 200, 150);
    const Clip flat = {format.blank(1000)};
    const Input input(format, {flat[0], with_noise(format, flat, 20, 1)[0], with_noise(format, flat, 50, 2)[0]});
    quell_nlmeans_params params = nlmeans_params();
    params.h = params.sigma = QUELL_AUTO;
    for (const quell_estimate estimate : {QUELL_ESTIMATE_FIRST, QUELL_ESTIMATE_EVERY}) {
        params.estimate = estimate;
        const Output output = run(library, create(quell_nlmeans_create, library, input, params), input);
        const double last = reference::immerkaer(input.clip[estimate == QUELL_ESTIMATE_FIRST ? 1 : 2][0]);
        EXPECT_EQ(output.measured[0].at("sigma.0"), 0);
        EXPECT_NEAR(output.measured[1].at("sigma.0"), 20, 0.5);
        EXPECT_NEAR(output.measured[2].at("sigma.0"), last, 1e-5 * last); // Float sums of 2048 terms.
        EXPECT_TRUE(output.clip[0] == flat[0]);

        quell_nlmeans_params given = params;
        given.h = given.sigma = last;
        EXPECT_TRUE(follows_nlmeans({format, {input.clip[2]}}, given, {output.clip[2]}, {.range = 400}));
    }
}

TEST_F(NlmeansCase, ANewStrengthAppliesFromTheNextFramePushedAndCompilesNothing) {
    const Format format("gray", 40, 30);
    const Input input(format, noisy_scene(format, 3, 10));
    quell_nlmeans_params first = nlmeans_params(3, 3, 5);
    first.next = 1;
    quell_nlmeans_params second = first;
    second.s = 9;
    second.sigma = 5;
    const Filter filter = create(quell_nlmeans_create, library, input, first);
    library.log.clear();
    const Clip result = run(library, filter, input, [&](int frame) {
                            if (frame == 2) {
                                EXPECT_EQ(quell_nlmeans_update(filter.get(), &second), QUELL_OK);
                            }
                        }).clip;
    EXPECT_EQ(library.log, "");
    EXPECT_TRUE(result[1] == run_nlmeans(library, input, first)[1]);
    EXPECT_TRUE(result[2] == run_nlmeans(library, input, second)[2]);
}

} // namespace
