#include "support/formats.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

namespace support {
namespace {

struct Description {
    quell_sample sample;
    int depth, shift;
    std::vector<quell_plane> planes;
    quell_colour colour = QUELL_COLOUR_YUV;
    bool alpha = false;
};

std::vector<quell_plane> planar(int count, int log2_x = 0, int log2_y = 0) {
    std::vector<quell_plane> planes = {
        {0, 0, 1, 0, 0}, {1, 0, 1, log2_x, log2_y}, {2, 0, 1, log2_x, log2_y}, {3, 0, 1, 0, 0}};
    planes.resize(count);
    return planes;
}

/// Offsets are those of G, B, R and A.
std::vector<quell_plane> packed(const std::vector<int> &offsets, int step) {
    std::vector<quell_plane> planes(offsets.size());
    std::ranges::transform(offsets, planes.begin(), [&](int offset) { return quell_plane{0, offset, step, 0, 0}; });
    return planes;
}

const Description &describe(const std::string &name) {
    constexpr auto u8 = QUELL_SAMPLE_U8;
    constexpr auto u16 = QUELL_SAMPLE_U16;
    constexpr auto rgb = QUELL_COLOUR_RGB;
    static const std::vector<quell_plane> semi_planar = {{0, 0, 1, 0, 0}, {1, 0, 2, 1, 1}, {1, 1, 2, 1, 1}};
    static const std::map<std::string, Description> table = {
        {"gray", {u8, 8, 0, planar(1)}},
        {"gray12", {u16, 12, 0, planar(1)}},
        {"gray16", {u16, 16, 0, planar(1)}},
        {"grayf16", {QUELL_SAMPLE_F16, 16, 0, planar(1)}},
        {"grayf32", {QUELL_SAMPLE_F32, 32, 0, planar(1)}},
        {"gray10", {u16, 10, 0, planar(1)}},
        {"ya16", {u16, 16, 0, packed({0, 1}, 2), QUELL_COLOUR_YUV, true}},
        {"yuv410p", {u8, 8, 0, planar(3, 2, 2)}},
        {"yuv420p", {u8, 8, 0, planar(3, 1, 1)}},
        {"yuvj422p", {u8, 8, 0, planar(3, 1, 0)}},
        {"yuv444p", {u8, 8, 0, planar(3)}},
        {"yuv420p10", {u16, 10, 0, planar(3, 1, 1)}},
        {"yuv422p12", {u16, 12, 0, planar(3, 1, 0)}},
        {"yuv420p16", {u16, 16, 0, planar(3, 1, 1)}},
        {"yuva420p", {u8, 8, 0, planar(4, 1, 1), QUELL_COLOUR_YUV, true}},
        {"nv12", {u8, 8, 0, semi_planar}},
        {"p010", {u16, 10, 6, semi_planar}},
        {"yuyv422", {u8, 8, 0, {{0, 0, 2, 0, 0}, {0, 1, 4, 1, 0}, {0, 3, 4, 1, 0}}}},
        {"uyvy422", {u8, 8, 0, {{0, 1, 2, 0, 0}, {0, 0, 4, 1, 0}, {0, 2, 4, 1, 0}}}},
        {"gbrp", {u8, 8, 0, planar(3), rgb}},
        {"gbrp14", {u16, 14, 0, planar(3), rgb}},
        {"gbrap10", {u16, 10, 0, planar(4), rgb, true}},
        {"gbrpf32", {QUELL_SAMPLE_F32, 32, 0, planar(3), rgb}},
        {"gbrapf32", {QUELL_SAMPLE_F32, 32, 0, planar(4), rgb, true}},
        {"rgb24", {u8, 8, 0, packed({1, 2, 0}, 3), rgb}},
        {"bgr0", {u8, 8, 0, packed({1, 0, 2}, 4), rgb}},
        {"rgba", {u8, 8, 0, packed({1, 2, 0, 3}, 4), rgb, true}},
        {"bgra", {u8, 8, 0, packed({1, 0, 2, 3}, 4), rgb, true}},
        {"rgb48", {u16, 16, 0, packed({1, 2, 0}, 3), rgb}},
        {"rgba64", {u16, 16, 0, packed({1, 2, 0, 3}, 4), rgb, true}},
    };
    return table.at(name.ends_with("le") || name.ends_with("be") ? name.substr(0, name.size() - 2) : name);
}

int reduced(int size, int log2) {
    return (size + (1 << log2) - 1) >> log2;
}

/// Calls `visit(sample, index of its first byte)` for each sample of a clip.
template <typename ClipType, typename Visit>
void for_each_sample(const Format &format, ClipType &clip, const Visit &visit) {
    for (size_t frame = 0; frame < clip.size(); frame++) {
        for (int index = 0; index < format.raw.plane_count; index++) {
            const quell_plane &place = format.raw.planes[index];
            size_t start = frame * format.frame_bytes();
            for (int array = 0; array < place.array; array++)
                start += static_cast<size_t>(format.row_bytes(array)) * format.rows(array);
            auto &plane = clip[frame][index];
            const size_t pitch = format.row_bytes(place.array);
            const size_t bytes = format.sample_bytes();
            for (size_t y = 0; y < static_cast<size_t>(plane.height); y++)
                for (size_t x = 0; x < static_cast<size_t>(plane.width); x++)
                    visit(plane.samples[y * plane.width + x],
                          start + y * pitch + (place.offset + x * place.step) * bytes);
        }
    }
}

double from_half(uint32_t bits) {
    const int exponent = static_cast<int>(bits >> 10 & 31);
    const double size = exponent ? std::ldexp(1024 + (bits & 1023), exponent - 25) : std::ldexp(bits & 1023, -24);
    return bits >> 15 ? -size : size;
}

uint32_t to_half(double value) {
    const int exponent = std::max(std::ilogb(value), -14);
    const auto size =
        static_cast<uint32_t>(((exponent + 14) << 10) + std::lrint(std::ldexp(std::abs(value), 10 - exponent)));
    return size | (value < 0 ? 1U << 15 : 0);
}

} // namespace

Format::Format(const std::string &name, int width, int height, quell_memory memory) : name(name) {
    const Description &description = describe(name);
    quell_format_defaults(&raw, sizeof raw);
    raw.width = width;
    raw.height = height;
    raw.sample = description.sample;
    raw.depth = description.depth;
    raw.shift = description.shift;
    raw.big_endian = name.ends_with("be");
    raw.colour = description.colour;
    raw.memory = memory;
    raw.plane_count = static_cast<int>(description.planes.size());
    raw.has_alpha = description.alpha;
    std::ranges::copy(description.planes, std::begin(raw.planes));
}

int Format::sample_bytes() const {
    return (raw.depth + raw.shift + 7) / 8;
}

int Format::array_count() const {
    return raw.planes[raw.plane_count - 1].array + 1;
}

int Format::row_bytes(int array) const {
    int samples = 0;
    for (int index = 0; index < raw.plane_count; index++)
        if (const quell_plane &plane = raw.planes[index]; plane.array == array)
            samples = std::max(samples, reduced(raw.width, plane.log2_subsampling_x) * plane.step);
    return samples * sample_bytes();
}

int Format::rows(int array) const {
    return reduced(raw.height, std::ranges::find(raw.planes, array, &quell_plane::array)->log2_subsampling_y);
}

size_t Format::frame_bytes() const {
    size_t bytes = 0;
    for (int array = 0; array < array_count(); array++)
        bytes += static_cast<size_t>(row_bytes(array)) * rows(array);
    return bytes;
}

Picture Format::blank(double value) const {
    Picture picture;
    for (int index = 0; index < raw.plane_count; index++)
        picture.emplace_back(reduced(raw.width, raw.planes[index].log2_subsampling_x),
                             reduced(raw.height, raw.planes[index].log2_subsampling_y), value);
    return picture;
}

double Format::quantise(double value) const {
    if (raw.sample == QUELL_SAMPLE_F16)
        return from_half(to_half(value));
    return is_float() ? static_cast<float>(value) : std::clamp(std::round(value), 0.0, full_scale());
}

Bytes Format::pack(const Clip &clip) const {
    Bytes bytes(clip.size() * frame_bytes());
    const int size = sample_bytes();
    for_each_sample(*this, clip, [&](double sample, size_t at) {
        uint32_t bits = 0;
        if (is_float())
            bits = size == 2 ? to_half(sample) : std::bit_cast<uint32_t>(static_cast<float>(sample));
        else
            bits = static_cast<uint32_t>(sample) << raw.shift;
        for (int byte = 0; byte < size; byte++)
            bytes[at + (raw.big_endian ? size - 1 - byte : byte)] = bits >> 8 * byte;
    });
    return bytes;
}

Clip Format::unpack(const Bytes &bytes) const {
    Clip clip(bytes.size() / frame_bytes(), blank());
    const int size = sample_bytes();
    for_each_sample(*this, clip, [&](double &sample, size_t at) {
        uint32_t bits = 0;
        for (int byte = 0; byte < size; byte++)
            bits |= uint32_t{bytes[at + (raw.big_endian ? size - 1 - byte : byte)]} << 8 * byte;
        if (is_float())
            sample = size == 2 ? from_half(bits) : std::bit_cast<float>(bits);
        else
            sample = bits >> raw.shift;
    });
    return clip;
}

} // namespace support
