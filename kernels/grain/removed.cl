// Sums over what a filter removed, r = source - target, in the code values of 8 bits.
//
// A work-group takes one tile of one plane, and each of its items one range of levels and one shift q:
//   over the samples whose luma in the target is in the range:  their number, that luma, r^2, l^2, and how many are
//   flat over all samples:                                           r(x) r(x + q) and l(x) r(x + q)
// l is the mean of the luma's r under a sample. Outside the plane, r is 0. A sample is flat if the source's luma there
// is the same as its eight neighbours.
//
// SOURCE                      encoding of both frames, of integers
// TILE                        a multiple of 8
// SHIFTS_ACROSS, SHIFTS_UP    q goes from -SHIFTS_ACROSS / 2 across, and from 0 upwards
// THUMBNAIL                   cells on a side

#define ITEMS (SHIFTS_ACROSS * SHIFTS_UP)
#define SUMS 7
#define PADDED_WIDTH (TILE + SHIFTS_ACROSS)
#define PADDED_HEIGHT (TILE + SHIFTS_UP - 1)
#define CELL_SAMPLES 8 // On a side.

INLINE float removed_at(global const uchar *source, global const uchar *target, Plane plane, int x, int y) {
    return stored_sample(source, SOURCE, plane, x, y) - stored_sample(target, SOURCE, plane, x, y);
}

INLINE bool is_flat(global const uchar *source, Plane luma, int x, int y) {
    const float own = stored_sample(source, SOURCE, luma, x, y);
    for (int at = 0; at < 9; at++)
        if (stored_sample(source, SOURCE, luma, clamp(x + at % 3 - 1, 0, luma.width - 1),
                          clamp(y + at / 3 - 1, 0, luma.height - 1)) != own)
            return false;
    return true;
}

INLINE float total(float8 values) {
    const float4 halves = values.lo + values.hi;
    return (halves.x + halves.y) + (halves.z + halves.w);
}

// The groups' tiles are spread evenly over the plane. `phase`, from 0 to 65535, moves them on by up to one spacing.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void
sum_tiles(global const uchar *frames, ulong offset, global const uchar *target, constant Plane *planes, int index,
          int2 log2_subsampling, float to_8_bits, uint phase, global float *tile_sums) {
    local float removed[PADDED_HEIGHT * PADDED_WIDTH], luma_removed[TILE * TILE], levels[TILE * TILE];
    local uchar flats[TILE * TILE];
    global const uchar *source = frames + offset;
    const Plane plane = planes[index], luma = planes[0];
    const int item = get_local_id(0), across = (plane.width + TILE - 1) / TILE, down = (plane.height + TILE - 1) / TILE;
    const int tile = (((ulong)get_group_id(0) << 16 | phase) * across * down / get_num_groups(0)) >> 16;
    const int left = tile % across * TILE, top = tile / across * TILE;

    for (int at = item; at < PADDED_HEIGHT * PADDED_WIDTH; at += ITEMS) {
        const int x = left - SHIFTS_ACROSS / 2 + at % PADDED_WIDTH, y = top - (SHIFTS_UP - 1) + at / PADDED_WIDTH;
        const bool inside = is_inside(x, plane.width) && is_inside(y, plane.height);
        removed[at] = inside ? to_8_bits * removed_at(source, target, plane, x, y) : 0.0f;
    }
    for (int at = item; at < TILE * TILE; at += ITEMS) {
        const int x = left + at % TILE, y = top + at / TILE;
        float level = -1.0f, under = 0.0f;
        bool is_flat_here = false;
        if (x < plane.width && y < plane.height) {
            const int x0 = x << log2_subsampling.x, x1 = min(x0 + log2_subsampling.x, luma.width - 1);
            const int y0 = y << log2_subsampling.y, y1 = min(y0 + log2_subsampling.y, luma.height - 1);
            // AV1 takes the level from the upper row alone.
            level = 0.5f * to_8_bits *
                    (stored_sample(target, SOURCE, luma, x0, y0) + stored_sample(target, SOURCE, luma, x1, y0));
            under = 0.25f * to_8_bits *
                    (removed_at(source, target, luma, x0, y0) + removed_at(source, target, luma, x1, y0) +
                     removed_at(source, target, luma, x0, y1) + removed_at(source, target, luma, x1, y1));
            is_flat_here = is_flat(source, luma, x0, y0);
        }
        levels[at] = level;
        luma_removed[at] = under;
        flats[at] = is_flat_here;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const float lowest = item * (256.0f / ITEMS), beyond = lowest + 256.0f / ITEMS;
    const int shift = item % SHIFTS_ACROSS - SHIFTS_ACROSS / 2 - item / SHIFTS_ACROSS * PADDED_WIDTH;
    float8 count = 0.0f, level_sum = 0.0f, energy = 0.0f, luma_energy = 0.0f, flat_count = 0.0f;
    float8 own = 0.0f, with_luma = 0.0f;
    for (int at = 0; at < TILE * TILE; at += 8) {
        local const float *here = removed + (at / TILE + SHIFTS_UP - 1) * PADDED_WIDTH + at % TILE + SHIFTS_ACROSS / 2;
        const float8 value = vload8(0, here), shifted = vload8(0, here + shift);
        const float8 level = vload8(0, levels + at), under = vload8(0, luma_removed + at);
        const float8 counts = select((float8)(0.0f), (float8)(1.0f), (level >= lowest) & (level < beyond));
        count += counts;
        level_sum += counts * level;
        energy += counts * value * value;
        luma_energy += counts * under * under;
        flat_count += counts * convert_float8(vload8(0, flats + at));
        own += value * shifted;
        with_luma += under * shifted;
    }
    global float *sums = tile_sums + get_group_id(0) * ITEMS * SUMS + item;
    sums[0 * ITEMS] = total(count);
    sums[1 * ITEMS] = total(level_sum);
    sums[2 * ITEMS] = total(energy);
    sums[3 * ITEMS] = total(luma_energy);
    sums[4 * ITEMS] = total(flat_count);
    sums[5 * ITEMS] = total(own);
    sums[6 * ITEMS] = total(with_luma);
}

// One item for each of a plane's sums. They follow the thumbnail in `results`.
kernel void add_tiles(global const float *tile_sums, int tiles, int index, global float *results) {
    float sum = 0.0f;
    for (int tile = 0; tile < tiles; tile++)
        sum += tile_sums[tile * ITEMS * SUMS + get_global_id(0)];
    results[THUMBNAIL * THUMBNAIL + index * ITEMS * SUMS + get_global_id(0)] = sum;
}

// One item for each cell: the mean of a lattice of luma samples in it.
kernel void make_thumbnail(global const uchar *target, constant Plane *planes, float to_8_bits, global float *results) {
    const Plane luma = planes[0];
    const int cell = get_global_id(0);
    float sum = 0.0f;
    for (int at = 0; at < CELL_SAMPLES * CELL_SAMPLES; at++) {
        const uint column = cell % THUMBNAIL * CELL_SAMPLES + at % CELL_SAMPLES;
        const uint row = cell / THUMBNAIL * CELL_SAMPLES + at / CELL_SAMPLES;
        sum += stored_sample(target, SOURCE, luma, column * luma.width / (THUMBNAIL * CELL_SAMPLES),
                             row * luma.height / (THUMBNAIL * CELL_SAMPLES));
    }
    results[cell] = sum * to_8_bits / (CELL_SAMPLES * CELL_SAMPLES);
}
