// The networks work at half the size. Each of their samples is a quad: 2x2 samples of the first plane, and the colour
// that goes with each.
//
// COLOURS       1 or 3
// SUB_X, SUB_Y  the logarithms of the colour planes' subsampling

typedef struct {
    PaddedPlane of[3];
} Colours;

// What a format makes of a sample, in own units.
typedef struct {
    float white;
    float quantum; // The step between two code values. 0 for floats.
    float neutral; // The colour of grey.
} Range;

INLINE int2 subsampling_of(int colour) {
    return colour ? (int2)(SUB_X, SUB_Y) : (int2)0;
}

// The top left sample of a quad, in one of the planes.
INLINE int2 corner_of(int2 quad, int colour) {
    return (2 * quad) >> subsampling_of(colour);
}

INLINE float4 read_quad(global const float *frame, PaddedPlane plane, int colour, int2 quad) {
    const int2 corner = corner_of(quad, colour), step = (int2)1 >> subsampling_of(colour);
    global const float *upper = frame + plane.start + index_of(plane, corner.x, corner.y);
    global const float *lower = upper + step.y * plane.pitch;
    return (float4)(upper[0], upper[step.x], lower[0], lower[step.x]);
}

INLINE float mean_of_quad(float4 quad) {
    const float2 halves = 0.25f * quad.lo + 0.25f * quad.hi;
    return halves.x + halves.y;
}

// PoCL does not always inline vload8.
INLINE float8 eight_at(global const float *first) {
    return (float8)(four_at(first), four_at(first + 4));
}

// The means of four quads in a row of a colour plane.
INLINE float4 read_means(global const float *frame, PaddedPlane plane, int2 quad) {
    const int2 corner = corner_of(quad, 1);
    global const float *first = frame + plane.start + index_of(plane, corner.x, corner.y);
    if (SUB_X == 0) {
        const float8 columns = 0.25f * eight_at(first) + 0.25f * eight_at(first + (SUB_Y ? 0 : plane.pitch));
        return columns.even + columns.odd;
    }
    if (SUB_X == 1)
        return SUB_Y ? four_at(first) : 0.5f * four_at(first) + 0.5f * four_at(first + plane.pitch);
    float4 means = 0.0f;
    UNROLL
    for (int x = 0; x < 4; x++)
        means = (float4)(means.yzw, mean_of_quad(read_quad(frame, plane, 1, quad + (int2)(x, 0))));
    return means;
}

INLINE float sum_of_four(float4 values) {
    const float2 pair = values.lo + values.hi;
    return pair.x + pair.y;
}

INLINE float4 sizes_of_four(float4 values) {
    return as_float4(as_uint4(values) & 0x7fffffffu);
}

INLINE float8 sizes_of_eight(float8 values) {
    return as_float8(as_uint8(values) & 0x7fffffffu);
}

// NaN becomes -most.
INLINE float4 bounded(float4 values, float most) {
    const float4 raised = values > -most ? values : (float4)(-most);
    return raised < most ? raised : (float4)most;
}

INLINE float8 bounded_eight(float8 values, float most) {
    const float8 raised = values > -most ? values : (float8)(-most);
    return raised < most ? raised : (float8)most;
}
