// Steps towards the shift d for which picture(p) = reference(p + d). Needs shifts.cl.
//
// With g and f the gradients of the reference and the picture, and e their difference,
//
//     b = sum of g e,   H = sum of g f',   V = sum of |g e|^2,
//
// where b is H times the error of d, plus noise of about variance V on each axis. The two pictures' noise is
// independent, so it biases neither sum. A step is damped by V, and in the dark or on a blank picture there is hardly
// any.

// Smoothing makes about this many samples share their noise.
#define SHARING_SAMPLES 4.0f
// A squared shift, in samples, that is lost in the errors of interpolation.
#define LEAST_MISMATCH 0.02f
// The weights of the patches round one fall like a Gaussian with this deviation, in patches.
#define PATCH_REACH 0.8f

// Solves (H H + ridge) step = H b.
INLINE float2 damped_step(float2 b, float3 h, float ridge) {
    const float2 diagonal = h.xy * h.xy + h.z * h.z + ridge, pull = h.xy * b + h.z * b.yx;
    const float twist = h.z * (h.x + h.y);
    return (diagonal.yx * pull - twist * pull.yx) / (diagonal.x * diagonal.y - twist * twist);
}

// Sets `rows` to `factor` times their difference from `others`, less its mean.
INLINE void subtract_centred(Row rows[SIDE], const Row others[SIDE], float factor, local float *exchange) {
    EACH_ROW(row)
        rows[row] = factor * (rows[row] - others[row]);
    const float mean = mean_of(rows, exchange);
    EACH_ROW(row)
        rows[row] -= mean;
}

INLINE float mean_product(const Row a[SIDE], const Row b[SIDE], float scale, local float *exchange) {
    Row sum = 0.0f;
    EACH_ROW(row)
        sum += (scale * a[row]) * (scale * b[row]);
    return add_across(sum, exchange) * (1.0f / AREA);
}

// A block's b, H (xx, yy, xy) and V, over the variance of its own noise. The gradients of the reference come first,
// and may stand for those of the picture.
INLINE float8 compare_blocks(const Row errors[SIDE], const Row across[SIDE], const Row down[SIDE],
                             const Row own_across[SIDE], const Row own_down[SIDE], local float *exchange) {
    Row sizes[SIDE];
    EACH_ROW(row)
        sizes[row] = magnitude(errors[row]) + magnitude(across[row]) + magnitude(down[row]);
    const float scale = 1.0f / mean_of(sizes, exchange); // Keeps the products in range.
    float8 sums = 0.0f;
    sums.s0 = mean_product(across, errors, scale, exchange);
    sums.s1 = mean_product(down, errors, scale, exchange);
    sums.s2 = mean_product(across, own_across, scale, exchange);
    sums.s3 = mean_product(down, own_down, scale, exchange);
    sums.s4 = mean_product(down, own_across, scale, exchange);
    sums.s5 = 0.5f * (sums.s2 + sums.s3);
    if (own_across != across) {
        sums.s4 = 0.5f * (sums.s4 + mean_product(across, own_down, scale, exchange));
        sums.s5 = 0.5f * mean_product(across, across, scale, exchange);
        sums.s5 += 0.5f * mean_product(down, down, scale, exchange);
    }
    sums *= AREA / SHARING_SAMPLES / (mean_product(errors, errors, scale, exchange) + LEAST_MISMATCH * sums.s5);
    return is_finite(sums.s0 + sums.s1 + sums.s2 + sums.s3 + sums.s4 + sums.s5) ? sums : (float8)0.0f;
}

// A patch's step, from the comparisons of the patches round it. Steps are expected to have the variance `prior`.
INLINE float2 step_of_patch(global const float8 *comparisons, int2 patches, int2 patch, float prior) {
    float8 total = 0.0f;
    UNROLL
    for (int near = 0; near < 25; near++) {
        const int2 apart = (int2)(near % 5 - 2, near / 5 - 2), at = patch + apart;
        const float weight = exp((apart.x * apart.x + apart.y * apart.y) * (-0.5f / (PATCH_REACH * PATCH_REACH)));
        if (is_inside(at.x, patches.x) && is_inside(at.y, patches.y))
            total += weight * comparisons[at.y * patches.x + at.x] *
                     (float8)(1.0f, 1.0f, 1.0f, 1.0f, 1.0f, weight, 0.0f, 0.0f);
    }
    const float2 step = damped_step(total.s01, total.s234, total.s5 / prior);
    return is_finite(step.x + step.y) ? clamp(step, -2.0f, 2.0f) : (float2)0.0f;
}
