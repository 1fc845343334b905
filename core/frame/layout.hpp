#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "cl/opencl.hpp"
#include "quell/quell.h"

namespace quell {

/// Where a plane lies within a frame's bytes. Mirrors Plane in samples.cl.
struct Plane {
    cl_ulong offset;
    cl_int pitch, step; ///< In bytes.
    cl_int width, height;
    cl_int array, channel;
    cl_int shift;
    cl_float peak; ///< The largest code value.
};
static_assert(sizeof(Plane) == 40);

/// One block of the caller's memory, or one image. Mirrors Array in images.cl.
struct Array {
    cl_ulong offset;
    cl_int row_bytes, height;
    cl_int width, channels; ///< In texels, where it is an image.
};
static_assert(sizeof(Array) == 24);

/// Planes or arrays as a kernel's argument, which a GPU reads with no wait for memory. The missing ones are empty.
template <typename Part>
std::array<Part, QUELL_MAX_PLANES> by_value(const std::vector<Part> &parts) {
    std::array<Part, QUELL_MAX_PLANES> all{};
    std::ranges::copy(parts, all.begin());
    return all;
}

/// A checked format, and how a frame of it is packed into a device buffer: array after array, rows without padding.
class Layout {
public:
    explicit Layout(const quell_format &format);

    [[nodiscard]] const quell_format &format() const { return format_; }
    [[nodiscard]] const std::vector<Plane> &planes() const { return planes_; }
    [[nodiscard]] const std::vector<Array> &arrays() const { return arrays_; }
    [[nodiscard]] int plane_count() const { return format_.plane_count; }
    [[nodiscard]] int colour_plane_count() const { return format_.plane_count - (format_.has_alpha ? 1 : 0); }
    [[nodiscard]] size_t bytes() const { return bytes_; }
    [[nodiscard]] bool is_float() const;
    [[nodiscard]] bool is_grey_or_planar_rgb() const;
    [[nodiscard]] bool in_images() const { return format_.memory == QUELL_MEMORY_IMAGES; }
    /// Bits of an integer sample.
    [[nodiscard]] int depth() const { return format_.depth; }
    /// White in own units, with `bits` for the depth unless it is 0.
    [[nodiscard]] double full_scale(int bits) const;
    /// The encoding of samples in a buffer, as samples.cl names it.
    [[nodiscard]] int encoding() const;
    /// Whether the planes in the mask make up every byte of the arrays.
    [[nodiscard]] bool is_filled_by(unsigned plane_mask) const;

    /// The planes' even (0) or odd (1) rows, within the same bytes. A plane of one row has it in both fields.
    [[nodiscard]] Layout field(int parity) const;
    /// Planes of the same sizes, each as floats in an array of its own.
    [[nodiscard]] Layout as_floats() const;
    /// The same arrangement in native floats: every distance in bytes grows as a sample does.
    [[nodiscard]] Layout widened() const;

private:
    [[nodiscard]] int sample_bytes() const;
    void check_samples();
    void place_planes();

    quell_format format_;
    std::vector<Plane> planes_;
    std::vector<Array> arrays_;
    size_t bytes_ = 0;
};

/// Added to an encoding where kernels read the caller's images. Mirrors IN_IMAGES in samples.cl.
constexpr int encoding_in_images = 8;

constexpr bool has_plane(unsigned mask, int plane) {
    return ((mask >> plane) & 1U) != 0;
}

} // namespace quell
