// Chooses between the results of the long window and of the short one, and tells events.cl what else the window shows.
// The long one is the better, except where something has moved.

// The results may differ by this share of the noise's variance, which is about twice what the short window leaves of
// it. From twice that on, the short one is taken.
#define AGREEMENT 0.25f
// In deviations, how far the scatter of the groups must exceed that of noise. A spot that shows in the mean is a likely
// place for events, and needs less.
#define ACTIVE 4.2f
#define SPOT_DISCOUNT 2.4f

// For each block, the squared difference of the results over the variance of the noise.
kernel void compare_results(global const float *lasting, global const float *brief, PaddedPlane plane, Noise noise,
                            global const float *ring, PaddedPlane brightness, int2 subsampling,
                            global float *differences, int2 cells) {
    DECLARE_EXCHANGE;
    const int2 cell = min((int2)(BLOCK_NUMBER, get_global_id(1)), cells - 1);
    Row a[SIDE], b[SIDE], squares = 0.0f;
    load_block(a, lasting + plane.start, plane, cell * SIDE);
    load_block(b, brief + plane.start, plane, cell * SIDE);
    EACH_ROW(row) {
        const Row difference = (a[row] - b[row]) * (1.0f / noise.unit);
        squares += difference * difference;
    }
    const float level = max(mean_of(a, exchange), mean_of(b, exchange)), sum = add_across(squares, exchange);
    const float variance = relative_variance(
        noise, noise.by_brightness ? brightness_at(ring, brightness, subsampling, cell * SIDE) : level);
    if (IS_FIRST_ITEM && BLOCK_NUMBER < cells.x && get_global_id(1) < cells.y)
        differences[cell.y * cells.x + cell.x] = is_finite(sum) ? min(sum / (AREA * variance), 1e3f) : 1e3f;
}

INLINE float difference_at(global const float *differences, int2 cells, int2 at) {
    const int2 shifted = max(at - SIDE / 2, (int2)0), first = shifted / SIDE, second = min(first + 1, cells - 1);
    const float2 share = convert_float2(shifted - first * SIDE) * (1.0f / SIDE);
    global const float *upper = differences + first.y * cells.x, *lower = differences + second.y * cells.x;
    const float above = upper[first.x] + share.x * (upper[second.x] - upper[first.x]);
    return above + share.y * (lower[first.x] + share.x * (lower[second.x] - lower[first.x]) - above);
}

// From 0 to 1: whether the place changes during the window. `frames` is the number in a group.
INLINE float activity_at(global const float *lasting, int pitch, float scatter, float freedom, float frames,
                         float coarseness, Noise noise) {
    if (noise.by_brightness)
        return 0.0f;
    // One photon more in each group tames the long tail of sparse counts.
    const float variance =
        coarseness * relative_variance(noise, *lasting) + noise.slope * noise.slope / (SMOOTH_SAMPLES * frames);
    const float ratio = scatter / (variance * freedom), spread = 2.0f / (9.0f * freedom);
    if (!(ratio > 1.0f))
        return 0.0f;
    const float score = (cbrt(ratio) - 1.0f + spread) * rsqrt(spread); // Wilson and Hilferty's, for chi-square.
    const float around = 0.25f * (lasting[-4] + lasting[4]) + 0.25f * (lasting[-4 * pitch] + lasting[4 * pitch]);
    const float contrast = (*lasting - around) / noise.unit * rsqrt(variance);
    return unit_range(score - ACTIVE + SPOT_DISCOUNT * unit_range(contrast) + 0.5f);
}

// Replaces the short window's result, a mean of `brief_frames`, with the choice. That has one sample of padding after
// it.
kernel void choose_result(global const float *lasting, global float *brief, float brief_frames, PaddedPlane plane,
                          Noise noise, float coarseness, global const float *differences, int2 cells,
                          global const float *totals, global const float *scatter, global const float *first_side,
                          global const float *second_side, global float4 *context) {
    const int x = get_global_id(0), y = get_global_id(1);
    if (x > plane.width || y > plane.height)
        return;
    const long index = plane.start + index_of(plane, x, y);
    const float share = unit_range(min(2.0f - difference_at(differences, cells, (int2)(x, y)) * (1.0f / AGREEMENT),
                                       totals[0] / brief_frames - 1.0f));
    float4 shown = 0.0f;
    if (share > 0.0f) {
        brief[index] += share * (lasting[index] - brief[index]);
        shown.yz = ((float2)(first_side[index], second_side[index]) - lasting[index]) * (1.0f / noise.unit);
        shown.w = activity_at(lasting + index, plane.pitch, scatter[index], totals[1], totals[0] / (totals[1] + 1.0f),
                              coarseness, noise);
    }
    if (x < plane.width && y < plane.height)
        context[y * plane.width + x] = share * shown;
}
