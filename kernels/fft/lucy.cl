// The steps of Richardson-Lucy between its two convolutions, on canvases whose brightest sample is about 1:
//
//     estimate *= correlate(observed / convolve(estimate))
//
// `most` is beyond any ratio or estimate that a PSF without negative samples can lead to.

// A darker sample is lost in the transforms' rounding.
#define DARKEST 1e-6f

kernel void divide(global float4 *blurred, global const float4 *observed, ulong count, float most) {
    const size_t index = get_global_id(0);
    if (index >= count)
        return;
    const float4 wanted = observed[index], found = blurred[index];
    const float4 in_the_dark = wanted > DARKEST ? (float4)1.0f : (float4)0.0f;
    blurred[index] = found > DARKEST ? fmin(wanted / fmax(found, (float4)DARKEST), (float4)most) : in_the_dark;
}

INLINE float4 bounded(float4 estimate, float most) {
    return estimate > FLT_MIN / DARKEST ? fmin(estimate, (float4)most) : (float4)0.0f; // Subnormals are slow.
}

// Leaves the new estimate in both buffers. The one before the first is 1.
kernel void correct(global float4 *correction, global float4 *estimate, ulong count, float most, int is_first) {
    const size_t index = get_global_id(0);
    if (index >= count)
        return;
    const float4 corrected = bounded(is_first ? correction[index] : correction[index] * estimate[index], most);
    estimate[index] = corrected;
    correction[index] = corrected;
}

// The same, but there is an estimate from the first step on, and it goes on by `momentum` times its change since the
// `previous` step. A fall slows as it nears 0, from which no later product could raise a sample.
kernel void correct_and_go_on(global float4 *correction, global float4 *estimate, ulong count, float most, int is_first,
                              global float4 *previous, float momentum) {
    const size_t index = get_global_id(0);
    if (index >= count)
        return;
    const float4 corrected = bounded(correction[index] * estimate[index], most);
    const float4 rise = is_first ? (float4)0.0f : momentum * (corrected - previous[index]);
    const float4 ahead = bounded(rise < 0.0f ? corrected * (corrected / (corrected - rise)) : corrected + rise, most);
    previous[index] = corrected;
    estimate[index] = ahead;
    correction[index] = ahead;
}
