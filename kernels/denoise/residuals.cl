// The pyramid of what an estimate has left of its frame. Where a level stands out from the noise, a gate opens.
//
// LONG  1 after a long window, which gives more gates for each place of 4x4 samples. They hold for the whole window,
//       and let through the first level, the second, the coarsest, and the full size. The coarsest stays shut beside
//       cells whose brightness has been fitted, so that none lends its light to a neighbour. The first may be open by
//       more than 1, which sharpens what passes.

// A level of the pyramid, without padding.
typedef struct {
    int start, width, height;
    float samples;   // The noise is that of a mean of this many.
    float threshold; // In deviations. A gate is half open there.
    int step;        // Samples of the plane for each of the level's.
} Level;

// Without a long window, a spot or cell that the estimate shows needs this many deviations less. Such places are few,
// and what is put back there makes no new shape.
#define OBJECT_DISCOUNT 1.3f
// After a long window, so does the finest level where the second is let through. The window has found a change there,
// and has fitted only a part of it.
#define REST_DISCOUNT 2.2f

#define EVENT_PARAMS                                                                                                   \
    global const float *frames, ulong frame, PaddedPlane plane, global const float *estimate, Noise noise
#define EVENT_ARGS frames, frame, plane, estimate, noise

// In units of the noise.
INLINE float residual_at(int x, int y, EVENT_PARAMS) {
    const long index = plane.start + index_of(plane, x, y);
    return (frames[frame + index] - estimate[index]) * (1.0f / noise.unit);
}

// The variance is taken a third of the way from the estimate to what was seen, which makes the long tail of photon
// counts about as unlikely as a Gaussian's.
INLINE float squared_score(Noise noise, float level, float residual, float samples) {
    const float shift = noise.by_brightness ? 0.0f : residual * noise.unit * (1.0f / 3.0f);
    return residual * residual * samples / relative_variance(noise, level + shift);
}

// From 0 to 1: whether the estimate's `height` at an entry of a level is half a deviation above the ring round it.
INLINE float object_at(int2 at, float height, Level level, EVENT_PARAMS) {
    const int2 ring[8] = {{4, 0}, {3, 3}, {0, 4}, {-3, 3}, {-4, 0}, {-3, -3}, {0, -4}, {3, -3}};
    float ground = 0.0f;
    UNROLL
    for (int index = 0; index < 8; index++) {
        const int2 near = at * level.step + (ring[index] + 1) * (level.step / 2);
        ground += 0.125f * estimate[plane.start + index_of(plane, fold(near.x, plane.width, BORDER_CLAMP),
                                                           fold(near.y, plane.height, BORDER_CLAMP))];
    }
    return unit_range(4.0f * (height - ground) / noise.unit * rsqrt(relative_variance(noise, ground)) - 1.0f);
}

// An entry of the pyramid is the residual, the estimate's level, the residual that may pass at the coarsest level, and
// the gate. Returns it with the last.
INLINE float4 with_gate(float4 entry, int2 at, Level level, float discount, EVENT_PARAMS) {
    const float excess =
        sqrt(squared_score(noise, entry.y, entry.x, level.samples)) - level.threshold + discount + 0.5f;
    const bool may_be_object = !LONG && !noise.by_brightness && excess > -OBJECT_DISCOUNT;
    entry.w = unit_range(excess + (may_be_object ? OBJECT_DISCOUNT * object_at(at, entry.y, level, EVENT_ARGS) : 0.0f));
    return entry;
}

// Reduction is by 1 3 3 1 along each axis, and repeats the edge. But there is no residual outside the plane, or the
// noise would be larger along it.
INLINE float4 tap_weights(int tap, int2 at, int width, int height) {
    const float weight = (tap % 4 % 3 ? 0.375f : 0.125f) * (tap / 4 % 3 ? 0.375f : 0.125f);
    return (float4)(is_inside(at.x, width) && is_inside(at.y, height) ? weight : 0.0f, weight, weight, 0.0f);
}

INLINE int index_in(Level level, int x, int y) {
    return level.start + fold(y, level.height, BORDER_CLAMP) * level.width + fold(x, level.width, BORDER_CLAMP);
}

// Linear interpolation of a level, at a sample of the next finer one.
INLINE float4 enlarged(global const float4 *pyramid, Level level, int x, int y) {
    const int near_x = x >> 1, near_y = y >> 1, far_x = near_x + 2 * (x & 1) - 1, far_y = near_y + 2 * (y & 1) - 1;
    return 0.5625f * pyramid[index_in(level, near_x, near_y)] + 0.0625f * pyramid[index_in(level, far_x, far_y)] +
           0.1875f * (pyramid[index_in(level, far_x, near_y)] + pyramid[index_in(level, near_x, far_y)]);
}

// The long window's gates have the size of the second level.
INLINE Level places_of(PaddedPlane plane) {
    return (Level){0, (plane.width + 3) / 4, (plane.height + 3) / 4, 0.0f, 0.0f, 4};
}

kernel void reduce_residuals(EVENT_PARAMS, global const float *ring, PaddedPlane brightness, int2 subsampling,
                             global const float4 *places, global float4 *pyramid, Level level) {
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= level.width || y >= level.height)
        return;
    float4 sum = 0.0f;
    UNROLL
    for (int tap = 0; tap < 16; tap++) {
        const int2 at = (int2)(2 * x - 1 + tap % 4, 2 * y - 1 + tap / 4);
        const int column = fold(at.x, plane.width, BORDER_CLAMP), row = fold(at.y, plane.height, BORDER_CLAMP);
        const float residual = residual_at(column, row, EVENT_ARGS);
        sum += tap_weights(tap, at, plane.width, plane.height) *
               (float4)(residual, estimate[plane.start + index_of(plane, column, row)], residual, 0.0f);
    }
    if (noise.by_brightness)
        sum.y = brightness_at(ring, brightness, subsampling, 2 * (int2)(x, y) - SIDE / 2);
    const float4 gates = LONG ? enlarged(places, places_of(plane), x, y) : (float4)0.0f;
    sum.z *= gates.z;
    const float discount = REST_DISCOUNT * unit_range(2.0f * gates.y);
    pyramid[y * level.width + x] = with_gate(sum, (int2)(x, y), level, discount, EVENT_ARGS);
}

kernel void reduce_level(EVENT_PARAMS, global float4 *pyramid, Level finer, Level level) {
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= level.width || y >= level.height)
        return;
    float4 sum = 0.0f;
    UNROLL
    for (int tap = 0; tap < 16; tap++) {
        const int2 at = (int2)(2 * x - 1 + tap % 4, 2 * y - 1 + tap / 4);
        sum += tap_weights(tap, at, finer.width, finer.height) * pyramid[index_in(finer, at.x, at.y)];
    }
    pyramid[index_in(level, x, y)] = with_gate(sum, (int2)(x, y), level, 0.0f, EVENT_ARGS);
}
