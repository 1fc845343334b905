// A caller's volume in host memory.
#pragma once

#include <functional>
#include <span>

#include "fft/transform.hpp"
#include "quell/volume.h"

namespace quell {

/// One number for each of x, y and z.
using Triple = std::array<int, 3>;

inline Triple sides_of(Size size) {
    return {size.width, size.height, size.depth};
}

inline cl_int4 to_argument(Triple triple) {
    return {{triple[0], triple[1], triple[2], 0}};
}

/// Calls `work` with each number below `count`, from several threads.
void in_parallel(int count, const std::function<void(int)> &work);

/// Of the finite samples.
struct SampleRange {
    float lowest = 0, highest = 0;
    bool is_all_finite = true;
};

class Volume {
public:
    /// Throws if it cannot be a volume. `name` is for the message.
    Volume(const quell_volume *volume, const char *name);

    [[nodiscard]] Size size() const { return {own_.width, own_.height, own_.depth}; }
    [[nodiscard]] quell_sample sample() const { return own_.sample; }
    [[nodiscard]] bool is_float() const { return own_.sample >= QUELL_SAMPLE_F16; }
    [[nodiscard]] int sample_bytes() const;
    /// 1 for floats.
    [[nodiscard]] float full_scale() const;
    [[nodiscard]] std::byte *at(int x, int y, int z) const;

    /// The samples of a row from `x` on.
    void read(int x, int y, int z, std::span<float> samples) const;
    [[nodiscard]] SampleRange range() const;
    /// Throws unless this can take the input's result.
    void require_output_of(const Volume &input) const;
    /// Gives this volume the NaNs and infinities of another, if it can hold them.
    void take_non_finite(const Volume &input) const;

private:
    quell_volume own_;
};

/// The power of two from which `largest` is 1 to 2 times as far from 0.
float unit_for(double largest);

} // namespace quell
