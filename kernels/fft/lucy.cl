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

// Leaves the new estimate in both buffers.
kernel void correct(global float4 *correction, global float4 *estimate, ulong count, float most, int is_first) {
    const size_t index = get_global_id(0);
    if (index >= count)
        return;
    const float4 product = is_first ? correction[index] : correction[index] * estimate[index];
    const float4 bounded =
        product > FLT_MIN / DARKEST ? fmin(product, (float4)most) : (float4)0.0f; // Subnormals are slow.
    estimate[index] = bounded;
    correction[index] = bounded;
}
