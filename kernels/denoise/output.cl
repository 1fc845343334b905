// The denoiser's way in and out: from the caller's format to padded float planes, and back.
//
// SOURCE  encoding of the frames
// BORDER  what the padding holds
// DRIFT_SIDE, DRIFT_ITEMS_DOWN  the work-group of measure_drift

kernel void unpack(global const uchar *source, ulong source_offset, constant Plane *planes, int index,
                   global float *ring, ulong frame, Grid grid) {
    const int x = get_global_id(0) - PAD, top = ITEM_TOP - PAD;
    if (x >= grid.width + PAD)
        return;
    const Plane plane = planes[index];
    float values[ITEM_ROWS];
    EACH_ITEM_ROW(row)
        values[row] = extended_sample(source + source_offset, SOURCE, plane, BORDER, x, top + row);
    EACH_ITEM_ROW(row)
        if (top + row < grid.height + PAD)
            ring[frame + grid.start + index_of(grid, x, top + row)] = values[row];
}

// The mean change in each square of DRIFT_SIDE samples. Taking it back keeps the brightness of every region and frame.
kernel void measure_drift(global const float *ring, ulong frame, Grid grid, global const float *result,
                          global float *drifts, int2 squares) {
    local float sums[DRIFT_SIDE * DRIFT_ITEMS_DOWN];
    const int2 square = (int2)(get_group_id(0), get_group_id(1)), corner = square * DRIFT_SIDE;
    const int2 size = min((int2)(grid.width, grid.height) - corner, (int2)DRIFT_SIDE);
    const int x = get_local_id(0), item = get_local_id(1) * DRIFT_SIDE + x;
    float sum = 0.0f;
    UNROLL
    for (int top = 0; top < DRIFT_SIDE; top += DRIFT_ITEMS_DOWN) {
        const int y = top + get_local_id(1);
        const long index = index_of(grid, corner.x + x, corner.y + y);
        const float change = result[index] - ring[frame + grid.start + index];
        sum += x < size.x && y < size.y ? change : 0.0f;
    }
    sums[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item > 0)
        return;
    float4 total = 0.0f;
    UNROLL
    for (int index = 0; index < DRIFT_SIDE * DRIFT_ITEMS_DOWN / 4; index++)
        total += vload4(index, sums);
    // A sliver at the edge counts for as little as it holds, as its mean is mostly noise.
    const int count = max(size.x * size.y, min(grid.width * grid.height, DRIFT_SIDE * SIDE));
    drifts[square.y * squares.x + square.x] = ((total.x + total.y) + (total.z + total.w)) / count;
}

INLINE float drift_at(global const float *drifts, int2 squares, int2 at) {
    const int2 shifted = max(at - DRIFT_SIDE / 2, (int2)0);
    const int2 first = shifted / DRIFT_SIDE, second = min(first + 1, squares - 1);
    const float2 share = convert_float2(shifted - first * DRIFT_SIDE) * (1.0f / DRIFT_SIDE);
    global const float *upper = drifts + first.y * squares.x, *lower = drifts + second.y * squares.x;
    const float above = upper[first.x] + share.x * (upper[second.x] - upper[first.x]);
    const float below = lower[first.x] + share.x * (lower[second.x] - lower[first.x]);
    return above + share.y * (below - above);
}

// Noise hardly ever reaches this many deviations, so what does is a real spot or flash, and is put back.
#define SURPRISING 4.5f

// The share of what was `removed` that is no noise. The variance is taken a third of the way from the result to the
// sample, which makes the long tail of photon counts about as unlikely as a Gaussian's.
INLINE float real_share(Noise noise, float strength, float result, float removed) {
    const float relative = removed * (1.0f / (noise.unit * strength));
    const float variance = relative_variance(noise, result + (removed > 0.0f ? removed / 3.0f : 0.0f));
    return unit_range((relative * relative / variance - SURPRISING * SURPRISING) / (2.0f * SURPRISING + 1.0f));
}

// Shrinking lowers a small bright spot, whose height may be what is measured. So where the result stands this many
// deviations above all of a ring round it, most of what was removed is put back.
#define SPOT_RISE 2.5f
#define SPOT_SHARE 0.7f

// Squared, and relative to SPOT_RISE.
INLINE float rise_over(Noise noise, float strength, float peak, float ground) {
    const float rise = (peak - ground) * (1.0f / (noise.unit * strength * SPOT_RISE));
    return rise > 0.0f ? rise * rise / relative_variance(noise, ground) : 0.0f;
}

INLINE float spot_share(Noise noise, float strength, global const float *centre, int pitch) {
    const int2 ring[8] = {{4, 0}, {3, 3}, {0, 4}, {-3, 3}, {-4, 0}, {-3, -3}, {0, -4}, {3, -3}};
    // The first sample of the ring rules out nearly all.
    float highest = centre[ring[0].x];
    if (rise_over(noise, strength, *centre, highest) <= 1.0f)
        return 0.0f;
    UNROLL
    for (int index = 1; index < 8; index++) {
        const float level = centre[ring[index].y * pitch + ring[index].x];
        highest = level > highest ? level : highest;
    }
    return SPOT_SHARE * unit_range(rise_over(noise, strength, *centre, highest) - 1.0f);
}

// An even spread over -0.5 to 0.5 in every small area: the fractions of a lattice with irrational steps.
INLINE float dither_at(int x, int y) {
    return (((uint)x * 3242174889u + (uint)y * 2447445414u >> 24) - 127.5f) * (1.0f / 257.0f);
}

#define SHOW_SPLIT 1
#define SHOW_NOISE 2

typedef struct {
    Noise noise;
    float strength; // 0 if the plane was not filtered.
    float keep, mid_grey;
    int show, dither;
} Finish;

kernel void finish(global const uchar *source, ulong source_offset, constant Plane *planes, int index,
                   global uchar *target, global const float *result, Grid grid, global const float *drifts,
                   int2 squares, Finish options) {
    const int x = get_global_id(0);
    if (x >= grid.width)
        return;
    const Plane plane = planes[index];
    const bool filtered = options.strength > 0.0f && !(options.show == SHOW_SPLIT && x < grid.width / 2);
    float stored[ITEM_ROWS], values[ITEM_ROWS];
    EACH_ITEM_ROW(row) {
        const int y = min(ITEM_TOP + row, grid.height - 1);
        stored[row] = stored_sample(source + source_offset, SOURCE, plane, x, y);
        values[row] = result[index_of(grid, x, y)] - drift_at(drifts, squares, (int2)(x, y));
    }
    EACH_ITEM_ROW(row) {
        const int y = ITEM_TOP + row;
        if (y >= grid.height)
            break;
        float removed = stored[row] - values[row];
        removed *= (1.0f - real_share(options.noise, options.strength, values[row], removed)) *
                   (1.0f - spot_share(options.noise, options.strength, result + index_of(grid, x, y), grid.pitch));
        removed = filtered && is_finite(removed) ? (1.0f - options.keep) * removed : 0.0f;
        const float value = options.show == SHOW_NOISE ? options.mid_grey + removed : stored[row] - removed;
        write_sample(target, SOURCE, plane, x, y, stored[row], options.dither ? value + dither_at(x, y) : value);
    }
}
