#include "frame/layout.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/arithmetic.hpp"
#include "base/error.hpp"

namespace quell {
namespace {

constexpr int max_side = 1 << 24; // Keeps the bytes of a row within an int.
constexpr int max_step = 8;
constexpr int max_log2_subsampling = 4;
constexpr size_t array_alignment = 256;
constexpr int encoding_swapped = 4;

void check_plane(const quell_plane &plane) {
    require_range("A plane's array", plane.array, 0, QUELL_MAX_PLANES - 1);
    require_range("A plane's step", plane.step, 1, max_step);
    require_range("A plane's offset", plane.offset, 0, plane.step - 1);
    require_range("A plane's log2_subsampling_x", plane.log2_subsampling_x, 0, max_log2_subsampling);
    require_range("A plane's log2_subsampling_y", plane.log2_subsampling_y, 0, max_log2_subsampling);
}

bool overlap(const quell_plane &a, const quell_plane &b) {
    return a.array == b.array && (a.offset - b.offset) % std::gcd(a.step, b.step) == 0;
}

} // namespace

Layout::Layout(const quell_format &format) : format_(format) {
    require_range("The frame's width", format.width, 1, max_side);
    require_range("The frame's height", format.height, 1, max_side);
    require_range("plane_count", format.plane_count, format.has_alpha ? 2 : 1, QUELL_MAX_PLANES);
    require_range("colour", format.colour, QUELL_COLOUR_YUV, QUELL_COLOUR_RGB);
    require_range("memory", format.memory, QUELL_MEMORY_HOST, QUELL_MEMORY_IMPORTED);
    require_range("transfer", format_.transfer, QUELL_TRANSFER_DISPLAY, QUELL_TRANSFER_LINEAR);
    require(format_.reserved == 0, "reserved must be 0");
    check_samples();
    place_planes();
}

void Layout::check_samples() {
    require_range("sample", format_.sample, QUELL_SAMPLE_U8, QUELL_SAMPLE_F32);
    require(!(in_images() && format_.big_endian), "Images have the device's byte order: big_endian must be 0");
    const int stored_bits = 8 * sample_bytes();
    require_range("shift", format_.shift, 0, is_float() ? 0 : stored_bits - 1);
    require_range("depth", format_.depth, 0, stored_bits - format_.shift);
    if (format_.depth == 0)
        format_.depth = stored_bits - format_.shift;
}

void Layout::place_planes() {
    for (int index = 0; index < plane_count(); index++) {
        const quell_plane &plane = format_.planes[index];
        check_plane(plane);
        for (int earlier = 0; earlier < index; earlier++)
            require(!overlap(plane, format_.planes[earlier]), "Planes ", earlier, " and ", index, " overlap");
        const int width = divide_up(format_.width, 1 << plane.log2_subsampling_x);
        const int height = divide_up(format_.height, 1 << plane.log2_subsampling_y);
        planes_.push_back({.offset = static_cast<cl_ulong>(plane.offset) * sample_bytes(),
                           .pitch = 0,
                           .step = plane.step * sample_bytes(),
                           .width = width,
                           .height = height,
                           .array = plane.array,
                           .channel = plane.offset,
                           .shift = format_.shift,
                           .peak = static_cast<float>(full_scale(0))});

        arrays_.resize(std::max<size_t>(arrays_.size(), plane.array + 1));
        Array &array = arrays_[plane.array];
        require(array.height == 0 || array.height == height, "The planes in array ", plane.array, " differ in height");
        require(!in_images() || array.height == 0 || (array.width == width && array.channels == plane.step),
                "The planes in image ", plane.array, " differ in width or step");
        array = {.offset = 0,
                 .row_bytes = std::max(array.row_bytes, width * planes_.back().step),
                 .height = height,
                 .width = width,
                 .channels = plane.step};
    }
    for (Array &array : arrays_) {
        require(array.height > 0, "The planes must use arrays from 0 up, without a gap");
        array.offset = bytes_;
        bytes_ += round_up(static_cast<size_t>(array.row_bytes) * array.height, array_alignment);
    }
    for (Plane &plane : planes_) {
        plane.offset += arrays_[plane.array].offset;
        plane.pitch = arrays_[plane.array].row_bytes;
    }
}

bool Layout::is_float() const {
    return format_.sample == QUELL_SAMPLE_F16 || format_.sample == QUELL_SAMPLE_F32;
}

bool Layout::is_grey_or_planar_rgb() const {
    const auto is_alone = [&](const Plane &plane) { return plane.step == sample_bytes(); };
    return (plane_count() == 1 || format_.colour == QUELL_COLOUR_RGB) && std::ranges::all_of(planes_, is_alone);
}

int Layout::sample_bytes() const {
    if (format_.sample == QUELL_SAMPLE_U8)
        return 1;
    return format_.sample == QUELL_SAMPLE_F32 ? 4 : 2;
}

double Layout::full_scale(int bits) const {
    return is_float() ? 1 : (1 << (bits ? bits : depth())) - 1;
}

int Layout::encoding() const {
    const bool swapped = sample_bytes() > 1 && (format_.big_endian != 0) != (std::endian::native == std::endian::big);
    return format_.sample + (swapped && !in_images() ? encoding_swapped : 0);
}

Layout Layout::field(int parity) const {
    const auto rows = [&](int height) { return std::max((height + 1 - parity) / 2, 1); };
    Layout field = *this;
    field.format_.height = rows(format_.height);
    for (Plane &plane : field.planes_) {
        plane.offset += plane.height > 1 ? parity * plane.pitch : 0;
        plane.pitch *= 2;
        plane.height = rows(plane.height);
    }
    return field;
}

Layout Layout::as_floats() const {
    quell_format format = format_;
    format.sample = QUELL_SAMPLE_F32;
    format.depth = format.shift = 0;
    format.big_endian = std::endian::native == std::endian::big;
    format.memory = QUELL_MEMORY_HOST;
    for (int index = 0; index < plane_count(); index++)
        format.planes[index] = {index, 0, 1, format.planes[index].log2_subsampling_x,
                                format.planes[index].log2_subsampling_y};
    Layout floats(format);
    for (int index = 0; index < plane_count(); index++) // A field's subsampled planes may be a row short.
        floats.planes_[index].height = planes_[index].height;
    return floats;
}

Layout Layout::widened() const {
    const int factor = static_cast<int>(sizeof(float)) / sample_bytes();
    Layout wide = *this;
    wide.format_.sample = QUELL_SAMPLE_F32;
    wide.format_.depth = 8 * sizeof(float);
    wide.format_.shift = 0;
    wide.format_.big_endian = std::endian::native == std::endian::big;
    for (Plane &plane : wide.planes_) {
        plane.offset *= factor;
        plane.pitch *= factor;
        plane.step *= factor;
        plane.shift = 0;
    }
    for (Array &array : wide.arrays_) {
        array.offset *= factor;
        array.row_bytes *= factor;
    }
    wide.bytes_ *= factor;
    return wide;
}

bool Layout::is_filled_by(unsigned plane_mask) const {
    size_t missing = 0;
    for (const Array &array : arrays_)
        missing += static_cast<size_t>(array.row_bytes) * array.height;
    for (int index = 0; index < plane_count(); index++)
        if (has_plane(plane_mask, index))
            missing -= static_cast<size_t>(planes_[index].width) * planes_[index].height * sample_bytes();
    return missing == 0;
}

} // namespace quell
