// The denoiser's stages against their references, each on a window and a noise model of the test's own.
#include <gtest/gtest.h>

#include "denoise/events.hpp"
#include "denoise/options.hpp"
#include "motion/reel.hpp"
#include "reference/classic.hpp"
#include "reference/events.hpp"
#include "reference/nlmeans.hpp"
#include "support/denoise.hpp"

using namespace support;

namespace {

constexpr double stage_deviation = 0.03;

/// A clip of floats from 0 to 1 in the ring, and the window of its middle frame.
class Bench {
public:
    Bench(const Format &format, Clip frames, quell_preset preset = QUELL_PRESET_BALANCED)
        : clip(std::move(frames)), source_(device, floats(format), 1, "the input"),
          reel_(device, source_, shape(format, preset), device.traits().gpu),
          search_(device, ring(),
                  {2 * preset_of(preset).radius, preset_of(preset).log2_motion_cell, ring().shape().coarsest_side, 1,
                   format.raw.plane_count == 1},
                  ring().launcher().kernel("find_motion")),
          preset(preset_of(preset)), result(ring().allocate_planes(device, "the result")) {
        const int count = static_cast<int>(clip.size());
        for (int frame = 0; frame < count; frame++) {
            for (size_t index = 0; const Plane &plane : clip[frame]) {
                const std::vector<float> samples(plane.samples.begin(), plane.samples.end());
                device.queue().enqueueWriteBuffer(source_.buffer(), CL_TRUE, source_.layout().planes()[index++].offset,
                                                  samples.size() * sizeof(float), samples.data());
            }
            reel_.store(frame);
        }
        window = search_.find(count / 2, count / 2, std::min((count - 1) / 2, this->preset.radius));
    }

    [[nodiscard]] const quell::FrameRing &ring() const { return reel_.ring(); }
    [[nodiscard]] const Picture &frame() const { return clip[window.frame]; }

    template <typename T>
    [[nodiscard]] std::vector<T> download(const cl::Buffer &buffer) const {
        std::vector<T> values(buffer.getInfo<CL_MEM_SIZE>() / sizeof(T));
        device.queue().enqueueReadBuffer(buffer, CL_TRUE, 0, values.size() * sizeof(T), values.data());
        return values;
    }

    [[nodiscard]] Picture read_result() const {
        const std::vector<float> values = download<float>(result);
        Picture picture = frame();
        for (int index = 0; Plane & plane : picture) {
            const quell::PaddedPlane &padded = ring().plane(index++);
            const float *first = &values[padded.start + size_t{quell::plane_padding} * (padded.pitch + 1)];
            for (int y = 0; y < plane.height; y++)
                std::copy_n(first + ptrdiff_t{y} * padded.pitch, plane.width, &plane.at(0, y));
        }
        return picture;
    }

    /// With the motion that the device found.
    [[nodiscard]] std::vector<reference::Neighbour> neighbours(int plane) const {
        std::vector<reference::Neighbour> found;
        const quell::MotionField field = window.motion;
        const int log2 = ring().subsampling(plane).s[0];
        for (int index = 0; const int offset : window.offsets) {
            const auto motion = [=, vectors = download<cl_int2>(window.vectors)](int left, int top) {
                const int column = std::clamp((left + 4) << log2 >> field.log2_cell, 0, field.columns - 1);
                const int row = std::clamp((top + 4) << log2 >> field.log2_cell, 0, field.rows - 1);
                const cl_int2 vector = vectors[(index * field.rows + row) * field.columns + column];
                return reference::Shift{vector.s[0] / (1 << log2), vector.s[1] / (1 << log2)};
            };
            found.push_back({clip[window.frame + offset][plane], motion, offset > 0 && frame().size() == 1});
            index++;
        }
        return found;
    }

    quell::Device device{defaults(quell_device_defaults)};
    Clip clip;

private:
    static quell::Layout floats(const Format &format) { return quell::Layout(format.raw).as_floats(); }

    static quell::Preset preset_of(quell_preset preset) {
        quell_denoise_params params = defaults(quell_denoise_defaults);
        params.preset = preset;
        return quell::preset_of(params);
    }

    static quell::FrameRing::Shape shape(const Format &format, quell_preset preset) {
        const int radius = preset_of(preset).radius;
        return {.planes = (1U << format.raw.plane_count) - 1,
                .opponents = false,
                .slots = 2 * radius + 1,
                .coarsest_side = 128 / radius,
                .border = QUELL_BORDER_MIRROR};
    }

    quell::Frames source_;
    quell::Reel reel_;
    quell::MotionSearch search_;

public:
    quell::Preset preset;
    cl::Buffer result;
    quell::Window window{};
};

Clip noisy_floats(const Format &format, int frames, unsigned seed) {
    const Format real("grayf32le", 1, 1);
    return with_noise(real, moving_scene(format, frames, 0.15, 0.85, 2, seed), stage_deviation, seed);
}

/// Noise that rises with the level, has a hump, and is stronger at low frequencies.
quell::NoiseModel bent_noise() {
    constexpr double variance = stage_deviation * stage_deviation;
    quell::NoiseModel model = {.gain = variance, .intercept = variance / 2, .least = 0.7 * variance, .level = 0.5};
    model.bend.points = {{0.2, 0.6}, {0.4, 1.5}, {0.8, 0.8}};
    for (int band = 0; band < quell::band_count; band++)
        model.spectrum[band] = 1.5F - 0.05F * static_cast<float>(band);
    return model;
}

double bent_variance(double level) {
    const double bend =
        0.6 + 0.9 * std::clamp((level - 0.2) / 0.2, 0.0, 1.0) - 0.7 * std::clamp((level - 0.4) / 0.4, 0.0, 1.0);
    return stage_deviation * stage_deviation * std::max(level + 0.5, 0.7) * bend;
}

/// Floats carry 24 bits, and a GPU's reciprocal 22.
void expect_close(const Plane &result, const Plane &expected, double deviations = 2e-3) {
    EXPECT_LT(largest_difference({{result}}, {{expected}}), deviations * stage_deviation);
}

TEST(Stages, ThresholdAndWienerPassesWithNeighbours) {
    const Format format("yuv420p", 48, 40);
    Bench bench(format, noisy_floats(format, 5, 1));
    quell::Shrinkage shrinkage(bench.device, bench.ring());
    const Plane brightness = reference::reduced(bench.frame()[0], 8);
    for (const int plane : {0, 1}) {
        const auto variance = [&](int left, int top, double mean) {
            const int x = std::clamp((left + 4) / 4, 0, brightness.width - 1);
            return bent_variance(plane ? brightness.at(x, std::clamp((top + 4) / 4, 0, brightness.height - 1)) : mean);
        };
        Plane pilot;
        for (const quell::Pass pass : {quell::Pass{4, false}, {8, true}}) {
            SCOPED_TRACE(testing::Message() << "plane " << plane << ", " << pass.phases << " phases");
            shrinkage.prepare(pass);
            shrinkage.run(pass, bench.window, shrinkage.subject(plane), bent_noise(), 1, bench.result);
            const Plane expected =
                reference::shrink(bench.frame()[plane], bench.neighbours(plane), {variance, bent_noise().whitening()},
                                  {pass.phases, pass.piloted ? &pilot : nullptr});
            pilot = bench.read_result()[plane];
            expect_close(pilot, expected);
        }
    }
}

TEST(Stages, LaterFramesOfATimeLapse) {
    const Format format("gray", 48, 40);
    Bench bench(format, noisy_floats(format, 5, 1));
    quell::Shrinkage shrinkage(bench.device, bench.ring());
    constexpr quell::Pass pass = {4, false};
    shrinkage.prepare(pass);
    shrinkage.run(pass, bench.window, shrinkage.subject(0), bent_noise(), 1, bench.result);
    const reference::BlockNoise noise = {[](int, int, double mean) { return bent_variance(mean); },
                                         bent_noise().whitening(), bent_noise().gain};
    expect_close(bench.read_result()[0],
                 reference::shrink(bench.frame()[0], bench.neighbours(0), noise, {pass.phases}));
}

TEST(Stages, StillPilotAndPassWithSimilarBlocks) {
    const Format format("gray", 45, 37);
    Bench bench(format, noisy_floats(format, 1, 2));
    const double variance = stage_deviation * stage_deviation;
    const quell::NoiseModel model = {.intercept = variance, .least = variance};
    quell::StillPilot(bench.device, bench.ring(), 7).run(bench.window, {{{model}}}, {1}, bench.result);
    const Plane pilot = bench.read_result()[0];
    const reference::Nlmeans options = {.patch = 5,
                                        .window = 15,
                                        .h = 0.75 * stage_deviation,
                                        .sigma = stage_deviation,
                                        .cutoff = 0,
                                        .measured_planes = {0}};
    Plane expected_pilot = pilot;
    for (int y = 0; y < pilot.height; y++)
        for (int x = 0; x < pilot.width; x++)
            expected_pilot.at(x, y) = reference::nlmeans(bench.clip, bench.clip, options, {0, 0, x, y}).low;
    expect_close(pilot, expected_pilot);

    quell::Shrinkage shrinkage(bench.device, bench.ring());
    constexpr quell::Pass pass = {16, true, true};
    shrinkage.prepare(pass);
    shrinkage.run(pass, bench.window, shrinkage.subject(0), model, 1, bench.result);
    const Plane expected = reference::shrink(
        bench.frame()[0], {}, {[&](int, int, double) { return variance; }, model.whitening()}, {16, &pilot, true});
    // Mirrored blocks tie along the edges, and either may be taken.
    expect_close(cropped(bench.read_result()[0], 8, 8, 29, 21), cropped(expected, 8, 8, 29, 21));
}

TEST(Stages, CoarseScale) {
    const Format format("gray", 77, 50);
    Bench bench(format, noisy_floats(format, 1, 3));
    quell::Shrinkage shrinkage(bench.device, bench.ring());
    bench.device.queue().enqueueCopyBuffer(bench.window.frames, bench.result, 0, 0,
                                           bench.result.getInfo<CL_MEM_SIZE>());
    quell::CoarseScale(bench.device, bench.ring(), shrinkage).run(bench.window, 0, bent_noise(), 1, 2, bench.result);

    quell::NoiseModel small;
    const auto passed = [](int band) {
        const double angle = std::numbers::pi * (4 * band + 1) / 16;
        return std::max(std::pow(std::sin(angle) / angle, 4), 0.01);
    };
    for (int band = 0; band < quell::band_count; band++)
        small.spectrum[band] = static_cast<float>(passed(band / 4) * passed(band % 4));
    const auto variance = [](int, int, double mean) { return bent_variance(mean) * 1.5 / 16 / 2; };
    expect_close(bench.read_result()[0], reference::without_blotches(bench.frame()[0], {variance, small.whitening()}));
}

TEST(Stages, Events) {
    const Format format("grayf32le", 77, 58);
    Plane estimate = moving_scene(format, 1, 0.2, 0.8)[0][0];
    // Pairs of cells that touch, one of them at the edge.
    for (const auto &[x, y] : {std::pair{40, 12}, {44, 13}, {20, 40}, {22, 44}, {75, 40}, {75, 44}})
        add_spot(estimate, x, y, 1.2, 0.4);
    for (const int y : {28, 31, 34, 37}) // Tiny packed ones.
        for (const int x : {48, 51, 54, 57})
            add_spot(estimate, x, y, 0.8, 0.3);
    Clip clip = with_noise(format, {{estimate}}, stage_deviation, 4);
    for (const auto &[x, y, width, height] :
         {std::array{9.0, 9.0, 1.0, 0.3}, {70.0, 20.0, 3.0, -0.06}, {30.0, 55.0, 9.0, 0.02}})
        add_spot(clip[0][0], x, y, width, height);
    Bench bench(format, {clip[0], {estimate}});
    const cl::Buffer planes = bench.ring().allocate_planes(bench.device, "the estimate");
    bench.device.queue().enqueueCopyBuffer(bench.window.frames, planes, bench.ring().start(1) * sizeof(float), 0,
                                           planes.getInfo<CL_MEM_SIZE>());
    quell::Window window = bench.window;
    window.starts.current = bench.ring().start(0);
    quell::NoiseModel model = bent_noise();
    model.spectrum = quell::NoiseModel::white();
    quell::Events(bench.device, bench.ring()).run(window, 0, model, true, planes, bench.result);

    const Plane expected = reference::with_events(clip[0][0], estimate, bent_variance, model.gain);
    EXPECT_GT(expected.at(9, 9) - estimate.at(9, 9), 0.2);
    expect_close(bench.read_result()[0], expected);
}

} // namespace
