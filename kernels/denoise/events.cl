// Puts back events: whatever an estimate has missed that is too large to be noise, at the size of a spot, a cell or a
// region. The residual is reduced on a pyramid. Where a level of it stands out, a gate opens, and the residual of the
// next finer level is added to the estimate. That is the frame's own light, so an event keeps its size and its moment.
//
// SIDES  1 if the means of the frames on two sides are given too. They find fainter events that last a few frames,
//        and steady what is put back, unless the frame differs from them.

// A level of the pyramid, without padding.
typedef struct {
    int start, width, height;
    float samples;   // The noise is that of a mean of this many.
    float threshold; // In deviations. A gate is half open there.
    int unused;
} Level;

typedef struct {
    float2 counts;  // Of the frames in each side.
    float2 weights; // Of each side in what is put back. The frame's own is the rest of 1.
} Sides;

// The frame and its sides together must stand this much further out, as they are three chances.
#define JOINT_MARGIN 0.7f
// Where the long window shows activity, little more evidence is needed.
#define ACTIVE_DISCOUNT 4.0f
// A frame that is this many deviations from a side is by itself.
#define APART 3.0f

#define EVENT_PARAMS                                                                                                   \
    global const float *frames, ulong frame, PaddedPlane plane, global const float *estimate,                          \
        global const float4 *context, Noise noise, Sides sides

// The residuals of the frame and of its two sides, in units of the noise; and the activity.
INLINE float4 residuals_at(int x, int y, EVENT_PARAMS) {
    const long index = plane.start + index_of(plane, x, y);
    float4 values = SIDES ? context[y * plane.width + x] : (float4)0.0f;
    values.x = (frames[frame + index] - estimate[index]) * (1.0f / noise.unit);
    return values;
}
#define EVENT_ARGS frames, frame, plane, estimate, context, noise, sides

// The variance is taken a third of the way from the estimate to what was seen, which makes the long tail of photon
// counts about as unlikely as a Gaussian's.
INLINE float squared_score(Noise noise, float level, float residual, float samples) {
    const float shift = noise.by_brightness ? 0.0f : residual * noise.unit * (1.0f / 3.0f);
    return residual * residual * samples / relative_variance(noise, level + shift);
}

// How far the gate is open, and how far the frame is by itself. `seen` is three residuals and the estimate's level.
INLINE float2 gates_for(float4 seen, float activity, Level level, Noise noise, Sides sides) {
    const float own = squared_score(noise, seen.w, seen.x, level.samples);
    const float alone = unit_range(sqrt(own) - level.threshold + 0.5f);
    if (!SIDES)
        return (float2)(alone, 1.0f);
    const float2 steps = seen.x - seen.yz;
    const float level_now = seen.w + (noise.by_brightness ? 0.0f : 0.5f * seen.x * noise.unit);
    const float2 distances = fabs(steps) * sqrt(sides.counts / (1.0f + sides.counts) *
                                                (level.samples / relative_variance(noise, level_now)));
    const float2 apart = (float2)(unit_range(distances.x - APART + 0.5f), unit_range(distances.y - APART + 0.5f));
    // A side that shows much more than the frame has an event of its own.
    const float2 shares = (float2)(unit_range(APART - distances.x), unit_range(APART - distances.y));
    const float joint = own + shares.x * squared_score(noise, seen.w, seen.y, level.samples * sides.counts.x) +
                        shares.y * squared_score(noise, seen.w, seen.z, level.samples * sides.counts.y);
    const float threshold = level.threshold + JOINT_MARGIN - ACTIVE_DISCOUNT * activity;
    return (float2)(max(alone, unit_range(0.5f * (sqrt(joint) - threshold) + 0.5f)), max(apart.x, apart.y));
}

// Reduction is by 1 3 3 1 along each axis. There is no residual outside the plane.
INLINE float tap_weight(int tap, int position, int size) {
    return is_inside(position, size) ? (tap == 0 || tap == 3 ? 0.125f : 0.375f) : 0.0f;
}

kernel void reduce_residuals(EVENT_PARAMS, global const float *ring, PaddedPlane brightness, int2 subsampling,
                             global float4 *pyramid, global float2 *gates, Level level) {
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= level.width || y >= level.height)
        return;
    float4 sum = 0.0f;
    UNROLL
    for (int tap = 0; tap < 16; tap++) {
        const int2 at = (int2)(2 * x - 1 + tap % 4, 2 * y - 1 + tap / 4);
        sum += tap_weight(tap % 4, at.x, plane.width) * tap_weight(tap / 4, at.y, plane.height) *
               residuals_at(fold(at.x, plane.width, BORDER_CLAMP), fold(at.y, plane.height, BORDER_CLAMP), EVENT_ARGS);
    }
    const float activity = sum.w;
    global const float *four = estimate + plane.start + index_of(plane, 2 * x, 2 * y);
    sum.w = noise.by_brightness ? brightness_at(ring, brightness, subsampling, 2 * (int2)(x, y) - SIDE / 2)
                                : 0.25f * (four[0] + four[1]) + 0.25f * (four[plane.pitch] + four[plane.pitch + 1]);
    pyramid[y * level.width + x] = sum;
    gates[y * level.width + x] = gates_for(sum, activity, level, noise, sides);
}

INLINE int index_in(Level level, int x, int y) {
    return level.start + fold(y, level.height, BORDER_CLAMP) * level.width + fold(x, level.width, BORDER_CLAMP);
}

kernel void reduce_level(global float4 *pyramid, global float2 *gates, Level finer, Level level, Noise noise,
                         Sides sides) {
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= level.width || y >= level.height)
        return;
    float4 sum = 0.0f;
    float weights = 0.0f;
    UNROLL
    for (int tap = 0; tap < 16; tap++) {
        const int2 at = (int2)(2 * x - 1 + tap % 4, 2 * y - 1 + tap / 4);
        const float weight = tap_weight(tap % 4, at.x, finer.width) * tap_weight(tap / 4, at.y, finer.height);
        sum += weight * pyramid[index_in(finer, at.x, at.y)];
        weights += weight;
    }
    sum.w /= weights;
    pyramid[index_in(level, x, y)] = sum;
    gates[index_in(level, x, y)] = gates_for(sum, 0.0f, level, noise, sides);
}

// Linear interpolation of a level, at a sample of the next finer one.
INLINE float4 enlarged(global const float4 *pyramid, Level level, int x, int y) {
    const int near_x = x >> 1, near_y = y >> 1, far_x = near_x + 2 * (x & 1) - 1, far_y = near_y + 2 * (y & 1) - 1;
    return 0.5625f * pyramid[index_in(level, near_x, near_y)] + 0.0625f * pyramid[index_in(level, far_x, far_y)] +
           0.1875f * (pyramid[index_in(level, far_x, near_y)] + pyramid[index_in(level, near_x, far_y)]);
}

// `coarser` is what the coarser levels add, and the gates of the next one.
INLINE float add_through_gate(float4 coarser, float4 residuals, Sides sides) {
    const float2 pulls = SIDES ? sides.weights * (1.0f - coarser.z) * (residuals.yz - residuals.x) : (float2)0.0f;
    return coarser.x + coarser.y * (residuals.x + pulls.x + pulls.y - coarser.x);
}

// Replaces a level's residuals with what is to be added so far, and with its gates. These are widened, as an event
// reaches further than its peak. The coarsest level has a `coarser` one of no width.
kernel void expand_level(global float4 *pyramid, global const float2 *gates, Level coarser, Level level, Sides sides) {
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= level.width || y >= level.height)
        return;
    const float4 above = coarser.width ? enlarged(pyramid, coarser, x, y) : (float4)0.0f;
    float2 widest = (float2)(0.0f, above.z);
    UNROLL
    for (int near = 0; near < 9; near++) {
        const float2 other = gates[index_in(level, x + near % 3 - 1, y + near / 3 - 1)];
        widest = other > widest ? other : widest;
    }
    global float4 *own = pyramid + index_in(level, x, y);
    *own = (float4)(add_through_gate(above, *own, sides), widest, 0.0f);
}

// Smoothing would lower the peak of a bright spot, so what a sample has beyond this many deviations stays with it.
#define BRIGHT 3.0f

INLINE float4 smoothed_part(float4 residuals, float level, Noise noise) {
    const float score = noise.by_brightness ? 0.0f : squared_score(noise, level, residuals.x, 1.0f);
    return score > BRIGHT * BRIGHT ? residuals * (BRIGHT * rsqrt(score)) : residuals;
}

// The padding of the result is its mirror image.
kernel void add_events(EVENT_PARAMS, global const float4 *pyramid, Level level, global float *result) {
    const int2 padded = (int2)(get_global_id(0), get_global_id(1)) - PAD;
    if (padded.x >= plane.width + PAD || padded.y >= plane.height + PAD)
        return;
    const int x = fold(padded.x, plane.width, BORDER_MIRROR), y = fold(padded.y, plane.height, BORDER_MIRROR);
    const float before = estimate[plane.start + index_of(plane, x, y)];
    const float4 above = enlarged(pyramid, level, x, y);
    float added = above.x;
    if (above.y > 0.0f) {
        float4 smooth = residuals_at(x, y, EVENT_ARGS);
        NO_UNROLL
        for (int near = 0; near < 9; near++) {
            const int2 at = (int2)(fold(x + near % 3 - 1, plane.width, BORDER_CLAMP),
                                   fold(y + near / 3 - 1, plane.height, BORDER_CLAMP));
            smooth += (near == 4  ? -0.75f
                       : near % 2 ? 0.125f
                                  : 0.0625f) *
                      smoothed_part(residuals_at(at.x, at.y, EVENT_ARGS),
                                    estimate[plane.start + index_of(plane, at.x, at.y)], noise);
        }
        added = add_through_gate(above, smooth, sides);
    }
    result[plane.start + index_of(plane, padded.x, padded.y)] = before + (is_finite(added) ? added * noise.unit : 0.0f);
}
