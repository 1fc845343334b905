// Footprints: the shapes in which the light changes. The mean does not show where one cell ends and the next begins, so
// a line would spread an answer over both. The window does show it, as only one of them moves with that answer.
//
// So each sample of half the size gets the slope of a regression over the window: of the finest scale against SMOOTH,
// its blur. That slope is over 1 inside a cell that answers, and 0 beside it. Times the frame's own residual under the
// same blur, it gives the sample's change. The lines then fit what is left. Needs brightness.cl.

// A slope is taken over no less than this share of the noise's variance. Chance would make it huge where little varies.
#define LEAST_VARIANCE 0.7f

// The covariance of the finest scale and SMOOTH, from the variances of both and of their difference.
INLINE float covariance_of(float finest, float smooth, float detail) {
    return 0.5f * (finest + smooth - detail);
}

INLINE float variance_at(int index, int2 at, VARIATION_PARAMS) {
    const PaddedPlane plane = scales[variation.first_scale + index].plane;
    return variances[plane.start + index_of(plane, at.x, at.y)];
}

// The noise's part is taken out of both the covariance and the variance.
INLINE float slope_at(int2 at, VARIATION_PARAMS) {
    const float smooth = variance_at(SMOOTH, at, VARIATION_ARGS);
    const float chance = smooth / ratios_at(SMOOTH, at, VARIATION_ARGS).x;
    const float together =
        covariance_of(variance_at(0, at, VARIATION_ARGS), smooth, variance_at(DETAIL, at, VARIATION_ARGS));
    const float shared =
        covariance_of(variation.noise_shares[0], variation.noise_shares[SMOOTH], variation.noise_shares[DETAIL]);
    return (together - chance * shared / variation.noise_shares[SMOOTH]) /
           max(smooth - chance, LEAST_VARIANCE * chance);
}

// One item for each of the moments. `followed` has the share of the change that each place takes.
kernel void follow_footprints(VARIATION_PARAMS, global const Moments *moments, int2 half_size,
                              global const float *followed, int2 size, global float *changes) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (at.x >= half_size.x || at.y >= half_size.y)
        return;
    const float share = unit_range(WIDENING * doubled(followed, size, at));
    float change = 0.0f;
    if (share > 0.0f) {
        EACH_LONG(25, tap)
            change += smoothing_weight(tap % 5) * smoothing_weight(tap / 5) *
                      ENTRY(moments, half_size, at + (int2)(tap % 5 - 2, tap / 5 - 2)).y;
        change *= share * slope_at(at, VARIATION_ARGS);
    }
    changes[at.y * half_size.x + at.x] = is_finite(change) ? change : 0.0f;
}

// One item for each place. Takes from its line the one that fits the changes.
kernel void refit_lines(global const Place *places, global const float2 *ties, int2 size, global const Moments *moments,
                        global const float *changes, int2 half_size, global float4 *lines) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const int entry = at.y * size.x + at.x;
    if (at.x >= size.x || at.y >= size.y || lines[entry].w == 0.0f)
        return;
    Moments own = (Moments)(places[entry].moments.x, 0.0f, places[entry].moments.z, 0.0f);
    EACH_LONG(36, tap) {
        const int2 near = 2 * at - 2 + (int2)(tap % 6, tap / 6);
        const float change = binomial_weight(tap % 6) * binomial_weight(tap / 6) * ENTRY(changes, half_size, near);
        own += (Moments)(0.0f, change, 0.0f, change * (ENTRY(moments, half_size, near).x - own.x));
    }
    const float2 line = fit_line(own, ties[entry].x, ties[entry].y, FAINT * places[entry].variance);
    lines[entry] -= (float4)(is_finite(line.x + line.y) ? lines[entry].z * line : (float2)0.0f, 0.0f, 0.0f);
}
