// Explicit vectors in local memory, for the kernels that are written for CPUs.
//
// VECTOR  floats in one: 8 or 16

#if VECTOR == 16
typedef float16 Vector;
#define as_vector as_float16
#define bits_of as_uint16
#else
typedef float8 Vector;
#define as_vector as_float8
#define bits_of as_uint8
#endif

#define WHOLE_VECTORS(count) (((count) + VECTOR - 1) / VECTOR * VECTOR)

// The vector that starts at any float. Only `packed` may lower a type's alignment.
typedef struct __attribute__((packed, aligned(4))) {
    Vector vector;
} Unaligned;
#define AT(pointer) (((local Unaligned *)(pointer))->vector)

#define MOST_TOGETHER 4

// Turns each exponent into 2^-exponent, to 3 parts in a million, or into 0 past its limit. Every step waits for the one
// before, and a CPU looks too little ahead to fill that time. So several vectors take each step together.
INLINE void to_weights(Vector *values, const float *limits, int count) {
    const float rounder = 0x1.8p23f; // Adding it leaves the nearest integer in the low bits.
    const float terms[4] = {-0.05590644f, 0.240241f, -0.6931242f, 1.0f};
    Vector rounded[MOST_TOGETHER], fractions[MOST_TOGETHER], powers[MOST_TOGETHER];
    EACH_OF(count, index)
        rounded[index] = values[index] + rounder;
    EACH_OF(count, index) {
        fractions[index] = values[index] - (rounded[index] - rounder);
        powers[index] = 0.009582856f;
    }
    EACH_OF(4, term)
        EACH_OF(count, index)
            powers[index] = powers[index] * fractions[index] + terms[term];
    EACH_OF(count, index)
        values[index] = as_vector((bits_of(powers[index]) - (bits_of(rounded[index]) << 23)) &
                                  bits_of(values[index] <= limits[index]));
}

INLINE Vector weight_of(Vector exponent, float limit) {
    to_weights(&exponent, &limit, 1);
    return exponent;
}
