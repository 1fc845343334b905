// The kernel for 8-bit samples against the reference.
#include <gmock/gmock.h>

#include "nlm/search.hpp"
#include "support/nlmeans.hpp"
#include "support/scenes.hpp"

using namespace support;

namespace {

class ByteKernel : public testing::Test {
protected:
    void SetUp() override {
        if (!quell::Device(defaults(quell_device_defaults)).traits().has_local_floats(45 << 8))
            GTEST_SKIP() << "The device has too little local memory";
    }

    Clip filter(const Input &input, quell_nlmeans_params params) {
        params.kernel = QUELL_NLMEANS_KERNEL_BYTES;
        return run_nlmeans(library, input, params);
    }

    void expect_reference(const Input &input, const quell_nlmeans_params &params) {
        EXPECT_TRUE(follows_nlmeans(input, params, filter(input, params)));
    }

    Library library;
};

TEST_F(ByteKernel, SeededSizesRadiiBordersAndNeighbours) {
    for (int seed = 0; seed < 8; seed++) {
        SCOPED_TRACE(testing::Message() << "seed " << seed);
        Random random(seed);
        const Format format(one_of(random, {"gray", "yuv420p", "rgb24"}), between(random, 1, 90),
                            between(random, 1, 70));
        Input input(format, noisy_scene(format, 3, seed));
        input.border = static_cast<quell_border>(QUELL_BORDER_CLAMP + seed % 5);
        quell_nlmeans_params params = nlmeans_params(1, 7 - 2 * (seed % 4), 29 - 4 * seed);
        params.h = between(random, 8, 30);
        params.cutoff = one_of(random, {1.0 / 255, 0.0, 0.5});
        params.sigma = seed % 2 * 8;
        params.prev = params.next = seed % 3 / 2;
        expect_reference(input, params);
    }
}

TEST_F(ByteKernel, LargestDistancesAndExtremeStrengths) {
    const Format format("gray", 40, 20);
    Random random(1);
    const Input input(format,
                      transformed(format, {format.blank()}, [&](double) { return between(random, 0, 7) ? 255 : 0; }));
    quell_nlmeans_params params = nlmeans_params();
    for (const double h : {1e-30, 1e-3, 60.0, 1e4, 1e30}) {
        for (const double sigma : {0.0, 70.0, 1e30}) {
            params.h = h;
            params.sigma = sigma;
            expect_reference(input, params);
        }
    }
}

// Most of a lone dot's candidates have one distance, so they all count or none does. Squares in half floats could not
// tell these two cases apart.
TEST_F(ByteKernel, LargeSharesOfTheWindowJustBesideTheCutoff) {
    const Format format("gray", 32, 32);
    Input input(format, {format.blank(20)});
    input.clip[0][0].at(16, 16) = 20 + 201;
    quell_nlmeans_params params = nlmeans_params();
    for (const double factor : {1 - 4e-5, 1 + 4e-5}) {
        params.h = 201 / std::sqrt(49 * -std::log(params.cutoff) * factor);
        const double dot = filter(input, params)[0][0].at(16, 16);
        EXPECT_EQ(dot, factor > 1 ? 221 : std::round(20 + 201 / (1 + (225 - 49) / 255.0)));
    }
}

TEST(ByteKernelChoice, TakesWhatItCanDoAndRefusesTheRest) {
    quell::Traits traits = quell::Device(defaults(quell_device_defaults)).traits();
    traits.gpu = traits.multiplies_bytes = true;
    traits.local_bytes = 48 << 10;
    const quell::SearchShape usual = {3, 7, 1, false, false, 0, QUELL_BORDER_SKIP, true, true};
    EXPECT_EQ(choose_kernel(traits, usual, QUELL_NLMEANS_KERNEL_AUTO), QUELL_NLMEANS_KERNEL_BYTES);
    EXPECT_EQ(choose_kernel(traits, usual, QUELL_NLMEANS_KERNEL_GPU), QUELL_NLMEANS_KERNEL_GPU);
    std::array<quell::SearchShape, 7> others{};
    others.fill(usual);
    others[0].patch_radius = 4;
    others[1].window_radius = 15;
    others[2].joint = 3;
    others[3].gauss = others[4].guided = true;
    others[5].has_bytes = others[6].has_low_cutoff = false;
    for (const quell::SearchShape &shape : others) {
        EXPECT_NE(choose_kernel(traits, shape, QUELL_NLMEANS_KERNEL_AUTO), QUELL_NLMEANS_KERNEL_BYTES);
        EXPECT_THROW(choose_kernel(traits, shape, QUELL_NLMEANS_KERNEL_BYTES), quell::Error);
    }
    traits.multiplies_bytes = false;
    EXPECT_EQ(choose_kernel(traits, usual, QUELL_NLMEANS_KERNEL_AUTO), QUELL_NLMEANS_KERNEL_GPU);
}

} // namespace
