// Frame formats by their FFmpeg names, and frames of them as bytes.
#pragma once

#include <cstdint>
#include <string>

#include "quell/quell.h"
#include "reference/picture.hpp"

namespace support {

using reference::Clip;
using reference::Picture;
using reference::Plane;
using Bytes = std::vector<uint8_t>;

struct Format {
    /// Written from the formats' documentation, apart from the shim's own table.
    Format(const std::string &name, int width, int height, quell_memory memory = QUELL_MEMORY_HOST);

    [[nodiscard]] bool is_float() const { return raw.sample >= QUELL_SAMPLE_F16; }
    [[nodiscard]] double full_scale() const { return is_float() ? 1 : (1 << raw.depth) - 1; }
    [[nodiscard]] int sample_bytes() const;
    [[nodiscard]] int array_count() const;
    [[nodiscard]] int row_bytes(int array) const;
    [[nodiscard]] int rows(int array) const;
    [[nodiscard]] size_t frame_bytes() const;
    [[nodiscard]] Picture blank(double value = 0) const;
    /// The nearest value that a sample can hold.
    [[nodiscard]] double quantise(double value) const;

    /// As raw video: array after array, rows without padding.
    [[nodiscard]] Bytes pack(const Clip &clip) const;
    [[nodiscard]] Clip unpack(const Bytes &bytes) const;

    std::string name;
    quell_format raw{};
};

} // namespace support
