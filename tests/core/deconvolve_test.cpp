// Deconvolution and the bandpass, whose responses have no end, against the endlessly extended plane.
#include <cmath>
#include <numbers>

#include <gmock/gmock.h>

#include "support/frequency.hpp"
#include "support/scenes.hpp"
#include "support/text.hpp"

using namespace support;
using reference::normalised;

namespace {

/// A CPU driver takes seconds to compile each size of transform, so there the size stays the same.
Input seeded_input(const Library &library, unsigned seed) {
    Random random(seed);
    const char *name = one_of(random, {"gray", "gray16be", "grayf32le", library.is_gpu() ? "yuv420p10le" : "gray12le"});
    const Format format =
        library.is_gpu() ? Format(name, between(random, 1, 120), between(random, 1, 80)) : Format(name, 71, 53);
    Input input(format, noisy_scene(format, 1, seed));
    input.border = static_cast<quell_border>(QUELL_BORDER_CLAMP + seed % 4);
    return input;
}

Plane lopsided_psf(unsigned seed) {
    Plane psf = random_kernel(5, 4, seed);
    psf.at(2, 2) += 1500;
    return psf;
}

PlaneFilter lucy(const Plane &psf, int iterations) {
    return [=](const Plane &plane, int factor_x, int factor_y, reference::Border border) {
        return reference::richardson_lucy(plane, reference::subsampled(psf, factor_x, factor_y), iterations, border);
    };
}

class Deconvolve : public testing::Test {
protected:
    [[nodiscard]] unsigned seeds() const { return library.is_gpu() ? 12 : 4; }

    Library library;
    quell_deconvolve_params params = defaults(quell_deconvolve_defaults);
};

TEST_F(Deconvolve, WienerFollowsItsGainOverSeededSizesDepthsAndBorders) {
    for (unsigned seed = 0; seed < seeds(); seed++) {
        Input input = seeded_input(library, seed);
        set_kernel(input, lopsided_psf(seed), "gray16le");
        params.noise = seed % 3 ? 0.01 : 0.2;
        EXPECT_TRUE(follows_filter(input, run_deconvolve(library, input, params),
                                   wiener(normalised(lopsided_psf(seed)), params.noise), endless))
            << "seed " << seed;
    }
}

TEST_F(Deconvolve, RichardsonLucyFollowsDirectSumsOverSeededSizesDepthsAndBorders) {
    params.method = QUELL_DECONVOLVE_RL;
    for (unsigned seed = 0; seed < seeds(); seed++) {
        Input input = seeded_input(library, seed);
        set_kernel(input, lopsided_psf(seed), "gray16le");
        params.iterations = seed % 4 == 1 ? 10 : 1 + static_cast<int>(seed % 5);
        EXPECT_TRUE(follows_filter(input, run_deconvolve(library, input, params),
                                   lucy(normalised(lopsided_psf(seed)), params.iterations), endless))
            << "seed " << seed;
    }
}

TEST_F(Deconvolve, AResponseThatRingsForLongGetsMorePadding) {
    const Format format("grayf32le", 331, 8);
    Input input(format, noisy_scene(format, 1, 1));
    const Plane motion(9, 1, 1);
    set_kernel(input, motion);
    params.noise = 0.002;
    EXPECT_TRUE(follows_filter(input, run_deconvolve(library, input, params), wiener(normalised(motion), params.noise),
                               endless));
    EXPECT_GT(count(library.log, "Planning"), 1);
}

TEST_F(Deconvolve, AGaussianPsfAndANewNoiseWithoutANewPlan) {
    const Format format("gray16le", 32, 24);
    const Input input(format, Clip(2, noisy_scene(format, 1, 2)[0]));
    params.fwhm = 2.5;
    const Filter filter = create(quell_deconvolve_create, library, input, params);
    const Clip result = run(library, filter, input, [&](int frame) {
                            params.noise = frame ? 0.3 : 0.01;
                            library.log.clear();
                            EXPECT_EQ(quell_deconvolve_update(filter.get(), &params), QUELL_OK);
                        }).clip;
    EXPECT_EQ(library.log, "");
    const Input single(format, {input.clip[0]});
    EXPECT_TRUE(follows_filter(single, {result[0]}, wiener(reference::gaussian(2.5), 0.01), endless));
    EXPECT_TRUE(follows_filter(single, {result[1]}, wiener(reference::gaussian(2.5), 0.3), endless));
}

TEST_F(Deconvolve, TinyRichardsonLucyIsSafeAtZerosAndReadsNegativesAsZero) {
    const Format format("grayf32le", 8, 8);
    Input input(format, {format.blank(), format.blank(-5)});
    input.clip[1][0].at(2, 3) = 1e-12;
    input.clip[1][0].at(3, 3) = 3e-12;
    params.method = QUELL_DECONVOLVE_RL;
    params.fwhm = 1.5;
    params.iterations = 3;
    EXPECT_TRUE(follows_filter(input, run_deconvolve(library, input, params), lucy(reference::gaussian(1.5), 3),
                               {.range = 3e-12}));
}

TEST_F(Deconvolve, RichardsonLucyStaysBoundedUnderAPsfWithNegativeSamples) {
    const Format format("grayf32le", 32, 24);
    Input input(format, {format.blank(1)});
    input.clip[0][0].at(9, 9) = 60000;
    set_kernel(input, lopsided_psf(3));
    params.background = 60;
    params.method = QUELL_DECONVOLVE_RL;
    params.iterations = 200;
    EXPECT_THAT(run_deconvolve(library, input, params)[0][0].samples,
                testing::Each(testing::AllOf(testing::Ge(0), testing::Lt(2e5))));
}

TEST_F(Deconvolve, ABlackLevelIsTakenOffFirstAndPutBack) {
    const Format format("grayf32le", 32, 24);
    const auto raised = [&](const Clip &clip) {
        return transformed(format, clip, [](double sample) { return sample + 400; });
    };
    params.fwhm = 2.5;
    for (const quell_deconvolve_method method : {QUELL_DECONVOLVE_WIENER, QUELL_DECONVOLVE_RL}) {
        Input input(format, noisy_scene(format, 1, 1, 0, 50));
        input.border = QUELL_BORDER_ZERO;
        params.method = method;
        params.offset = 0;
        const Clip expected = raised(run_deconvolve(library, input, params));
        input.clip = raised(input.clip);
        EXPECT_GT(largest_difference(run_deconvolve(library, input, params), expected), 10);
        params.offset = 400;
        EXPECT_LT(largest_difference(run_deconvolve(library, input, params), expected), 0.01); // Rounding at 400.
    }
}

TEST(Bandpass, FollowsItsGainOverSeededSizesDepthsAndBorders) {
    Library library;
    quell_bandpass_params params = defaults(quell_bandpass_defaults);
    for (unsigned seed = 0; seed < (library.is_gpu() ? 12 : 4); seed++) {
        const Input input = seeded_input(library, seed);
        params.smallest = seed % 3;
        params.largest = seed % 2 ? 0 : 12;
        params.stripes = static_cast<quell_stripes>((seed + 1) % 3);
        params.stripe_length = 16;
        params.stripe_width = 4;
        EXPECT_TRUE(follows_filter(input, run_bandpass(library, input, params), bandpass(params), endless))
            << "seed " << seed;
    }
}

TEST(Bandpass, ASineOfKnownPeriodGetsTheDocumentedGainAndKeepsItsMean) {
    Library library;
    const Format format("grayf32le", 64, 48);
    for (const double period : {8.0, 16.0, 64.0}) {
        Input input(format, {format.blank()});
        input.border = QUELL_BORDER_REPEAT;
        Clip expected = input.clip;
        const double gain = (1 - std::exp(-std::pow(80 / period, 2))) * std::exp(-std::pow(6 / period, 2));
        for (int index = 0; index < 64 * 48; index++) {
            input.clip[0][0].samples[index] = 5 + std::sin(2 * std::numbers::pi * index / period);
            expected[0][0].samples[index] = 5 + gain * std::sin(2 * std::numbers::pi * index / period);
        }
        EXPECT_LT(largest_difference(run_bandpass(library, input, defaults(quell_bandpass_defaults)), expected), 1e-5)
            << period;
    }
}

} // namespace
