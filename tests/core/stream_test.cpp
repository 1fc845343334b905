// What every filter owes a stream: frames in flight, fields, planes left out, and a host with other habits.
#include <clocale>
#include <future>

#include <gmock/gmock.h>

#include "layer/layer.hpp"
#include "support/nlmeans.hpp"
#include "support/scenes.hpp"
#include "support/subjects.hpp"
#include "support/text.hpp"

using namespace support;

namespace {

Clip field_of(Clip clip, int parity) {
    for (Picture &picture : clip) {
        for (Plane &plane : picture) {
            Plane field(plane.width, (plane.height + 1 - parity) / 2);
            for (int y = 0; y < field.height; y++)
                for (int x = 0; x < field.width; x++)
                    field.at(x, y) = plane.at(x, 2 * y + parity);
            plane = field;
        }
    }
    return clip;
}

class EveryFilter : public testing::TestWithParam<Subject> {
protected:
    Library library;
    const Subject &subject = GetParam();
    Format format{"gray16le", 32, 24};
};

TEST_P(EveryFilter, GivesTheSameBytesAtAnyDepthInFlight) {
    Input input = subject.input(format, 9);
    input.flags[4] = QUELL_PUSH_BYPASS;
    const Clip expected = subject.run(library, input);
    EXPECT_TRUE(expected[4] == input.clip[4]);
    EXPECT_FALSE(expected[5] == input.clip[5]);
    for (const int depth : {3, 32}) {
        input.async_depth = depth;
        EXPECT_TRUE(subject.run(library, input) == expected) << depth;
    }
    input.async_depth = 2;
    input.format.raw.memory = QUELL_MEMORY_IMAGES;
    EXPECT_TRUE(subject.run(library, input) == expected);
}

TEST_P(EveryFilter, FloatOutputIsTheResultBeforeRoundingAndClipping) {
    Input input = subject.input(format, 3);
    input.flags[2] = QUELL_PUSH_BYPASS;
    const Clip rounded = subject.run(library, input);
    input.output = QUELL_OUTPUT_FLOAT;
    const Clip floats = subject.run(library, input);
    EXPECT_TRUE(floats[2] == input.clip[2]);
    EXPECT_FALSE(transformed(format, floats, std::identity()) == floats);
    EXPECT_LE(largest_difference(transformed(format, floats, std::identity()), rounded), 1); // Dither.
    input.async_depth = 2;
    input.format.raw.memory = QUELL_MEMORY_IMAGES;
    EXPECT_TRUE(subject.run(library, input) == floats);
}

TEST(FloatOutput, TinyFramesOfAnyDepthAndByteOrderInFieldsAndWithPlanesLeftOut) {
    Library library;
    const Subject &subject = subjects()[2];
    for (const char *name : {"gray", "gray12be", "grayf32be", "gbrap10le"}) {
        Input input = subject.input(Format(name, 13, 7), 1);
        input.interlaced = 1;
        input.planes = 5;
        const Picture rounded = subject.run(library, input)[0];
        input.output = QUELL_OUTPUT_FLOAT;
        const Clip floats = subject.run(library, input);
        EXPECT_LE(largest_difference(floats, {rounded}), input.format.is_float() ? 0 : 0.5) << name;
        for (size_t plane = 1; plane < rounded.size(); plane += 2)
            EXPECT_TRUE(floats[0][plane] == input.clip[0][plane]) << name;
    }
    for (const char *name : {"yuv444p", "rgba"}) {
        Input input = subject.input(Format(name, 13, 7), 1);
        input.output = QUELL_OUTPUT_FLOAT;
        EXPECT_FALSE(subject.create(library, input));
        EXPECT_THAT(library.errors.back(), testing::HasSubstr("grey and planar RGB"));
    }
}

TEST_P(EveryFilter, FiltersEachFieldByItself) {
    Input input = subject.input(Format("gray16le", 32, 48), 3);
    input.interlaced = 1;
    const Clip result = subject.run(library, input);
    for (const int parity : {0, 1}) {
        Input field = subject.input(format, 0);
        field.clip = field_of(input.clip, parity);
        EXPECT_TRUE(field_of(result, parity) == subject.run(library, field)) << parity;
    }
}

TEST_P(EveryFilter, PassesPlanesThatAreLeftOut) {
    Input input = subject.input(Format("yuv420p16le", 32, 24), 1);
    input.planes = 1;
    const Picture result = subject.run(library, input)[0];
    EXPECT_FALSE(result[0] == input.clip[0][0]);
    EXPECT_TRUE(result[1] == input.clip[0][1] && result[2] == input.clip[0][2]);
}

TEST_P(EveryFilter, KeepsTheMeanOfNoisyGreyAndPassesAlpha) {
    Input input = subject.input(Format("rgba64le", 32, 24), 0);
    input.clip = with_noise(input.format, {input.format.blank(32768)}, 500, 1);
    const Picture result = subject.run(library, input)[0];
    for (const int plane : {0, 1, 2})
        EXPECT_NEAR(mean(result[plane]), mean(input.clip[0][plane]), 0.05 * 257) << plane; // 0.05 at 8 bits.
    EXPECT_TRUE(result[3] == input.clip[0][3]);
}

TEST_P(EveryFilter, RunsBesideItselfUnderADecimalCommaAndLeavesThatAlone) {
    const Input input = subject.input(format, 2);
    const Clip expected = subject.run(library, input);
    const DecimalComma comma;
    Library other;
    std::future<Clip> beside = std::async(std::launch::async, [&] { return subject.run(other, input); });
    EXPECT_TRUE(subject.run(library, input) == expected);
    // Also while the other thread plans its transforms.
    while (beside.wait_for(std::chrono::microseconds(100)) != std::future_status::ready)
        ASSERT_TRUE(DecimalComma::is_set());
    EXPECT_TRUE(beside.get() == expected);
    EXPECT_STREQ(std::localeconv()->decimal_point, ",");
}

INSTANTIATE_TEST_SUITE_P(Stream, EveryFilter, testing::ValuesIn(subjects()), testing::PrintToStringParamName());

TEST(Stream, AutoFollowsEachFramesFlagAndMixesNoNeighboursOfTheOtherKind) {
    Library library;
    for (const Subject &subject : {subjects()[0], subjects()[1]}) {
        const Input whole = subject.input(Format("gray16le", 32, 48), 8);
        Input mixed = whole;
        mixed.interlaced = QUELL_AUTO;
        mixed.flags = {{3, QUELL_PUSH_INTERLACED}, {4, QUELL_PUSH_INTERLACED}};
        Clip expected;
        for (const auto &[first, end] : {std::pair(0, 3), {3, 5}, {5, 8}}) {
            Input part(whole.format, {whole.clip.begin() + first, whole.clip.begin() + end});
            part.interlaced = first == 3;
            std::ranges::copy(subject.run(library, part), std::back_inserter(expected));
        }
        EXPECT_TRUE(subject.run(library, mixed) == expected) << subject;
    }
}

TEST(Stream, FieldsOfEveryHeightWithAGuide) {
    Library library;
    for (int height = 1; height <= 7; height++) {
        const Format format("yuv420p", 6, height);
        Input input(format, noisy_scene(format, 1, height));
        input.second_format = format;
        input.second = noisy_scene(format, 1, 10 + height);
        input.interlaced = 1;
        const quell_nlmeans_params params = nlmeans_params(5, 3, 5);
        const Clip result = run_nlmeans(library, input, params);
        for (const int parity : {0, 1}) {
            Input field = input;
            field.clip = field_of(input.clip, parity);
            field.second = field_of(input.second, parity);
            EXPECT_TRUE(follows_nlmeans(field, params, field_of(result, parity))) << parity;
        }
    }
}

TEST(Stream, ChangesAndMeasurementsKeepToTheirFramesInFlight) {
    Library library;
    Input input = subjects()[0].input(Format("gray16le", 32, 24), 8);
    const auto run_at = [&](int depth) {
        input.async_depth = depth;
        quell_denoise_params params = defaults(quell_denoise_defaults);
        const Filter filter = create(quell_denoise_create, library, input, params);
        return run(library, filter, input, [&](int frame) {
            params.strength = frame % 2;
            params.sigma = 1000 + 100 * frame;
            EXPECT_EQ(quell_denoise_update(filter.get(), &params), QUELL_OK);
        });
    };
    const Output expected = run_at(1);
    for (int frame = 0; frame < 8; frame++) {
        EXPECT_EQ(expected.clip[frame] == input.clip[frame], frame % 2 == 0) << frame;
        EXPECT_NEAR(expected.measured[frame].at("sigma.0"), 1000 + 100 * frame, 1e-3); // Squared as a float.
    }
    const Output in_flight = run_at(3);
    EXPECT_TRUE(in_flight.clip == expected.clip);
    EXPECT_EQ(in_flight.measured, expected.measured);
}

TEST(Stream, OutputIsLateOnlyByTheDepthInFlight) {
    Library library;
    quell_denoise_params params = defaults(quell_denoise_defaults);
    params.live = 1;
    Input input = subjects()[0].input(Format("gray16le", 32, 24), 1);
    const Frame frame(library, input.format, input.clip[0]);
    for (const int depth : {1, 3}) {
        input.async_depth = depth;
        const Filter filter = create(quell_denoise_create, library, input, params);
        for (int pushed = 1; pushed <= 5; pushed++) {
            ASSERT_EQ(quell_filter_push(filter.get(), frame.get(), nullptr, 0), QUELL_OK);
            EXPECT_EQ(quell_filter_pull(filter.get(), frame.get()), pushed >= depth ? QUELL_OK : QUELL_AGAIN);
        }
    }
}

TEST(Stream, ALongFrameIsCutIntoLaunchesThatGiveTheRightResultAndCanBeInterrupted) {
    Library library;
    const Format format("gray", library.is_gpu() ? 4096 : 1024, library.is_gpu() ? 4096 : 1024);
    Input input(format, noisy_scene(format, 1, 1));
    const quell_nlmeans_params params = nlmeans_params(10, 3, 51);
    layer::take_counts();
    EXPECT_TRUE(follows_nlmeans(input, params, run_nlmeans(library, input, params)));
    const long launches = layer::take_counts()["clEnqueueNDRangeKernel"];
    EXPECT_GT(launches, 2);

    input.interrupt.check = [](void *) { return 1; };
    EXPECT_THROW(run_nlmeans(library, input, params), std::runtime_error);
    EXPECT_THAT(library.errors.back(), testing::StartsWith("Interrupted"));
    EXPECT_LT(layer::take_counts()["clEnqueueNDRangeKernel"], launches);
}

} // namespace
