// Long windows: what they gain, what they follow, and the events that they keep.
#include <cmath>
#include <numbers>

#include <gmock/gmock.h>

#include "support/denoise.hpp"

using namespace support;

namespace {

class Timelapse : public DenoiseTest {
protected:
    Timelapse() { params.span = 16; }

    /// Fine waves round 5 photons, which only time can tell from noise. They move by `drift` samples a frame.
    [[nodiscard]] Clip tissue(int frames, double drift = 0, unsigned seed = 1) const {
        Clip clip(frames, format.blank(5));
        Random random(seed);
        std::uniform_real_distribution<double> uniform;
        for (int wave = 0; wave < 24; wave++) {
            const double angle = 2 * std::numbers::pi * uniform(random), frequency = 0.05 + uniform(random);
            const double across = frequency * std::cos(angle), down = frequency * std::sin(angle);
            for (int frame = 0; frame < frames; frame++)
                for (int y = 0; y < side; y++)
                    for (int x = 0; x < side; x++)
                        clip[frame][0].at(x, y) += 0.4 * std::sin(across * (x + 0.8 * drift * frame) +
                                                                  down * (y - 0.6 * drift * frame) + wave);
        }
        return transformed(format, clip, [](double photons) { return std::max(photons, 0.0); });
    }

    [[nodiscard]] Clip counted(const Clip &photons) const { return photographed(format, photons, {1, 0, 0}, 2); }

    double gain(const Clip &truth, int span) {
        params.span = span;
        const Clip noisy = counted(truth);
        return gain_db(truth, noisy, denoise(format, noisy).clip);
    }

    static constexpr int side = 96;
    const Format format{"grayf32le", side, side};
};

TEST_F(Timelapse, GainsMoreWithTheSpanAndLiveToo) {
    const Clip truth = tissue(48);
    const double without = gain(truth, 0), some = gain(truth, 5);
    EXPECT_GT(some, without + 1.5);
    EXPECT_GT(gain(truth, 128), some + 3);
    params.live = 1;
    EXPECT_GT(gain(truth, 16), without + 3);
}

TEST_F(Timelapse, FollowsDrift) {
    for (const double drift : {0.1, -1.3}) {
        const Clip truth = tissue(40, drift);
        EXPECT_GT(gain(truth, 16), gain(truth, 0) + 2.5) << drift;
    }
}

// As in a muscle or a diatom. At half the size, such a pattern is nearly as fine as samples can show.
TEST_F(Timelapse, AFineRegularPatternThatIsStillStaysStill) {
    for (const double period : {5.0, 6.0, 7.0}) {
        const auto wave = [&](int place) { return std::sin(2 * std::numbers::pi * place / period); };
        Picture picture = format.blank(0);
        for (int y = 0; y < side; y++)
            for (int x = 0; x < side; x++)
                picture[0].at(x, y) = 40 + 15 * (wave(x) + wave(y));
        const Clip truth(40, picture);
        EXPECT_GT(gain(truth, 16), gain(truth, 0) + 4) << period;
    }
}

TEST_F(Timelapse, FollowsTissueThatHeaves) {
    const Plane still = transformed(format, tissue(1), [](double photons) { return photons * photons / 2; })[0][0];
    Clip truth(40, format.blank());
    for (int frame = 0; frame < 40; frame++)
        for (int y = 0; y < side; y++)
            for (int x = 0; x < side; x++)
                truth[frame][0].at(x, y) =
                    reference::interpolate(still, x + 2 * std::sin(frame / 2.5) * std::sin(0.05 * y),
                                           y + 2 * std::sin(frame / 6.0) * std::cos(0.04 * x + 0.02 * y));
    EXPECT_GT(gain(truth, 16), gain(truth, 0) + 1.5);
}

TEST_F(Timelapse, FollowsBleachingAndAChangeOfExposure) {
    Clip truth = tissue(40);
    for (int frame = 0; frame < 40; frame++)
        for (double &photons : truth[frame][0].samples)
            photons *= std::exp(-frame / 40.0) * (frame < 21 ? 1 : 3);
    const Clip noisy = counted(truth), result = denoise(format, noisy).clip;
    for (int frame = 0; frame < 40; frame++)
        EXPECT_NEAR(mean(result[frame][0]), mean(noisy[frame][0]), 0.01) << frame;
    EXPECT_GT(gain_db(truth, noisy, result), gain(truth, 0) + 3);
}

TEST_F(Timelapse, StopsAtACut) {
    const Clip first = tissue(21), second = tissue(20, 0, 7);
    Clip both = first;
    both.insert(both.end(), second.begin(), second.end());
    const Clip noisy = counted(both), result = denoise(format, noisy).clip;
    const Clip alone = denoise(format, Clip(noisy.begin() + 21, noisy.end())).clip;
    // The group that holds the cut is lost to both shots.
    EXPECT_GT(gain_db(second, alone, Clip(result.begin() + 21, result.end())), -1);
}

TEST_F(Timelapse, IsNoWorseWhereThingsMove) {
    Clip truth = tissue(30);
    for (int frame = 0; frame < 30; frame++)
        for (int spot = 0; spot < 6; spot++)
            add_spot(truth[frame][0], 48 + (spot - 2.5) * (frame - 15), 8 + 16 * spot, 3, 15);
    EXPECT_GT(gain(truth, 16), gain(truth, 0));
}

struct Event {
    double width, height; ///< In samples, and in photons on a ground of 20.
    int frames;
};

class Events : public Timelapse, public testing::WithParamInterface<std::tuple<int, int>> {};

TEST_P(Events, KeepTheirSizeAndTheirMoment) {
    std::tie(params.span, params.live) = GetParam();
    for (const auto [width, height, frames] : {Event{1.2, 25, 1}, {3, 8, 1}, {3, -8, 1}, {2, 10, 4}}) {
        SCOPED_TRACE(testing::Message() << "width " << width << ", height " << height);
        Clip truth(32, format.blank(20));
        Plane shape(side, side);
        for (const int y : {16, 48, 80})
            for (const int x : {16, 48, 80})
                add_spot(shape, x, y, width, height);
        for (int frame = 20; frame < 20 + frames; frame++)
            std::ranges::transform(shape.samples, truth[frame][0].samples.begin(), [](double n) { return n + 20; });
        const Clip noisy = counted(truth), result = denoise(format, noisy).clip;
        const auto size_in = [&](const Clip &clip, int frame) {
            double sum = 0;
            for (size_t index = 0; index < shape.samples.size(); index++)
                sum += shape.samples[index] * (clip[frame][0].samples[index] - 20);
            return sum;
        };
        EXPECT_GT(size_in(result, 20) / size_in(noisy, 20), 0.7);
        for (const int frame : {19, 20 + frames})
            EXPECT_LT(std::abs(size_in(result, frame) / size_in(truth, 20)), 0.1) << frame;
    }
}

INSTANTIATE_TEST_SUITE_P(Timelapse, Events, testing::Combine(testing::Values(0, 16), testing::Values(0, 1)));

TEST_F(Timelapse, ChunksThatStartAtAMultipleOfTheSpanGiveTheSameBytes) {
    params.span = 11;
    params.spikes = QUELL_SPIKES_REMOVE;
    constexpr int reach = 2 * 11 + 32;
    const Clip clip = counted(tissue(11 + 2 * reach + 6, 0.2));
    for (const int live : {0, 1}) {
        params.live = live;
        const Clip whole = denoise(format, clip).clip;
        const Clip chunk = denoise(format, Clip(clip.begin() + 11, clip.end() - 2)).clip;
        EXPECT_TRUE(std::equal(chunk.begin() + reach, chunk.end() - reach, whole.begin() + 11 + reach)) << live;
    }
}

TEST_F(Timelapse, OutputIsASpanLate) {
    const Input input(format, counted(tissue(1)));
    const Filter filter = create(quell_denoise_create, library, input, params);
    const Frame frame(library, format, input.clip[0]);
    for (int pushed = 0; pushed <= params.span; pushed++) {
        EXPECT_FALSE(quell_filter_ready(filter.get()));
        ASSERT_EQ(quell_filter_push(filter.get(), frame.get(), nullptr, 0), QUELL_OK);
    }
    EXPECT_TRUE(quell_filter_ready(filter.get()));
}

TEST_F(Timelapse, BypassedFramesAndFramesInFlightChangeNothingElse) {
    Input input(format, counted(tissue(24)));
    Clip expected = denoise(input).clip;
    input.async_depth = 3;
    for (const int frame : {0, 9, 10}) {
        input.flags[frame] = QUELL_PUSH_BYPASS;
        expected[frame] = input.clip[frame];
    }
    EXPECT_TRUE(denoise(input).clip == expected);
}

TEST_F(Timelapse, NonFiniteAndHugeSamplesSpoilNoOtherFrame) {
    const Clip truth = tissue(24);
    Clip noisy = counted(truth);
    const double plain = gain_db(truth[20][0], noisy[20][0], denoise(format, noisy).clip[20][0]);
    noisy[9][0].at(10, 10) = NAN;
    noisy[11][0].at(50, 60) = 0x1p120;
    const Clip result = denoise(format, noisy).clip;
    EXPECT_TRUE(std::isnan(result[9][0].at(10, 10)));
    EXPECT_EQ(result[11][0].at(50, 60), 0x1p120);
    EXPECT_GT(gain_db(truth[20][0], noisy[20][0], result[20][0]), plain - 1);
}

TEST_F(Timelapse, SeededSizesAndFormats) {
    params.sigma = 10;
    for (unsigned seed = 0; seed < 8; seed++) {
        SCOPED_TRACE(testing::Message() << "seed " << seed);
        Random random(seed);
        const Format other(one_of(random, {"yuv410p", "rgba"}), between(random, 1, 140), between(random, 1, 40));
        params.span = between(random, 1, 20);
        const Clip flat(between(random, 1, 12), other.blank(120)), noisy = with_noise(other, flat, 10, seed);
        const Clip result = denoise(other, noisy).clip;
        for (int plane = 0; plane < 3; plane++)
            EXPECT_GT(gain_db(flat[0][plane], noisy[0][plane], result[0][plane]), 3);
    }
}

TEST_F(Timelapse, AWindowThatDoesNotFitIsRefusedAtTheStart) {
    params.span = 128;
    EXPECT_FALSE(create(quell_denoise_create, library, {Format("gbrpf32le", 8192, 8192), {}}, params));
    EXPECT_EQ(library.status, QUELL_ERROR_MEMORY);
    EXPECT_THAT(library.errors, testing::ElementsAre(testing::HasSubstr("memory")));
}

TEST_F(Timelapse, TheLogNamesTheOptionThatHelpsOnce) {
    const auto mentions = [&](const Input &input, const std::string &option) {
        library.log.clear();
        denoise(input);
        const size_t first = library.log.find(option);
        return (first != std::string::npos) + (first != library.log.rfind(option));
    };
    const Input dim(format, counted(tissue(20)));
    EXPECT_EQ(mentions(dim, "span="), 0);
    params.span = 0;
    EXPECT_EQ(mentions(dim, "span="), 1);
    EXPECT_EQ(mentions({format, counted(moving_scene(format, 20, 1, 12, 19))}, "span="), 0);
    EXPECT_EQ(mentions({format, with_noise(format, tissue(20), 0.03, 1)}, "span="), 0);

    const Format bytes("gray", side, side);
    Input sparse(bytes, counted(Clip(4, format.blank(0.2))));
    EXPECT_EQ(mentions(sparse, "output=float"), 1);
    EXPECT_EQ(mentions({bytes, dim.clip}, "output=float"), 0);
    sparse.output = QUELL_OUTPUT_FLOAT;
    EXPECT_EQ(mentions(sparse, "output=float"), 0);
}

// Small enough for a simulator.
TEST_F(Timelapse, TinyClipComesOutAlikeFromBothFormsOfTheKernels) {
    const Format small("grayf32le", 11, 9);
    const Input input(small, with_noise(small, Clip(3, small.blank(100)), 5, 1));
    params.preset = QUELL_PRESET_FAST;
    params.spikes = QUELL_SPIKES_REMOVE;
    params.span = 2;
    params.sigma = 5;
    const std::array results = {denoise_with(input, {false, {}, {}}), denoise_with(input, {true, {}, {}})};
    EXPECT_LT(largest_difference(results[0], results[1]), 0.05); // Sums are taken in another order.
    EXPECT_GT(gain_db(small.blank(100)[0], input.clip[1][0], results[1][1][0]), 6);
}

TEST_F(Timelapse, HeaveComesOutAlikeFromBothFormsOfTheKernels) {
    Clip truth = tissue(10);
    for (int frame = 1; frame < 10; frame++)
        for (int y = 0; y < side; y++)
            for (int x = 0; x < side; x++)
                truth[frame][0].at(x, y) =
                    reference::interpolate(truth[0][0], x + std::sin(frame) * std::sin(0.05 * y), y);
    const Input input(format, with_noise(format, truth, 0.5, 1));
    params.preset = QUELL_PRESET_FAST;
    params.span = 8;
    params.sigma = 0.5;
    // A tenth of the noise: sums are taken in another order, and the steps of the motion magnify that.
    EXPECT_LT(largest_difference(denoise_with(input, {false, {}, {}}), denoise_with(input, {true, {}, {}})), 0.05);
}

} // namespace
