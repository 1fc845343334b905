// Takes out spikes: one or two samples that stand far beyond all their neighbours, which do not rise with them as they
// would under any lens or along a line. A spike gets the median of its four nearest neighbours.

// In deviations of the noise.
#define SPIKE 3.5f
// The four neighbours of the sharpest spot that is still sampled, with a deviation of 0.6 samples, rise this much for
// each unit by which its peak rises above them.
#define OPTICAL_RISE 0.33f
// A neighbour goes with a sample if it has this share of its rise.
#define COMPANION_RISE 0.5f

INLINE float median_of_four(float4 values) {
    const float2 low = fmin(values.lo, values.hi), high = fmax(values.lo, values.hi);
    return 0.5f * fmax(low.x, low.y) + 0.5f * fmin(high.x, high.y);
}

// At an edge, the neighbour on the other side stands in.
INLINE int2 steps_within(int position, int size, int distance) {
    const int back = position >= distance ? -distance : 0, on = position + distance < size ? distance : 0;
    return (int2)(back ? back : on, on ? on : back);
}

INLINE float4 cross_at(global const float *centre, PaddedPlane plane, int2 at, int distance) {
    const int2 across = steps_within(at.x, plane.width, distance);
    const int2 down = steps_within(at.y, plane.height, distance) * plane.pitch;
    return (float4)(centre[across.x], centre[across.y], centre[down.x], centre[down.y]);
}

// The neighbours of a sample that lie beyond `limit`, above it if `side` is 1 and below if it is -1. `last` is set to
// one of them.
INLINE int count_beyond(global const float *centre, PaddedPlane plane, int2 at, float limit, float side, int2 *last) {
    int count = 0;
    for (int near = 0; near < 9; near++) {
        const int2 step = (int2)(near % 3 - 1, near / 3 - 1);
        if (near != 4 && is_inside(at.x + step.x, plane.width) && is_inside(at.y + step.y, plane.height) &&
            side * (centre[step.y * plane.pitch + step.x] - limit) > 0.0f) {
            count++;
            *last = step;
        }
    }
    return count;
}

// Whether a sample beyond the limit is alone there, or one of a pair.
INLINE bool is_isolated(global const float *centre, PaddedPlane plane, int2 at, float limit, float side) {
    int2 step = 0;
    const int count = count_beyond(centre, plane, at, limit, side, &step);
    if (count != 1)
        return count == 0;
    return count_beyond(centre + step.y * plane.pitch + step.x, plane, at + step, limit, side, &step) == 1;
}

INLINE float without_spike(global const float *centre, PaddedPlane plane, int2 at, Noise noise, float frames) {
    const float near = median_of_four(cross_at(centre, plane, at, 1)), rise = *centre - near,
                relative = rise / noise.unit;
    const float score = relative * relative * frames;
    if (!(score > SPIKE * SPIKE * least_variance(noise, fmin(near, *centre), fmax(near, *centre))) &&
        !noise.by_brightness)
        return *centre;
    const float variance = noise.by_brightness ? 1.0f : relative_variance(noise, near + rise * (1.0f / 3.0f));
    const float near_rise = near - median_of_four(cross_at(centre, plane, at, 2));
    const bool is_spike = score > SPIKE * SPIKE * variance && near_rise / rise < OPTICAL_RISE &&
                          is_isolated(centre, plane, at, near + COMPANION_RISE * rise, rise > 0.0f ? 1.0f : -1.0f);
    return is_spike ? near : *centre;
}

// The plane is a mean of `averaged` frames.
kernel void remove_spikes(global const float *from, ulong start, PaddedPlane plane, int border, Noise noise,
                          global const float *averaged, global float *to) {
    const int x = get_global_id(0) - PAD;
    for (int y = ITEM_TOP - PAD; y < min(ITEM_TOP + ITEM_ROWS - PAD, plane.height + PAD) && x < plane.width + PAD;
         y++) {
        const int2 at = (int2)(fold(x, plane.width, border), fold(y, plane.height, border));
        global const float *centre = from + start + plane.start + index_of(plane, at.x, at.y);
        const float value = noise.unit > 0.0f ? without_spike(centre, plane, at, noise, *averaged) : *centre;
        to[start + plane.start + index_of(plane, x, y)] =
            border == BORDER_ZERO && (at.x != x || at.y != y) ? 0.0f : value;
    }
}
