// Explicit vectors in local memory, for the kernels that are written for CPUs.

#define VECTOR 8
#define WHOLE_VECTORS(count) (((count) + VECTOR - 1) / VECTOR * VECTOR)

// The vector that starts at any float. Only `packed` may lower a type's alignment.
typedef struct __attribute__((packed, aligned(4))) {
    float8 vector;
} Unaligned;
#define AT(pointer) (((local Unaligned *)(pointer))->vector)

// 2^-exponent to 3 parts in a million, or 0 past the limit.
INLINE float8 weight_of(float8 exponent, float limit) {
    const float rounder = 0x1.8p23f; // Adding it leaves the nearest integer in the low bits.
    const float8 rounded = exponent + rounder;
    const float8 f = exponent - (rounded - rounder);
    const float8 power = (((0.009582856f * f - 0.05590644f) * f + 0.240241f) * f - 0.6931242f) * f + 1.0f;
    return as_float8((as_uint8(power) - (as_uint8(rounded) << 23)) & as_uint8(exponent <= limit));
}
