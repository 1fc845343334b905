#include "support/denoise.hpp"

#include <cmath>

#include "frame/stream.hpp"

namespace support {
namespace {

/// From 0 to 1.
double shade(int x, int y, unsigned seed) {
    constexpr int cell = 44;
    Random random(seed * 7919 + x / cell * 131 + y / cell);
    const double radius = between(random, 6, 18);
    const double tone = between(random, 0, 100) / 100.0;
    if (std::hypot(x % cell - cell / 2, y % cell - cell / 2) < radius)
        return tone;
    const double stripes = y % 88 < 12 ? 0.12 * std::sin(0.9 * x) : 0;
    return 0.5 + 0.35 * std::sin(0.021 * x + 0.013 * y + seed) + stripes;
}

} // namespace

Clip DenoiseTest::denoise_with(const Input &input, quell::Denoise::Overrides overrides) {
    const quell::Device device(defaults(quell_device_defaults));
    const quell::Layout layout(input.format.raw);
    quell::Stream stream(device, {layout, {}, (1U << layout.plane_count()) - 1, 0, QUELL_BORDER_DEFAULT},
                         [&](const quell::StreamSpec &part) {
                             return std::make_unique<quell::Denoise>(device, part, params, overrides);
                         });
    Clip result;
    const auto pull_all = [&] {
        for (const Frame frame(library, input.format, input.clip[0]); stream.ready(); result.push_back(frame.read()))
            stream.pull(*frame.get());
    };
    for (const Picture &picture : input.clip) {
        stream.push(*Frame(library, input.format, picture).get(), nullptr, 0);
        pull_all();
    }
    stream.end();
    pull_all();
    return result;
}

Clip moving_scene(const Format &format, int frames, double low, double high, int speed, unsigned seed) {
    Plane wide(format.raw.width + speed * frames, format.raw.height);
    for (int y = 0; y < wide.height; y++)
        for (int x = 0; x < wide.width; x++)
            wide.at(x, y) = low + (high - low) * shade(x, y, seed);
    Clip clip(frames, format.blank());
    for (int frame = 0; frame < frames; frame++) {
        for (int index = 0; index < format.raw.plane_count; index++) {
            const quell_plane &layout = format.raw.planes[index];
            Plane &plane = clip[frame][index];
            for (int y = 0; y < plane.height; y++)
                for (int x = 0; x < plane.width; x++)
                    plane.at(x, y) =
                        wide.at((x << layout.log2_subsampling_x) + speed * frame, y << layout.log2_subsampling_y);
        }
    }
    return clip;
}

void add_spot(Plane &plane, double x, double y, double width, double height) {
    for (int row = 0; row < plane.height; row++)
        for (int column = 0; column < plane.width; column++)
            if (const double distance = std::hypot(column - x, row - y) / width; distance < 6)
                plane.at(column, row) += height * std::exp(-0.5 * distance * distance);
}

Clip photographed(const Format &format, const Clip &photons, Camera camera, unsigned seed) {
    Random random(seed);
    std::normal_distribution<double> normal;
    return transformed(format, photons, [&](double expected) {
        const int count = expected > 0 ? std::poisson_distribution<int>(expected)(random) : 0;
        return camera.offset + camera.gain * count + camera.readnoise * normal(random);
    });
}

Clip with_coarse_noise(const Format &format, Clip clip, double deviation, unsigned seed) {
    Random random(seed);
    std::normal_distribution<double> normal(0, deviation / 2);
    for (Picture &picture : clip) {
        for (Plane &plane : picture) {
            Plane white(plane.width + 1, plane.height + 1);
            for (double &sample : white.samples)
                sample = normal(random);
            for (int y = 0; y < plane.height; y++)
                for (int x = 0; x < plane.width; x++)
                    plane.at(x, y) = format.quantise(plane.at(x, y) + white.at(x, y) + white.at(x + 1, y) +
                                                     white.at(x, y + 1) + white.at(x + 1, y + 1));
        }
    }
    return clip;
}

double gain_db(const Plane &truth, const Plane &noisy, const Plane &result) {
    return 20 * std::log10(rms_difference(truth, noisy) / rms_difference(truth, result));
}

double gain_db(const Clip &truth, const Clip &noisy, const Clip &result) {
    double before = 0, after = 0;
    for (size_t frame = 0; frame < truth.size(); frame++) {
        before += std::pow(rms_difference(truth[frame][0], noisy[frame][0]), 2);
        after += std::pow(rms_difference(truth[frame][0], result[frame][0]), 2);
    }
    return 10 * std::log10(before / after);
}

Plane mean_over_time(const Clip &clip) {
    Plane mean(clip[0][0].width, clip[0][0].height);
    for (const Picture &picture : clip)
        for (size_t index = 0; index < mean.samples.size(); index++)
            mean.samples[index] += picture[0].samples[index] / static_cast<double>(clip.size());
    return mean;
}

Plane cropped(const Plane &plane, int left, int top, int width, int height) {
    Plane part(width, height);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            part.at(x, y) = plane.at(left + x, top + y);
    return part;
}

} // namespace support
