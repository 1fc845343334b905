// What the bilateral kernels share. With u the guide (or else the frame) times a scale that holds sigmaR:
//
//     w(x, q) = 2^-(falloff . q^2 + sum over the joint planes of (u(x + q) - u(x))^2)
//     out(x)  = v(x) + sum of w * (v(x + q) - v(x)) / sum of w                   v is the frame itself
//
// GPU  0 on a CPU
// PTX  1 on NVIDIA's compiler

// All layers at one place.
typedef struct {
    float layers[LAYERS];
} Sample;

// The sum of weights, then that of changes for each member.
#if JOINT == 1
typedef float2 Sums;
#define OWN_WEIGHT (float2)(1.0f, 0.0f)
#else
typedef float4 Sums;
#define OWN_WEIGHT (float4)(1.0f, 0.0f, 0.0f, 0.0f)
#endif

INLINE float power_of_two(float exponent) {
#if PTX // native_exp2 spends three more instructions on subnormal results.
    __asm__("ex2.approx.ftz.f32 %0, %0;" : "+f"(exponent));
    return exponent;
#elif GPU
    return native_exp2(exponent);
#else // PoCL would call a function. Smaller weights would make slow subnormal products.
    return weight_of((Vector)-exponent, 60.0f).x;
#endif
}

// `exponent` is the spatial part, with its sign.
INLINE float weight_between(Sample centre, Sample neighbour, float exponent) {
    UNROLL
    for (int layer = 0; layer < JOINT; layer++) {
        const float difference = neighbour.layers[layer] - centre.layers[layer];
        exponent = mad(-difference, difference, exponent);
    }
    return power_of_two(exponent);
}

// Adds a pair to the sums of `centre` if `sign` is 1, and to those of `neighbour` if it is -1.
INLINE Sums add_pair(Sums sums, Sample centre, Sample neighbour, float weight, float sign) {
    const float *from = centre.layers + FIRST_VALUE_LAYER, *to = neighbour.layers + FIRST_VALUE_LAYER;
    sums.x += weight;
    sums.y = mad(sign * weight, to[0] - from[0], sums.y);
#if JOINT > 1
    sums.z = mad(sign * weight, to[1] - from[1], sums.z);
#endif
#if JOINT > 2
    sums.w = mad(sign * weight, to[2] - from[2], sums.w);
#endif
    return sums;
}

// Reads `count` samples down from (x, top).
INLINE void read_column(Sample *samples, int count, int job, int x, int top, SEARCH_PARAMS) {
    UNROLL
    for (int layer = 0; layer < LAYERS; layer++) {
        Plane plane = layer_plane(job, layer, SEARCH_ARGS);
        WITH_FIXED_ARRAY(plane, (layer < FIRST_VALUE_LAYER ? GUIDE : SOURCE))
            UNROLL
        for (int row = 0; row < count; row++)
            samples[row].layers[layer] = layer_sample(layer, plane, 0, x, top + row, search.scales.x, SEARCH_ARGS);
    }
}

// Writes the results for rows `first` to `count` - 1 of a column that starts at (x, top), as far as the plane goes.
INLINE void write_column(const Sample *centres, const Sums *sums, int first, int count, int job, int x, int top,
                         SEARCH_PARAMS) {
    const float scale = GUIDED ? 1.0f : search.scales.x, inverse = 1.0f / scale;
    UNROLL
    for (int member = 0; member < JOINT; member++) {
        const Plane plane = planes[jobs[job].planes[member]];
        const int end = x < plane.width ? plane.height - top : 0;
        UNROLL
        for (int row = 0; row < count; row++) {
            const float change = ((const float *)(sums + row))[1 + member] / sums[row].x;
            if (row < first || row >= end)
                continue;
            if (IS_FLOAT(SOURCE))
                write_result(plane, x, top + row, current_sample(plane, x, top + row, SEARCH_ARGS), change, scale,
                             SEARCH_ARGS);
            else
                write_sample(target, SOURCE, plane, x, top + row, 0.0f,
                             (centres[row].layers[FIRST_VALUE_LAYER + member] + change) * inverse);
        }
    }
}
