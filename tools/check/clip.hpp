#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include <quell/quell.h>

namespace check {

/// A frame of 4:2:0 in 16 bits, with its planes one after another.
class Picture {
public:
    Picture(int width, int height);

    /// A frame of a noisy pan. It is made with integers alone, so it is the same on every machine.
    static Picture of_pan(int width, int height, int number);

    [[nodiscard]] const quell_format &format() const { return format_; }
    [[nodiscard]] const std::vector<uint16_t> &samples() const { return samples_; }
    [[nodiscard]] size_t bytes() const { return samples_.size() * sizeof(uint16_t); }
    /// A frame of this format in other memory.
    [[nodiscard]] quell_frame frame_at(void *memory) const;
    [[nodiscard]] quell_frame frame() { return frame_at(samples_.data()); }

private:
    quell_format format_{};
    std::vector<uint16_t> samples_;
};

/// Sums of a picture's samples under random signs, in code values of 8 bits. Two pictures differ by about the same root
/// mean square as their fingerprints do, wherever the differences lie.
using Fingerprint = std::array<double, 12>;

Fingerprint fingerprint(const Picture &picture);
double distance(const Fingerprint &one, const Fingerprint &other);

} // namespace check
