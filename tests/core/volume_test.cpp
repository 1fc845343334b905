// The C calls for volumes. tests/python holds their results against the formulas.
#include <random>

#include <gmock/gmock.h>

#include "quell/volume.h"
#include "support/library.hpp"

namespace {

/// Floats with a guard after each row, and with the slices running backwards.
struct GuardedStack {
    static constexpr int width = 11, height = 8, depth = 4, pitch = width + 1, slice = pitch * height;
    static constexpr float guard = -77;

    GuardedStack() = default;
    explicit GuardedStack(unsigned seed) {
        std::mt19937 random(seed);
        for (size_t index = 0; index < samples.size(); index++)
            samples[index] = index % pitch == width ? guard : 100 + static_cast<float>(random() % 32);
    }

    [[nodiscard]] quell_volume view() {
        return {
            &samples[samples.size() - slice], QUELL_SAMPLE_F32, width, height, depth, pitch * ptrdiff_t{sizeof(float)},
            -slice * ptrdiff_t{sizeof(float)}};
    }

    /// Fails the test if a guard has changed.
    [[nodiscard]] std::vector<float> inside() const {
        std::vector<float> own;
        for (size_t index = 0; index < samples.size(); index++) {
            if (index % pitch == width)
                EXPECT_EQ(samples[index], guard);
            else
                own.push_back(samples[index]);
        }
        return own;
    }

    std::vector<float> samples = std::vector<float>(size_t{slice} * depth, guard);
};

class Volumes : public testing::Test {
protected:
    Volumes() {
        quell_workspace *made = nullptr;
        EXPECT_EQ(quell_workspace_create(library.device(), &made), QUELL_OK);
        workspace.reset(made);
    }

    support::Library library;
    std::unique_ptr<quell_workspace, decltype(&quell_workspace_destroy)> workspace{nullptr, quell_workspace_destroy};
    quell_volume_params volume = support::defaults(quell_volume_defaults);
    quell_denoise_params denoising = support::defaults(quell_denoise_defaults);
    quell_deconvolve_params sharpening = support::defaults(quell_deconvolve_defaults);
    GuardedStack first{1}, second{2}, result;
    std::array<quell_volume, 2> inputs = {first.view(), second.view()}, outputs = {result.view(), {}};
};

TEST_F(Volumes, TinyCubesInWorkGroupsLeaveLittleOfTheNoise) {
    volume.kernel = QUELL_VOLUME_KERNEL_GPU;
    denoising.preset = QUELL_PRESET_FAST;
    ASSERT_EQ(quell_volume_denoise(workspace.get(), &volume, &denoising, inputs.data(), outputs.data(), 1), QUELL_OK);
    EXPECT_THAT(result.inside(), testing::Each(testing::FloatNear(115.5, 12)));
}

TEST_F(Volumes, TinyConvolutionWithOneSampleMovesNothing) {
    float one = 3;
    const quell_volume kernel = {&one, QUELL_SAMPLE_F32, 1, 1, 1, 0, 0};
    const quell_convolve_params params = support::defaults(quell_convolve_defaults);
    ASSERT_EQ(quell_volume_convolve(workspace.get(), &volume, &params, &kernel, inputs.data(), outputs.data()),
              QUELL_OK);
    EXPECT_THAT(result.inside(), testing::Pointwise(testing::FloatNear(1e-4), first.inside()));
}

TEST_F(Volumes, ANeighbourWithNoOutputCountsWithinTheSpanOnly) {
    const auto denoised = [&](int count, int span) {
        denoising.span = span;
        EXPECT_EQ(quell_volume_denoise(workspace.get(), &volume, &denoising, inputs.data(), outputs.data(), count),
                  QUELL_OK);
        return result.inside();
    };
    EXPECT_EQ(denoised(2, 0), denoised(1, 0));
    EXPECT_NE(denoised(2, 1), denoised(1, 1));
}

TEST_F(Volumes, WhatCannotBeDoneIsNamedAndTheWorkspaceGoesOn) {
    const auto refusal = [&](const quell_volume &input, const quell_volume &output) {
        library.errors.clear();
        EXPECT_EQ(quell_volume_deconvolve(workspace.get(), &volume, &sharpening, nullptr, &input, &output),
                  QUELL_ERROR_ARGUMENT);
        return library.errors.size() == 1 ? library.errors[0] : "";
    };
    EXPECT_THAT(refusal(inputs[0], outputs[0]), testing::HasSubstr("either a PSF or fwhm"));
    volume.fwhm[0] = volume.fwhm[2] = 1;
    EXPECT_THAT(refusal(inputs[0], inputs[0]), testing::HasSubstr("must not overlap"));
    EXPECT_THAT(refusal(inputs[0], outputs[1]), testing::HasSubstr("The output is null"));
    inputs[1].depth = 3;
    EXPECT_THAT(refusal(inputs[1], outputs[0]), testing::HasSubstr("The output is 11x8x4, but the input is 11x8x3"));
    EXPECT_EQ(quell_volume_denoise(workspace.get(), &volume, &denoising, &inputs[1], outputs.data(), 1),
              QUELL_ERROR_ARGUMENT);
    inputs[1].row_stride = 4;
    EXPECT_THAT(refusal(inputs[1], outputs[0]), testing::HasSubstr("a row has 44 bytes"));
    EXPECT_EQ(quell_volume_deconvolve(workspace.get(), &volume, &sharpening, nullptr, inputs.data(), outputs.data()),
              QUELL_OK);
}

} // namespace
