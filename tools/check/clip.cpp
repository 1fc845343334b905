#include "clip.hpp"

#include <cmath>
#include <random>

namespace check {
namespace {

constexpr int code_value = 257;

/// Ramps, squares and thin lines, in code values of 8 bits.
int scene(int plane, int x, int y) {
    const int ramp = std::abs((x + 2 * y + 40 * plane) % 160 - 80);
    const bool is_in_square = (x / 23 + y / 17) % 2 == 1;
    const bool is_on_line = (3 * x + y) % 61 < 4;
    return 50 + ramp + (is_in_square ? 40 : 0) + (is_on_line ? 30 : 0);
}

/// The sum of four bytes is close to normal. This has a deviation of 10 code values.
int noise(std::mt19937 &random) {
    const uint32_t bits = random();
    return 17 * (static_cast<int>((bits & 255) + (bits >> 8 & 255) + (bits >> 16 & 255) + (bits >> 24)) - 510);
}

} // namespace

Picture::Picture(int width, int height) : samples_(static_cast<size_t>(width) * height * 3 / 2) {
    quell_format_defaults(&format_, sizeof format_);
    format_.width = width;
    format_.height = height;
    format_.sample = QUELL_SAMPLE_U16;
    format_.plane_count = 3;
    for (const int plane : {1, 2})
        format_.planes[plane].log2_subsampling_x = format_.planes[plane].log2_subsampling_y = 1;
}

Picture Picture::of_pan(int width, int height, int number) {
    Picture picture(width, height);
    std::mt19937 random(number);
    auto sample = picture.samples_.begin();
    for (int plane = 0; plane < 3; plane++) {
        const int step = plane == 0 ? 1 : 2;
        for (int y = 0; y < height; y += step)
            for (int x = 0; x < width; x += step)
                *sample++ = static_cast<uint16_t>(code_value * scene(plane, x + 2 * number, y) + noise(random));
    }
    return picture;
}

quell_frame Picture::frame_at(void *memory) const {
    auto *const first = static_cast<uint16_t *>(memory);
    const ptrdiff_t width = format_.width, area = width * format_.height;
    return {.data = {first, first + area, first + area + area / 4}, .stride = {2 * width, width, width}, .image = {}};
}

Fingerprint fingerprint(const Picture &picture) {
    const double scale = 1 / (code_value * std::sqrt(picture.samples().size()));
    Fingerprint sums{};
    std::mt19937 random(1000); // Not a frame's seed, or the signs would follow its noise.
    for (const uint16_t sample : picture.samples()) {
        const uint32_t signs = random();
        for (size_t index = 0; index < sums.size(); index++)
            sums[index] += (signs >> index & 1) != 0 ? scale * sample : -scale * sample;
    }
    return sums;
}

double distance(const Fingerprint &one, const Fingerprint &other) {
    double sum = 0;
    for (size_t index = 0; index < one.size(); index++)
        sum += (one[index] - other[index]) * (one[index] - other[index]);
    return std::sqrt(sum / static_cast<double>(one.size()));
}

} // namespace check
