#include "volume/volume.hpp"

#include <algorithm>
#include <atomic>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <future>

#include "base/error.hpp"

namespace quell {
namespace {

/// Memory sets the pace from here on.
constexpr int most_threads = 8;
constexpr int longest_side = 1 << 24;
constexpr uint16_t half_sign = 0x8000, half_infinity = 0x7c00, half_nan = 0x7e00;

template <typename Sample>
Sample sample_at(const std::byte *row, size_t x) {
    Sample sample{};
    std::memcpy(&sample, row + x * sizeof sample, sizeof sample);
    return sample;
}

float from_half(uint16_t bits) {
    const int magnitude = bits & ~half_sign;
    const int exponent = magnitude / 1024;
    const auto fraction = static_cast<float>(magnitude % 1024 + (exponent ? 1024 : 0));
    const float value = magnitude < half_infinity    ? std::ldexp(fraction, std::max(exponent, 1) - 25)
                        : magnitude == half_infinity ? INFINITY
                                                     : NAN;
    return bits & half_sign ? -value : value;
}

template <typename Sample>
void widen_by_integers(SampleRange &range, const std::byte *row, int count) {
    Sample lowest = std::numeric_limits<Sample>::max();
    Sample highest = 0;
    for (int x = 0; x < count; x++) {
        lowest = std::min(lowest, sample_at<Sample>(row, x));
        highest = std::max(highest, sample_at<Sample>(row, x));
    }
    range.lowest = std::min<float>(range.lowest, lowest);
    range.highest = std::max<float>(range.highest, highest);
}

void widen_by_floats(SampleRange &range, std::span<const float> samples) {
    SampleRange own = range;
    for (const float sample : samples) {
        if (std::isfinite(sample)) {
            own.lowest = std::min(own.lowest, sample);
            own.highest = std::max(own.highest, sample);
        } else {
            own.is_all_finite = false;
        }
    }
    range = own;
}

} // namespace

void in_parallel(int count, const std::function<void(int)> &work) {
    std::atomic<int> next = 0;
    const auto share = [&] {
        for (int index = next++; index < count; index = next++)
            work(index);
    };
    const int threads = std::min({count, most_threads, static_cast<int>(std::thread::hardware_concurrency())});
    std::vector<std::future<void>> helpers;
    while (std::ssize(helpers) + 1 < threads)
        helpers.push_back(std::async(share));
    share();
    for (std::future<void> &helper : helpers)
        helper.get();
}

Volume::Volume(const quell_volume *volume, const char *name) : own_(volume ? *volume : quell_volume{}) {
    require(own_.data != nullptr, "The ", name, " is null");
    require_range("sample", own_.sample, QUELL_SAMPLE_U8, QUELL_SAMPLE_F32);
    for (const int side : sides_of(size()))
        require(side >= 1 && side <= longest_side, "The ", name, " has a side of ", side, ", which must be from 1 to ",
                longest_side);
    const ptrdiff_t row_bytes = ptrdiff_t{own_.width} * sample_bytes();
    require((own_.height == 1 || std::abs(own_.row_stride) >= row_bytes) &&
                (own_.depth == 1 || std::abs(own_.slice_stride) >= row_bytes),
            "The ", name, " has strides of ", own_.row_stride, " and ", own_.slice_stride, ", but a row has ",
            row_bytes, " bytes");
}

int Volume::sample_bytes() const {
    return own_.sample == QUELL_SAMPLE_U8 ? 1 : own_.sample == QUELL_SAMPLE_F32 ? 4 : 2;
}

float Volume::full_scale() const {
    return is_float() ? 1 : own_.sample == QUELL_SAMPLE_U8 ? UINT8_MAX : UINT16_MAX;
}

std::byte *Volume::at(int x, int y, int z) const {
    return static_cast<std::byte *>(own_.data) + z * own_.slice_stride + y * own_.row_stride +
           ptrdiff_t{x} * sample_bytes();
}

void Volume::read(int x, int y, int z, std::span<float> samples) const {
    const std::byte *row = at(x, y, z);
    const auto each = [&](const auto &value_at) {
        for (size_t index = 0; index < samples.size(); index++)
            samples[index] = value_at(index);
    };
    if (own_.sample == QUELL_SAMPLE_U8)
        each([&](size_t index) { return sample_at<uint8_t>(row, index); });
    else if (own_.sample == QUELL_SAMPLE_U16)
        each([&](size_t index) { return sample_at<uint16_t>(row, index); });
    else if (own_.sample == QUELL_SAMPLE_F16)
        each([&](size_t index) { return from_half(sample_at<uint16_t>(row, index)); });
    else
        std::memcpy(samples.data(), row, samples.size_bytes());
}

SampleRange Volume::range() const {
    std::vector<SampleRange> slices(own_.depth, {FLT_MAX, -FLT_MAX});
    in_parallel(own_.depth, [&](int z) {
        std::vector<float> row(own_.width);
        for (int y = 0; y < own_.height; y++) {
            if (own_.sample == QUELL_SAMPLE_U8) {
                widen_by_integers<uint8_t>(slices[z], at(0, y, z), own_.width);
            } else if (own_.sample == QUELL_SAMPLE_U16) {
                widen_by_integers<uint16_t>(slices[z], at(0, y, z), own_.width);
            } else {
                read(0, y, z, row);
                widen_by_floats(slices[z], row);
            }
        }
    });
    const float lowest = std::ranges::min(slices, {}, &SampleRange::lowest).lowest;
    const float highest = std::ranges::max(slices, {}, &SampleRange::highest).highest;
    const bool is_all_finite = std::ranges::all_of(slices, &SampleRange::is_all_finite);
    return lowest <= highest ? SampleRange{lowest, highest, is_all_finite} : SampleRange{0, 0, false};
}

void Volume::require_output_of(const Volume &input) const {
    require(size() == input.size(), "The output is ", to_text(size()), ", but the input is ", to_text(input.size()));
    require(own_.data != input.own_.data, "The output must not overlap the input");
}

void Volume::take_non_finite(const Volume &input) const {
    in_parallel(is_float() ? own_.depth : 0, [&](int z) {
        std::vector<float> row(own_.width);
        for (int y = 0; y < own_.height; y++) {
            input.read(0, y, z, row);
            for (int x = 0; x < own_.width; x++) {
                if (std::isfinite(row[x]))
                    continue;
                const uint16_t half = std::isnan(row[x]) ? half_nan : half_infinity | (row[x] < 0 ? half_sign : 0);
                if (own_.sample == QUELL_SAMPLE_F16)
                    std::memcpy(at(x, y, z), &half, sizeof half);
                else
                    std::memcpy(at(x, y, z), &row[x], sizeof(float));
            }
        }
    });
}

float unit_for(double largest) {
    return static_cast<float>(std::ldexp(1, std::ilogb(std::clamp<double>(largest, FLT_MIN, 0x1p126))));
}

} // namespace quell
