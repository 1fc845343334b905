// Chooses between the results of the long window and of the short one. The long one is the better, except where
// something has moved. Needs cores.cl.

// The results may differ by this share of the noise's variance, which is about twice what the short window leaves of
// it. From twice that on, the short one is taken.
#define AGREEMENT 0.25f
// In deviations of the noise. The short window misses no more than this of a true change.
#define MOST_MISSED 0.6f

// For each block, the squared difference of the results over the variance of the noise. The short window has only a
// part of a brief change, so it is compared with the nearest picture between the `lasting` mean and the `fitted` one.
// Where something small keeps `moving`, the results count as different.
kernel void compare_results(global const float *lasting, global const float *fitted, global const float *brief,
                            PaddedPlane plane, Noise noise, global const float *ring, PaddedPlane brightness,
                            int2 subsampling, global const float *moving, global float *differences, int2 cells) {
    DECLARE_EXCHANGE;
    const int2 cell = min((int2)(BLOCK_NUMBER, get_global_id(1)), cells - 1);
    Row mean[SIDE], own[SIDE], other[SIDE], changes = 0.0f, products = 0.0f, squares = 0.0f;
    load_block(mean, lasting + plane.start, plane, cell * SIDE);
    load_block(own, fitted + plane.start, plane, cell * SIDE);
    load_block(other, brief + plane.start, plane, cell * SIDE);
    const float level = max(mean_of(own, exchange), mean_of(other, exchange));
    EACH_ROW(row) {
        own[row] = (own[row] - mean[row]) * (1.0f / noise.unit);
        other[row] = (other[row] - mean[row]) * (1.0f / noise.unit);
        changes += own[row] * own[row];
        products += own[row] * other[row];
    }
    const float variance = relative_variance(
        noise, noise.by_brightness ? brightness_at(ring, brightness, subsampling, cell * SIDE) : level);
    const float product = add_across(products, exchange), change = add_across(changes, exchange);
    const float share = unit_range(max(product / change, 1.0f - MOST_MISSED * sqrt(AREA * variance / change)));
    EACH_ROW(row)
        squares += (other[row] - share * own[row]) * (other[row] - share * own[row]);
    const float sum = add_across(squares, exchange);
    const int2 places = ((int2)(plane.width, plane.height) + 3) / 4, last = min(2 * cell + 1, places - 1);
    global const float *upper = moving + 2 * cell.y * places.x, *lower = moving + last.y * places.x;
    const float moves = max(max(upper[2 * cell.x], upper[last.x]), max(lower[2 * cell.x], lower[last.x]));
    if (IS_FIRST_ITEM && BLOCK_NUMBER < cells.x && get_global_id(1) < cells.y)
        differences[cell.y * cells.x + cell.x] =
            is_finite(sum) ? min(max(sum / (AREA * variance), 2.5f * AGREEMENT * moves), 1e3f) : 1e3f;
}

INLINE float difference_at(global const float *differences, int2 cells, int2 at) {
    const int2 shifted = max(at - SIDE / 2, (int2)0), first = shifted / SIDE, second = min(first + 1, cells - 1);
    const float2 share = convert_float2(shifted - first * SIDE) * (1.0f / SIDE);
    global const float *upper = differences + first.y * cells.x, *lower = differences + second.y * cells.x;
    const float above = upper[first.x] + share.x * (upper[second.x] - upper[first.x]);
    return above + share.y * (lower[first.x] + share.x * (lower[second.x] - lower[first.x]) - above);
}

// Replaces the short window's result, a mean of `brief_frames`, with the choice. `totals` has the long window's frames.
kernel void choose_result(CORE_PARAMS, global const float *frames, ulong frame, global const float *fitted,
                          global float *brief, float brief_frames, global const float *differences, int2 cells,
                          global const float *totals) {
    const int x = get_global_id(0);
    if (x >= plane.width)
        return;
    for (int y = ITEM_TOP; y < min(ITEM_TOP + ITEM_ROWS, plane.height); y++) {
        const long index = plane.start + index_of(plane, x, y);
        const float share = unit_range(min(2.0f - difference_at(differences, cells, (int2)(x, y)) * (1.0f / AGREEMENT),
                                           totals[0] / brief_frames - 0.5f));
        if (share > 0.0f)
            brief[index] +=
                share * (fitted[index] + own_light(CORE_ARGS, frames + frame, fitted, (int2)(x, y)) - brief[index]);
    }
}
