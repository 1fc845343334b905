// What both forms of shrink_cubes share. It cuts a canvas, mirrored at its ends, into cubes of 8 x 8 x 8 samples on a
// grid that starts `offset` before it, and for each cube:
//
//     variance = max(mean of `variances`, least)
//     gain     = by_pilot ? pilot^2 / (pilot^2 + noise) : term^2 > noise, where noise = wariness variance share
//     weight   = keeps_light ? 1 : 1 / (variance sum of gain^2 share)
//     sums    += weight inverse(gain terms), and weights += weight
//
// The terms are those of the cosine transform, and `shares` has a number for each frequency along y and x. The mean
// keeps a gain of 1. No two cubes of a grid share a sample, so there are no atomics, and each run gives the same bytes.
//
// IN_VECTORS  1 if a Line is eight numbers along x

#if IN_VECTORS
typedef float8 Line;
#else
typedef float Line;
#endif

#define SHRINK_PARAMS                                                                                                  \
    int4 size, int4 offset, global const float *source, global const float *pilot, global const float *variances,      \
        global const float *shares, float least, float wariness, int by_pilot, int keeps_light, int is_first,          \
        global float *sums, global float *weights

// cos(n pi / 16) / 2
#define COS1 0.490392640f
#define COS2 0.461939766f
#define COS3 0.415734806f
#define COS4 0.353553391f
#define COS5 0.277785117f
#define COS6 0.191341716f
#define COS7 0.097545161f

// The odd half of the transform, which is its own inverse.
INLINE void mix_odd(Line *odd) {
    const Line a = odd[0], b = odd[1], c = odd[2], d = odd[3];
    odd[0] = COS1 * a + COS3 * b + COS5 * c + COS7 * d;
    odd[1] = COS3 * a - COS7 * b - COS1 * c - COS5 * d;
    odd[2] = COS5 * a - COS1 * b + COS7 * c + COS3 * d;
    odd[3] = COS7 * a - COS5 * b + COS3 * c - COS1 * d;
}

// Of eight values that lie `step` apart.
INLINE void to_terms(Line *values, int step) {
    Line even[4], odd[4];
    UNROLL
    for (int n = 0; n < 4; n++) {
        even[n] = values[n * step] + values[(7 - n) * step];
        odd[n] = values[n * step] - values[(7 - n) * step];
    }
    mix_odd(odd);
    const Line outer = even[0] + even[3], inner = even[1] + even[2], far = even[0] - even[3], near = even[1] - even[2];
    even[0] = COS4 * (outer + inner);
    even[1] = COS2 * far + COS6 * near;
    even[2] = COS4 * (outer - inner);
    even[3] = COS6 * far - COS2 * near;
    UNROLL
    for (int k = 0; k < 4; k++) {
        values[2 * k * step] = even[k];
        values[(2 * k + 1) * step] = odd[k];
    }
}

INLINE void from_terms(Line *values, int step) {
    const Line outer = COS4 * (values[0] + values[4 * step]), inner = COS4 * (values[0] - values[4 * step]);
    const Line far = COS2 * values[2 * step] + COS6 * values[6 * step];
    const Line near = COS6 * values[2 * step] - COS2 * values[6 * step];
    const Line even[4] = {outer + far, inner + near, inner - near, outer - far};
    Line odd[4] = {values[step], values[3 * step], values[5 * step], values[7 * step]};
    mix_odd(odd);
    UNROLL
    for (int n = 0; n < 4; n++) {
        values[n * step] = even[n] + odd[n];
        values[(7 - n) * step] = even[n] - odd[n];
    }
}

// A pilot's term that is this small beside the noise gets no gain, as that would end in subnormals, which are slow.
#define NEGLIGIBLE 1e-6f

// `guide` is the pilot's term, or the source's own.
INLINE Line gain_of(Line guide, Line noise, int by_pilot) {
    const Line power = guide * guide;
    if (by_pilot)
        return power > NEGLIGIBLE * noise ? power / (power + noise) : (Line)0.0f;
    return power > noise ? (Line)1.0f : (Line)0.0f;
}
