// Convolution against direct sums, its kernels, and the parts of the engine.
#include <cmath>
#include <numbers>

#include <gmock/gmock.h>

#include "fft/transform.hpp"
#include "quell/fft.h"
#include "support/frequency.hpp"
#include "support/scenes.hpp"
#include "support/text.hpp"

using namespace support;
using reference::normalised;
using testing::HasSubstr;

namespace {

// A CPU driver takes seconds to compile each size of transform, so most cases come to 48x40.
class Convolve : public testing::Test {
protected:
    std::string refusal(const Plane &kernel) {
        set_kernel(input, kernel);
        EXPECT_THROW(run_convolve(library, input, params), std::runtime_error);
        return library.errors.empty() ? "" : library.errors.back();
    }

    Library library;
    Format format{"grayf32le", 43, 35};
    Input input{format, noisy_scene(format, 1, 1)};
    quell_convolve_params params = defaults(quell_convolve_defaults);
};

TEST_F(Convolve, FollowsDirectSumsOverSeededSizesDepthsAndBorders) {
    for (unsigned seed = 0; seed < (library.is_gpu() ? 24 : 4); seed++) {
        SCOPED_TRACE(testing::Message() << "seed " << seed);
        Random random(seed);
        const Format own(one_of(random, {"gray", "gray16be", "grayf32le", "yuv420p10le", "uyvy422", "rgba"}),
                         between(random, 1, 200), between(random, 1, 100));
        const Plane kernel = random_kernel(between(random, 1, 12), between(random, 1, 12), seed);
        Input source(own, noisy_scene(own, 1, seed));
        source.border = static_cast<quell_border>(QUELL_BORDER_CLAMP + seed % 4);
        set_kernel(source, kernel, one_of(random, {"gray", "gray16be", "grayf32le"}));
        params.mode = one_of(random, {QUELL_MODE_CONVOLVE, QUELL_MODE_CORRELATE});
        params.normalize = 1;
        EXPECT_TRUE(follows_filter(source, run_convolve(library, source, params),
                                   convolution(normalised(kernel), params.mode == QUELL_MODE_CORRELATE)));
    }
}

TEST_F(Convolve, AnImpulseGivesTheKernelTheRightWayRoundAtItsCentre) {
    input.clip = {format.blank()};
    input.clip[0][0].at(20, 10) = 1;
    params.normalize = 0;
    for (const int side : {5, 4}) {
        const Plane kernel = random_kernel(side, side, 2);
        set_kernel(input, kernel, "gray");
        Clip expected = {format.blank()};
        for (int y = 0; y < side; y++)
            for (int x = 0; x < side; x++)
                expected[0][0].at(18 + x, 8 + y) = kernel.at(x, y) / 255;
        EXPECT_LT(largest_difference(run_convolve(library, input, params), expected), 1e-5) << side;
    }
}

TEST_F(Convolve, ABrightLastColumnDoesNotReachTheFirst) {
    input.clip = {format.blank()};
    for (int y = 0; y < 35; y++)
        input.clip[0][0].at(42, y) = 1;
    set_kernel(input, random_kernel(5, 5, 1));
    const Plane result = run_convolve(library, input)[0][0];
    EXPECT_NEAR(result.at(0, 17), 0, 1e-6);
    EXPECT_GT(result.at(41, 17), 0.1);
}

TEST_F(Convolve, AOneSampleKernelGivesTheInputAtAwkwardSizes) {
    for (const Format &own : {Format("gray16le", 134, 67), Format("gray16le", 4099, 61), Format("yuv420p", 1, 1)}) {
        Input source(own, noisy_scene(own, 1, 3));
        set_kernel(source, Plane(1, 1, 9), "gray");
        EXPECT_TRUE(run_convolve(library, source) == source.clip) << own.raw.width;
    }
}

TEST_F(Convolve, TinyFrameUnderALargerKernelInImages) {
    const Format own("grayf32le", 8, 8, QUELL_MEMORY_IMAGES); // One period of its mirror images is a fast size.
    Input source(own, noisy_scene(own, 1, 4));
    const Plane kernel = random_kernel(21, 18, 4);
    set_kernel(source, kernel);
    source.second_format->raw.memory = QUELL_MEMORY_IMAGES;
    EXPECT_TRUE(follows_filter(source, run_convolve(library, source), convolution(normalised(kernel))));
}

TEST_F(Convolve, FloatsOfAnyScaleOnAnyOffsetAndWithHoles) {
    const Plane kernel = random_kernel(5, 5, 5);
    set_kernel(input, kernel);
    for (const auto &[low, high] : {std::pair(0.0, 1e-30), {-1e37, 1e37}, {1000.0, 1001.0}}) {
        input.clip = noisy_scene(format, 1, 5, low, high);
        input.clip[0][0].at(3, 3) = NAN;
        input.clip[0][0].at(42, 0) = -INFINITY;
        EXPECT_TRUE(follows_filter(input, run_convolve(library, input), convolution(normalised(kernel)),
                                   {.range = high - low}));
    }
}

TEST_F(Convolve, ABackgroundIsTakenOffAndCorrelationIsNotNormalised) {
    const Plane stored = random_kernel(5, 4, 6);
    set_kernel(input, stored, "gray");
    params.mode = QUELL_MODE_CORRELATE;
    params.background = 128;
    const Plane kernel = transformed(format, {{stored}}, [](double sample) { return (sample - 128) / 255; })[0][0];
    EXPECT_TRUE(follows_filter(input, run_convolve(library, input, params), convolution(kernel, true)));
}

TEST_F(Convolve, AColourKernelServesPlaneByPlane) {
    const Format colour("gbrp", 43, 35);
    Input source(colour, noisy_scene(colour, 1, 7));
    source.second_format = Format("rgb24", 5, 5);
    source.second = {{random_kernel(5, 5, 1), random_kernel(5, 5, 2), random_kernel(5, 5, 3)}};
    const auto formula = [&](int frame, int plane) {
        return exactly(reference::convolve(source.clip[frame][plane], normalised(source.second[0][plane]),
                                           reference::Border::mirror));
    };
    EXPECT_TRUE(follows(source, run_convolve(library, source), formula, {}));
}

TEST_F(Convolve, EachKernelServesUntilTheNextAndIsTransformedOnce) {
    const std::vector<Plane> kernels = {random_kernel(5, 5, 8), random_kernel(5, 5, 9)};
    input.clip = noisy_scene(format, 4, 8);
    set_kernel(input, kernels[0]);
    input.second = {{kernels[0]}, {kernels[0]}, {kernels[1]}};
    for (const quell_impulse impulse : {QUELL_IMPULSE_ALL, QUELL_IMPULSE_FIRST}) {
        params.impulse = impulse;
        library.log.clear();
        const auto formula = [&](int frame, int /*plane*/) {
            const Plane &kernel = kernels[impulse == QUELL_IMPULSE_ALL && frame >= 2];
            return exactly(reference::convolve(input.clip[frame][0], normalised(kernel), reference::Border::mirror));
        };
        EXPECT_TRUE(follows(input, run_convolve(library, input, params), formula, {}));
        EXPECT_EQ(count(library.log, "Transformed the kernel"), impulse == QUELL_IMPULSE_ALL ? 2 : 1);
        EXPECT_EQ(count(library.log, "Planning"), 1);
    }
}

TEST_F(Convolve, APictureOfAGainIsSampledAndMadeSymmetric) {
    Plane picture(16, 13);
    for (int y = 0; y < 13; y++)
        for (int x = 0; x < 16; x++)
            picture.at(x, y) = std::round(200 * std::exp(-std::pow(x - 9, 2) / 9 - std::pow(y - 6, 2) / 4));
    set_kernel(input, picture, "gray");
    params.domain = QUELL_DOMAIN_FREQUENCY;
    const auto filter = [&](const Plane &plane, int, int, reference::Border border) {
        return reference::apply_gain(
            plane, [gain = reference::pictured_gain(picture)](double fx, double fy) { return gain(fx, fy) / 255.0; },
            border);
    };
    EXPECT_TRUE(follows_filter(input, run_convolve(library, input, params), filter, endless));
}

TEST_F(Convolve, AKernelThatCannotBeUsedIsNamed) {
    Plane kernel(5, 5);
    EXPECT_EQ(refusal(kernel), "The kernel is all zeros");
    kernel.samples = {0.1, 0.2, -0.3};
    kernel.samples.resize(25);
    EXPECT_THAT(refusal(kernel), HasSubstr("sums to 0, so it cannot be scaled to sum to 1. Set normalize=0"));
    kernel.at(4, 4) = NAN;
    EXPECT_THAT(refusal(kernel), HasSubstr("NaN or an infinity"));
    params.background = 7;
    EXPECT_THAT(refusal(Plane(5, 5, 7)), HasSubstr("less its background, is all zeros"));
    EXPECT_THAT(refusal(Plane(0, 0)), HasSubstr("is empty"));

    input.second_format = Format("gray", 5, 5);
    input.second.clear();
    EXPECT_THROW(run_convolve(library, input), std::runtime_error);
    EXPECT_THAT(library.errors.back(), HasSubstr("without a kernel"));
}

TEST(FftParts, ATransformTooLargeForTheDeviceIsRefused) {
    Library library;
    quell_fft *fft = nullptr;
    quell::Traits small = quell::Device(defaults(quell_device_defaults)).traits();
    small.memory_bytes = size_t{1} << 30U;
    EXPECT_NO_THROW(quell::Transform::require_room(small, {8192, 8192}, 2));
    const quell::Size twice_that = {16384, 8192};
    EXPECT_THAT([&] { quell::Transform::require_room(small, twice_that, 2); },
                testing::ThrowsMessage<quell::Error>(HasSubstr("16384x8192, padding included, is too large for")));
    EXPECT_EQ(quell_fft_create(library.device(), 46, 40, &fft), QUELL_ERROR_ARGUMENT);
    EXPECT_EQ(quell_fft_length(46), 48);
}

TEST(FftParts, ApiSpectraAreFourierSumsAndTheirProductConvolves) {
    Library library;
    quell_fft *fft = nullptr;
    ASSERT_EQ(quell_fft_create(library.device(), 48, 40, &fft), QUELL_OK);
    const std::vector<Plane> planes = {random_kernel(20, 17, 1), random_kernel(1, 1, 2)};
    std::array<quell_spectrum *, 2> spectra{};
    for (size_t index = 0; const Plane &plane : planes) {
        const std::vector<float> samples(plane.samples.begin(), plane.samples.end());
        ASSERT_EQ(quell_spectrum_create(fft, &spectra[index]), QUELL_OK);
        ASSERT_EQ(quell_fft_forward(spectra[index++], samples.data(), plane.width, plane.height), QUELL_OK);
    }
    quell_fft_destroy(fft);

    std::vector<std::complex<float>> terms(size_t{25} * 40);
    ASSERT_EQ(quell_spectrum_read(spectra[0], reinterpret_cast<float *>(terms.data())), QUELL_OK);
    const reference::Complex from_corner = std::polar(1.0, -2 * std::numbers::pi * (10 * 3.0 / 48 + 8 * 7.0 / 40));
    EXPECT_LT(std::abs(reference::Complex(terms[7 * 25 + 3]) -
                       from_corner * reference::spectrum_at(planes[0], 3.0 / 48, 7.0 / 40)),
              0.05); // Of 43000.

    for (int index = 0; std::complex<float> & term : terms) // An impulse at x = 2.
        term = std::polar(1.0F, static_cast<float>(-2 * std::numbers::pi * (index++ % 25) * 2 / 48));
    ASSERT_EQ(quell_spectrum_write(spectra[1], reinterpret_cast<float *>(terms.data())), QUELL_OK);
    ASSERT_EQ(quell_spectrum_multiply(spectra[1], spectra[0], spectra[1], 1), QUELL_OK);
    std::vector<float> moved(size_t{18} * 17);
    ASSERT_EQ(quell_fft_inverse(spectra[1], moved.data(), 18, 17), QUELL_OK);
    for (int index = 0; const float sample : moved) {
        EXPECT_NEAR(sample, planes[0].at(index % 18 + 2, index / 18), 1e-3);
        index++;
    }
    EXPECT_EQ(quell_fft_inverse(spectra[1], moved.data(), 49, 1), QUELL_ERROR_ARGUMENT);
    for (quell_spectrum *spectrum : spectra)
        quell_spectrum_destroy(spectrum);
}

} // namespace
