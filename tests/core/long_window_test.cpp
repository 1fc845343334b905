// The long window, and the events after it, against their references.
#include <gtest/gtest.h>

#include "denoise/events.hpp"
#include "denoise/long_window.hpp"
#include "reference/long_window.hpp"
#include "reference/planes.hpp"
#include "support/denoise.hpp"

using namespace support;

namespace {

constexpr int window_width = 96, window_height = 112;

/// A quarter of the scene, with a case for each of the window's rules.
double photons_in_quarter(int x, int y, int frame) {
    const auto disc = [&](int left, int top, double radius) { return std::hypot(x - left, y - top) <= radius ? 1 : 0; };
    const double response = std::exp(-((frame + 4) % 9) / 3.0);
    if (y >= 34) // Tiny cells, closely packed.
        return x % 4 % 3 == 0 && y % 4 % 3 == 0 ? 8 : 30 + ((x / 4 + y / 4) % 3 == 0) * 15 * response;
    return 20 + disc(9, 9, 4) * (15 + 12 * response) + disc(38, 24, 7) * 110 - disc(26, 8, 5) * (10 - 6 * response) +
           disc(6, 26, 1.5) * (frame % 2) * 14 + disc(18, 24, 12) * frame / 16.0 +
           disc(40, 5, 2) * (40 + 30 * response) + disc(43, 8, 2) * 50;
}

/// Each frame is its own mirror image, noise and all, so that no motion can be found.
std::vector<Plane> mirrored_frames(int count) {
    const Format quarter("grayf32le", window_width / 2, window_height / 2);
    Clip photons;
    for (int frame = 0; frame < count; frame++)
        photons.push_back({reference::plane_of(window_width / 2, window_height / 2,
                                               [&](int x, int y) { return photons_in_quarter(x, y, frame); })});
    std::vector<Plane> frames;
    for (const Picture &picture : photographed(quarter, photons, {1, 0, 1}, 1))
        frames.push_back(reference::plane_of(window_width, window_height, [&](int x, int y) {
            return reference::read(picture[0], x, y, reference::Border::mirror);
        }));
    return frames;
}

TEST(LongWindow, FollowsItsReference) {
    constexpr int span = 16, count = 24;
    const std::vector<Plane> frames = mirrored_frames(count);
    const reference::PhotonNoise noise = {1, 1};
    const reference::LongResult expected = reference::long_window(frames, span / 8, noise);

    quell::Device device(defaults(quell_device_defaults));
    const quell::Layout layout(Format("grayf32le", window_width, window_height).raw);
    const quell::Frames source(device, layout.as_floats(), 1, "the input");
    const quell::Launcher launcher(device, device.traits().gpu);
    quell::FrameRing ring(
        device, launcher, source,
        {.planes = 1, .opponents = false, .slots = 1, .coarsest_side = 128, .border = QUELL_BORDER_MIRROR});
    quell::ClassicStage classic(device, ring, 1);
    quell::LongWindow stage(device, ring, source, classic, nullptr, span, true);
    const auto upload = [&](const Plane &plane) {
        const std::vector<float> samples(plane.samples.begin(), plane.samples.end());
        device.queue().enqueueWriteBuffer(source.buffer(), CL_TRUE, 0, samples.size() * sizeof(float), samples.data());
    };
    // A short window that agrees leaves the choice to the long one.
    const cl::Buffer estimate = ring.allocate_planes(device, "the estimate");
    const size_t bytes = estimate.getInfo<CL_MEM_SIZE>();
    upload(expected.apart);
    ring.store(0);
    device.queue().enqueueCopyBuffer(ring.buffer(), estimate, 0, 0, bytes);
    for (int frame = 0; frame < count; frame++) {
        upload(frames[frame]);
        stage.accept(frame);
    }
    ring.store(count - 1);

    const quell::Window window = {count - 1, {}, ring.buffer(), {}, ring.buffer(), {}};
    const quell::NoiseModel model = {.gain = noise.gain, .intercept = noise.intercept, .least = 1, .level = 20};
    const cl::Buffer result = ring.allocate_planes(device, "the result");
    stage.open(window);
    stage.run(window, 0, model, 1, estimate);
    quell::Events(device, ring, stage.gates()).run(window, 0, model, false, estimate, result);

    const auto difference = [&](const cl::Buffer &buffer, const Plane &plane) {
        std::vector<float> values(bytes / sizeof(float));
        device.queue().enqueueReadBuffer(buffer, CL_TRUE, 0, bytes, values.data());
        const Plane found = reference::plane_of(window_width, window_height, [&](int x, int y) {
            return values[(y + quell::plane_padding) * ring.plane(0).pitch + x + quell::plane_padding];
        });
        return largest_difference({{found}}, {{plane}});
    };
    const Plane with_events = reference::with_events(
        frames.back(), expected.apart, [&](double level) { return noise.at(level); }, 1, &expected.gates);
    // A fiftieth of the noise. The gates are steep, and so magnify the rounding of floats.
    EXPECT_LT(difference(estimate, expected.apart), 0.1);
    EXPECT_LT(difference(result, with_events), 0.1);
    EXPECT_GT(difference(estimate, expected.apart), 0) << "The short window was taken everywhere";
    EXPECT_GT(difference(estimate, expected.fitted), 1) << "No cells were kept apart";
    for (const Plane *gate :
         {&expected.gates.full, &expected.gates.fine, &expected.gates.middle, &expected.gates.region})
        EXPECT_TRUE(mean(*gate) > 0 && mean(*gate) < 0.9) << mean(*gate);
}

} // namespace
