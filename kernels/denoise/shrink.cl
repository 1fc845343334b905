// One pass of the classic method, on overlapping blocks. Each block is first divided by the deviation of the noise at
// its own level, so that noise of any strength and spectrum has a known variance in each term. Then:
//
//   1. Blocks that show the same thing are merged with it (merge.cl).
//   2. Each term of the merged spectrum is shrunk: by a threshold in the first pass, and by Wiener's rule in later
//      ones, which have the previous result as their pilot. The mean is never shrunk.
//
// PHASES          blocks that cover each sample: 4, 8 or 16
// PHASES_AT_ONCE  those in one launch

// In deviations of the noise that is left after merging.
#define THRESHOLD 2.5f
// A pilot is smoother than the truth, so Wiener's rule is given less than the whole noise.
#define NOISE_SHARE 0.75f
// A term of the pilot with less than this share of the variance that it was made from is mostly the noise that it has
// left.
#define PILOT_NOISE 0.2f
// A cell's answer begins at once and fades slowly, and one that showed before its cause would mislead. So the later
// frames of a time-lapse count for this much.
#define LATER_SHARE 0.4f

// Blocks of one phase tile the plane. The phases of one launch each add to their own plane of sums, so none needs an
// atomic.
INLINE int2 phase_offset(int phase) {
    // Hexadecimal digits from the right. The first 4, 8 and 16 phases each make an even lattice.
    return (int2)((int)(0x5173406273516240ul >> 4 * phase), (int)(0x3715264051732640ul >> 4 * phase)) & 7;
}

typedef struct {
    float terms[SIDE][SIDE];
} Spectrum;

// Leaves the change to the block's spectrum in `sum`, and returns the noise that is left in it.
INLINE float shrink_terms(Group *group, local float *exchange) {
    Row left = 0.0f;
    EACH_ROW(row) {
        const Row variance = divide(1.0f, group->weight[row]), merged = group->sum[row] * variance;
#if PILOT
        const Row square = group->pilot[row] * group->pilot[row];
        const Row power = square * divide(square, square + PILOT_NOISE * (SIMILAR ? (Row)1.0f : variance));
        // Similar blocks overlap, and so share some of the noise in their lowest terms.
        const Row shared = SIMILAR ? divide(0.6f, 2.0f + row + COLUMN_NUMBERS) : (Row)0.0f;
        const Row gain = with_mean(divide(power, power + NOISE_SHARE * (variance + shared)), row, 1.0f);
#else
        // A threshold with a soft knee, which rings less than a sharp one.
        const Row ratio = divide(THRESHOLD * THRESHOLD * variance, merged * merged + 1e-6f);
        const Row gain = with_mean(divide(1.0f, 1.0f + ratio * ratio * ratio), row, 1.0f);
#endif
        const Row deviation = divide(1.0f, group->whitening[row]);
        group->sum[row] = (gain * merged - group->own[row]) * deviation;
        left += gain * gain * variance * deviation * deviation;
    }
    return add_across(left, exchange);
}

// One block for each cell of `cells` (dimensions 0 and 2) and each phase (dimension 1). Adds the block's weighted
// change to the sums, and writes its weight. The frame is a mean of `averaged` frames.
kernel void shrink(global const float *frames, FrameStarts starts, PaddedPlane plane, global const int2 *vectors,
                   MotionField field, int2 subsampling, global const float *ring, PaddedPlane brightness,
                   global const float *pilot, Spectrum whitening, Noise noise, float strength,
                   global const float *averaged, global float *sums, ulong sums_size, global float *weights, int2 cells,
                   int first_phase) {
    DECLARE_EXCHANGE;
    const int2 cell = (int2)(min(BLOCK_NUMBER, cells.x - 1), get_global_id(2));
    const int phase = first_phase + get_global_id(1);
    frames += plane.start;
    pilot += plane.start;
    Group group;
    group.plane = plane;
    group.corner = cell * SIDE - phase_offset(phase);
    load_block(group.own, frames + starts.current, plane, group.corner);
    group.level = mean_of(group.own, exchange);
    const float variance = relative_variance(
        noise, noise.by_brightness ? brightness_at(ring, brightness, subsampling, group.corner) : group.level);
    const float deviation = strength * noise.unit * sqrt(variance / *averaged);
    group.scale = 1.0f / deviation;
    EACH_ROW(row) {
#if SIDE_ITEMS == 1
        group.whitening[row] = *(UnalignedRow *)whitening.terms[row];
#else
        PICK(float, term, whitening.terms[row], OWN_COLUMN);
        group.whitening[row] = term;
#endif
    }
    whitened_spectrum(group.own, &group, exchange);
    if (PILOT)
        load_spectrum(group.pilot, &group, pilot, group.corner, exchange);
    EACH_ROW(row) {
        group.sum[row] = group.own[row];
        group.weight[row] = 1.0f;
    }

    const float later_share =
        starts.later ? 1.0f - (1.0f - LATER_SHARE) * counts_photons(noise, group.level, variance) : 1.0f;
    float2 last_distances = -1.0f;
    NO_UNROLL
    for (int neighbour = 0; neighbour < starts.count; neighbour++) {
        PICK(ulong, start, starts.neighbours, neighbour);
        Row other[SIDE];
        load_spectrum(
            other, &group, frames + start,
            keep_within(plane, group.corner + motion_of(vectors, field, neighbour, subsampling, group.corner)),
            exchange);
        merge_neighbour(&group, other, starts.later >> neighbour & 1 ? later_share : 1.0f, strength, &last_distances,
                        exchange);
    }
#if SIMILAR
    merge_similar(&group, frames + starts.current, pilot, exchange);
#endif
    float weight = 1.0f / (shrink_terms(&group, exchange) * variance);
    invert(group.sum, exchange);

    // Samples that are too far apart for float arithmetic are far above the noise, and stay as they are.
    const bool sound = is_finite(weight) && is_finite(mean_of(group.sum, exchange));
    weight = sound ? weight : 1.0f;
    if (BLOCK_NUMBER >= cells.x)
        return;
    global float *first = sums + get_global_id(1) * sums_size + index_of(plane, group.corner.x, group.corner.y);
    Row before[SIDE]; // All reads first, so that their waits overlap.
    EACH_ROW(row)
        before[row] = first_phase ? ROW_AT(first + row * plane.pitch) : (Row)0.0f;
    EACH_ROW(row)
        ROW_AT(first + row * plane.pitch) = sound ? before[row] + weight * deviation * group.sum[row] : before[row];
    if (IS_FIRST_ITEM)
        weights[(phase * cells.y + cell.y) * cells.x + cell.x] = weight;
}

// The pass's result: each sample plus the weighted mean of its blocks' changes. The padding is its mirror image.
kernel void gather(global const float *frames, ulong frame, PaddedPlane plane, global const float *sums,
                   ulong sums_size, global const float *weights, int2 cells, global float *result) {
    const int x = get_global_id(0) - PAD;
    if (x >= plane.width + PAD)
        return;
    int2 inside[ITEM_ROWS];
    EACH_ITEM_ROW(row)
        inside[row] =
            (int2)(fold(x, plane.width, BORDER_MIRROR), fold(ITEM_TOP + row - PAD, plane.height, BORDER_MIRROR));
    float values[ITEM_ROWS];
    EACH_ITEM_ROW(row) {
        const long index = index_of(plane, inside[row].x, inside[row].y);
        float change = 0.0f, weight = 0.0f;
        UNROLL
        for (int phase = 0; phase < PHASES_AT_ONCE; phase++)
            change += sums[phase * sums_size + index];
        UNROLL
        for (int phase = 0; phase < PHASES; phase++) {
            const int2 cell = (inside[row] + phase_offset(phase)) >> 3;
            weight += weights[(phase * cells.y + cell.y) * cells.x + cell.x];
        }
        values[row] = frames[frame + plane.start + index] + change / weight;
    }
    EACH_ITEM_ROW(row)
        if (ITEM_TOP + row < plane.height + 2 * PAD)
            result[plane.start + index_of(plane, x, ITEM_TOP + row - PAD)] = values[row];
}
