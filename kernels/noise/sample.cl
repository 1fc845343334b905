// Evidence of the noise: the level and the spectrum of blocks spread over a plane, and of their change from a
// neighbouring frame.

#define BANDS 16
// In samples of the first plane. Vectors that lie this far apart were found from different samples.
#define APART 32
// A factor between two blocks' absolute changes that noise seldom gives.
#define CLEARLY_WORSE 1.3f

// A band is 2x2 terms of the spectrum, without the mean. Its amplitude is their root mean square.
typedef struct {
    float level;            // The mean.
    float brightness;       // The level that the noise depends on.
    float peak, peak_count; // The largest sample of either frame, and the places that have that value.
    float repeat_share;     // Of the samples that equal the one above.
    float lit_repeat_share; // The same among those that exceed the least.
    float amplitudes[BANDS];
} Sample;

// The blocks of one plane: `count` across and down, which are numbered from `first` on.
typedef struct {
    float4 mix; // If `mixed`, the plane is this mix of three consecutive ones.
    PaddedPlane plane;
    int2 subsampling, margin, count;
    int first, mixed, by_brightness;
    int unused;
} Lattice;

INLINE float largest_across(Row row, local float *exchange) {
    Row copies[SIDE];
    EACH_ROW(index)
        copies[index] = row;
    transpose(copies, exchange);
    EACH_ROW(index)
        row = larger(row, copies[index]);
    return column_of(row, 0, exchange);
}

INLINE void write_amplitudes(global Sample *sample, bool wanted, Row rows[SIDE], float factor, local float *exchange) {
    // Measured from one of the samples, a flat block is exactly 0; scaled by their spread, no square overflows.
    const float first = column_of(rows[0], 0, exchange);
    Row spread = 0.0f;
    EACH_ROW(row) {
        rows[row] -= first;
        spread += magnitude(rows[row]) * (1.0f / AREA);
    }
    const float unit = add_across(spread, exchange) + FLT_MIN;
    EACH_ROW(row)
        rows[row] /= unit;
    transform(rows, exchange);
    Row pairs[SIDE];
    EACH_ROW(row) {
        const Row upper = with_mean(rows[row & ~1], row & ~1, 0.0f), lower = rows[row | 1];
        pairs[row] = upper * upper + lower * lower;
    }
    transpose(pairs, exchange);
    UNROLL
    for (int band = 0; band < BANDS; band++) {
        const float energy = column_of(pairs[band / 4 * 2] + pairs[band / 4 * 2 + 1], band % 4 * 2, exchange);
        if (wanted)
            sample->amplitudes[band] = factor * unit * sqrt(energy / (band ? 4 : 3));
    }
}

INLINE void load_mixed(Row rows[SIDE], global const float *frame, constant Lattice *lattice, int2 corner) {
    const PaddedPlane plane = lattice->plane;
    load_block(rows, frame + plane.start, plane, corner);
    if (!lattice->mixed)
        return;
    const long size = (long)plane.pitch * (plane.height + 2 * PAD);
    Row second[SIDE], third[SIDE];
    load_block(second, frame + plane.start + size, plane, corner);
    load_block(third, frame + plane.start + 2 * size, plane, corner);
    EACH_ROW(row)
        rows[row] = lattice->mix.x * rows[row] + lattice->mix.y * second[row] + lattice->mix.z * third[row];
}

// Dimension 2 is 0 for `frame` itself, and 1 for its change from `other`. The motion there is the `neighbour`'s times
// `direction`.
kernel void sample_blocks(global const float *ring, ulong frame, ulong other, PaddedPlane brightness,
                          global const int2 *vectors, MotionField field, int neighbour, int direction,
                          constant Lattice *lattices, int lattice_count, int block_count, global Sample *samples) {
    DECLARE_EXCHANGE;
    const int number = get_global_id(1) * (get_global_size(0) / SIDE_ITEMS) + BLOCK_NUMBER;
    const bool wanted = IS_FIRST_ITEM && number < block_count;
    const int change = get_global_id(2), block = min(number, block_count - 1);
    global Sample *sample = samples + change * block_count + block;
    // All items make the same rounds: after a loop that they leave at different times, PoCL gives them one result.
    int own = 0;
    for (int index = 1; index < lattice_count; index++)
        own += lattices[index].first <= block;
    constant Lattice *lattice = lattices + own;
    const int2 count = lattice->count;
    const int2 place = (int2)((block - lattice->first) % count.x, (block - lattice->first) / count.x);
    const int2 room = (int2)(lattice->plane.width, lattice->plane.height) - SIDE - 2 * lattice->margin;
    const int2 corner = lattice->margin + place * room / max(count - 1, (int2)1);

    Row rows[SIDE], moved[SIDE], likewise[SIDE];
    load_mixed(rows, ring + frame, lattice, corner);
    // A block's own vector was chosen to make its change small, noise and all. So one from further in is taken, unless
    // it fits clearly worse.
    const int2 inwards = corner + (int2)((2 * corner.x < room.x ? APART : -APART) / (1 << lattice->subsampling.x), 0);
    global const float *source = ring + (change ? other : frame);
    const int2 motion =
        change ? direction * motion_of(vectors, field, neighbour, lattice->subsampling, corner) : (int2)0;
    const int2 inner =
        change ? direction * motion_of(vectors, field, neighbour, lattice->subsampling, inwards) : (int2)0;
    load_mixed(moved, source, lattice, keep_within(lattice->plane, corner + motion));
    load_mixed(likewise, source, lattice, keep_within(lattice->plane, corner + inner));
    Row excess = 0.0f;
    EACH_ROW(row)
        excess += magnitude(rows[row] - likewise[row]) - CLEARLY_WORSE * magnitude(rows[row] - moved[row]);
    const bool moves_alike = add_across(excess, exchange) < 0.0f;
    EACH_ROW(row)
        moved[row] = moves_alike ? likewise[row] : moved[row];
    const float level = 0.5f * mean_of(rows, exchange) + 0.5f * mean_of(moved, exchange);
    Row largest = rows[0], least = -rows[0];
    EACH_ROW(row) {
        largest = larger(largest, larger(rows[row], moved[row]));
        least = larger(least, -rows[row]);
    }
    const float peak = largest_across(largest, exchange), ground = -largest_across(least, exchange);
    Row peaks = 0.0f, repeats = 0.0f, lit = 0.0f, lit_repeats = 0.0f;
    EACH_ROW(row) {
        peaks += larger(rows[row], moved[row]) == peak ? (Row)1.0f : (Row)0.0f;
        if (row > 0) {
            const Row same = rows[row] == rows[row - 1] ? (Row)1.0f : (Row)0.0f;
            const Row is_lit = rows[row] > ground ? (Row)1.0f : (Row)0.0f;
            repeats += same;
            lit += is_lit;
            lit_repeats += is_lit * same;
        }
    }
    const float peak_count = add_across(peaks, exchange), repeat_count = add_across(repeats, exchange);
    const float lit_count = add_across(lit, exchange), lit_repeat_count = add_across(lit_repeats, exchange);
    EACH_ROW(row)
        rows[row] -= change ? moved[row] : (Row)0.0f;
    if (wanted) {
        sample->level = level;
        sample->brightness =
            lattice->by_brightness ? brightness_at(ring, brightness, lattice->subsampling, corner) : level;
        sample->peak = peak;
        sample->peak_count = peak_count;
        sample->repeat_share = repeat_count / (AREA - SIDE);
        sample->lit_repeat_share = lit_repeat_count / max(lit_count, 1.0f);
    }
    write_amplitudes(sample, wanted, rows, change ? M_SQRT1_2_F : 1.0f, exchange);
}
