// Running the denoiser, and clips whose truth is known.
#pragma once

#include <gtest/gtest.h>

#include "denoise/denoise.hpp"
#include "support/library.hpp"
#include "support/scenes.hpp"

namespace support {

class DenoiseTest : public testing::Test {
protected:
    Output denoise(const Format &format, const Clip &clip) { return denoise({format, clip}); }
    Output denoise(const Input &input) {
        return run(library, create(quell_denoise_create, library, input, params), input);
    }
    /// Through the internals, with what the C API cannot choose.
    Clip denoise_with(const Input &input, quell::Denoise::Overrides overrides);

    Library library;
    quell_denoise_params params = defaults(quell_denoise_defaults);
};

class EachMethodTest : public DenoiseTest, public testing::WithParamInterface<quell_denoise_method> {
protected:
    EachMethodTest() { params.method = GetParam(); }
};

inline auto each_method() {
    return testing::Values(QUELL_DENOISE_CLASSIC, QUELL_DENOISE_LEARNED);
}

inline std::string method_name(const testing::TestParamInfo<quell_denoise_method> &test) {
    return test.param == QUELL_DENOISE_CLASSIC ? "classic" : "learned";
}

/// An expected failure: `value` should be above `wanted`, and so far is only above `reached`.
inline void expect_shortfall(double value, double wanted, double reached) {
    EXPECT_GT(value, reached);
    EXPECT_LE(value, wanted) << "The limit is met now, so make this a plain check";
}

/// Smooth shading, discs and a band of stripes between `low` and `high`, moving left by `speed` samples a frame.
Clip moving_scene(const Format &format, int frames, double low, double high, int speed = 1, unsigned seed = 0);

/// Adds a Gaussian spot with the deviation `width`.
void add_spot(Plane &plane, double x, double y, double width, double height);

/// What a camera gives for a clip of expected photon counts.
struct Camera {
    double gain, offset, readnoise;
};
Clip photographed(const Format &format, const Clip &photons, Camera camera, unsigned seed);

/// Noise whose neighbours correlate by 0.5.
Clip with_coarse_noise(const Format &format, Clip clip, double deviation, unsigned seed);

/// By how many dB the result is closer to the truth than the noisy plane.
double gain_db(const Plane &truth, const Plane &noisy, const Plane &result);

/// The same over all frames' first planes.
double gain_db(const Clip &truth, const Clip &noisy, const Clip &result);

/// Of the first planes.
Plane mean_over_time(const Clip &clip);

Plane cropped(const Plane &plane, int left, int top, int width, int height);

} // namespace support
