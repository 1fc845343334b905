// Fields of shifts, which have one for each patch of the first plane, and blocks that are read between samples.

#define PATCH_SIDE 16

// A block is taken to stretch by no more than this share.
#define MOST_STRETCH 0.15f
// A cubic loses fine detail between the samples, and a group is interpolated twice. More of its bend makes up for that.
#define SHARPEN 1.24f

// A shift, and how it changes from one sample to the next.
typedef struct {
    float2 shift, across, down;
} Warp;

// Linear interpolation between the patches' centres, and on to the edges. `position` is in samples of the first plane.
INLINE Warp warp_at(global const float2 *field, int2 patches, float2 position) {
    const float2 place = clamp((position + 0.5f) * (1.0f / PATCH_SIDE), (float2)0.0f, convert_float2(patches)) - 0.5f;
    const int2 first = max(min(convert_int2(place), patches - 2), (int2)0), second = min(first + 1, patches - 1);
    const float2 share = place - convert_float2(first);
    global const float2 *upper = field + first.y * patches.x, *lower = field + second.y * patches.x;
    const float2 top = upper[second.x] - upper[first.x], bottom = lower[second.x] - lower[first.x];
    const float2 above = upper[first.x] + share.x * top, down = lower[first.x] + share.x * bottom - above;
    return (Warp){above + share.y * down,
                  clamp((top + share.y * (bottom - top)) * (1.0f / PATCH_SIDE), -MOST_STRETCH, MOST_STRETCH),
                  clamp(down * (1.0f / PATCH_SIDE), -MOST_STRETCH, MOST_STRETCH)};
}

// The mean over a patch of what warp_at() gives.
INLINE Warp warp_of_patch(global const float2 *field, int2 patches, int2 patch) {
    const int2 before = min(patch, (int2)1), after = min(patches - 1 - patch, (int2)1), steps = before + after;
    global const float2 *own = field + patch.y * patches.x + patch.x;
    const float2 left = own[-before.x] - *own, right = own[after.x] - *own;
    const float2 up = own[-before.y * patches.x] - *own, down = own[after.y * patches.x] - *own;
    return (Warp){
        *own + 0.125f * ((float)(before.x * after.x) * (left + right) + (float)(before.y * after.y) * (up + down)),
        (right - left) / (float)(PATCH_SIDE * max(steps.x, 1)), (down - up) / (float)(PATCH_SIDE * max(steps.y, 1))};
}

// A shift whose square is within `doubt` is the noise of its measurement, and would only blur a still picture.
INLINE float2 settled(float2 shift, float doubt) {
    const float square = shift.x * shift.x + shift.y * shift.y;
    return square > doubt ? shift * min(square / doubt - 1.0f, 1.0f) : (float2)0.0f;
}

// The cubic through four samples at -1 to 2, at the position t.
INLINE Row cubic_at(Row t, Row a, Row b, Row c, Row d) {
    const Row bend = 0.5f * ((a - b) + (c - b)), twist = (1.0f / 6.0f) * ((d - a) + 3.0f * (b - c));
    return b + t * ((c - b) + (t - 1.0f) * (SHARPEN * (bend + (t + 1.0f) * twist)));
}

// The block at `corner`, with each sample taken from where the warp leads, which is given for the block's centre.
INLINE void load_warped(Row rows[SIDE], global const float *samples, PaddedPlane plane, int2 corner, Warp warp) {
    const float2 whole = floor(warp.shift), share = warp.shift - whole;
    const int2 first =
        min(max(corner + convert_int2(whole) - 1, (int2)(-PAD)), (int2)(plane.width, plane.height) + PAD - SIDE - 3);
    const Row columns = COLUMN_NUMBERS - 0.5f * (SIDE - 1);
    const Row across = share.x + warp.across.x * columns, down = share.y + warp.across.y * columns;
    Row lines[SIDE + 3];
    UNROLL
    for (int y = 0; y < SIDE + 3; y++) {
        global const float *line = samples + index_of(plane, first.x, first.y + y);
        lines[y] = cubic_at(across + warp.down.x * (y - 0.5f * (SIDE + 2)), ROW_AT(line), ROW_AT(line + 1),
                            ROW_AT(line + 2), ROW_AT(line + 3));
    }
    EACH_ROW(row)
        rows[row] = cubic_at(down + warp.down.y * (row - 0.5f * (SIDE - 1)), lines[row], lines[row + 1], lines[row + 2],
                             lines[row + 3]);
}

// Weighs the samples at -1 to 2 for the position t. A cubic B-spline smooths. Unlike interpolation, it moves fine
// detail as far as coarse.
INLINE float4 spline_weights(float t) {
    const float s = 1.0f - t;
    return (float4)(s * s * s, (3.0f * t - 6.0f) * t * t + 4.0f, (3.0f * s - 6.0f) * s * s + 4.0f, t * t * t) / 6.0f;
}
