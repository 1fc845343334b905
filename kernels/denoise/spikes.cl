// Takes out spikes: single samples that stand far beyond all their neighbours, which do not rise with them as they
// would under any lens. A spike gets the median of its four nearest neighbours.

// In deviations of the noise.
#define SPIKE 3.5f
// The four neighbours of the sharpest spot that is still sampled, with a deviation of 0.6 samples, rise this much for
// each unit by which its peak rises above them.
#define OPTICAL_RISE 0.33f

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

INLINE float without_spike(global const float *centre, PaddedPlane plane, int2 at, Noise noise, float frames) {
    const float4 nearest = cross_at(centre, plane, at, 1);
    const float near = median_of_four(nearest), rise = *centre - near, relative = rise / noise.unit;
    const float score = relative * relative * frames;
    if (!(score > SPIKE * SPIKE * least_variance(noise, fmin(near, *centre), fmax(near, *centre))) &&
        !noise.by_brightness)
        return *centre;
    const float variance = noise.by_brightness ? 1.0f : relative_variance(noise, near + rise * (1.0f / 3.0f));
    const int2 across = steps_within(at.x, plane.width, 1), down = steps_within(at.y, plane.height, 1) * plane.pitch;
    const float4 corners = (float4)(centre[down.x + across.x], centre[down.x + across.y], centre[down.y + across.x],
                                    centre[down.y + across.y]);
    const bool is_beyond_all = all((*centre - (float8)(nearest, corners)) * relative > 0.0f);
    const float near_rise = near - median_of_four(cross_at(centre, plane, at, 2));
    return score > SPIKE * SPIKE * variance && is_beyond_all && near_rise / rise < OPTICAL_RISE ? near : *centre;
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
