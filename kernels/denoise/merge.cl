// Merges a block's spectrum, term by term, with those of blocks that show the same thing: the ones that motion leads to
// in neighbouring frames, and similar ones nearby. A term that differs by b deviations in truth has the weight
// 1 / (1 + b^2).
//
// PILOT    1 in a pass that has an earlier result
// SIMILAR  1 to merge the 8 most similar blocks nearby. Needs a pilot

// A neighbour is compared with the pilot, or else with the block itself, which is noisy too. EXPECTED is a little over
// the mean squared difference that noise alone makes. The other two turn a block's excess over it, and one term's own
// large difference, into that term's b^2.
#define EXPECTED (PILOT ? 1.1f : 2.2f)
#define BLOCK_BIAS (PILOT ? 0.6f : 0.2f)
#define TERM_BIAS (PILOT ? 0.025f : 0.0015f)
// A neighbour with this excess counts for nothing.
#define UNRELATED 10.0f

typedef struct {
    PaddedPlane plane;
    int2 corner;
    float level, scale;  // A sample is taken as (sample - level) * scale.
    Row whitening[SIDE]; // 1 / the deviation of each term.
    Row own[SIDE];       // The block's spectrum, whitened like all that follow.
    Row pilot[SIDE];
    Row sum[SIDE], weight[SIDE]; // Of the blocks merged so far.
} Group;

INLINE void whitened_spectrum(Row rows[SIDE], const Group *group, local float *exchange) {
    EACH_ROW(row)
        rows[row] = (rows[row] - group->level) * group->scale;
    transform(rows, exchange);
    EACH_ROW(row)
        rows[row] *= group->whitening[row];
}

INLINE void load_spectrum(Row rows[SIDE], const Group *group, global const float *frame, int2 corner,
                          local float *exchange) {
    load_block(rows, frame, group->plane, corner);
    whitened_spectrum(rows, group, exchange);
}

// The mean squared difference of two spectra.
INLINE float distance_between(const Row a[SIDE], const Row b[SIDE], local float *exchange) {
    Row sum = 0.0f;
    EACH_ROW(row) {
        const Row difference = a[row] - b[row];
        sum += difference * difference;
    }
    return add_across(sum, exchange) * (1.0f / AREA);
}

INLINE void merge(Group *group, int row, Row other, Row weight) {
    group->sum[row] += weight * other;
    group->weight[row] += weight;
}

// It counts for no more than `share`. `last_distances` are those of the two neighbours before, one of which is the next
// nearer on the same side.
INLINE void merge_neighbour(Group *group, const Row other[SIDE], float share, float strength, float2 *last_distances,
                            local float *exchange) {
    // A repeated frame, or a block that a codec copied, has the same noise and must not count twice. Fresh noise makes
    // a distance of about 2, at a strength of 1.
    const float distance = distance_between(other, group->own, exchange);
    const bool repeats = distance == last_distances->x || distance == last_distances->y;
    const float novelty = repeats ? 0.0f : unit_range(2.0f * distance * strength * strength - 0.6f);
    *last_distances = (float2)(distance, last_distances->x);

    const float mismatch = PILOT ? distance_between(other, group->pilot, exchange) : distance;
    const float excess = mismatch > EXPECTED ? mismatch - EXPECTED : 0.0f;
    // Past a cut or an occlusion, even terms that happen to agree are no evidence.
    const float trust = share * novelty * unit_range(1.0f - excess * (1.0f / UNRELATED));
    const float bias = BLOCK_BIAS * excess;
    EACH_ROW(row) {
        const Row difference = other[row] - (PILOT ? group->pilot[row] : group->own[row]);
        const Row square = difference * difference;
        merge(group, row, other[row], divide(trust, (1.0f + bias) + square * (0.3f * bias + TERM_BIAS * square)));
    }
}

#if SIMILAR
// The search for similar blocks takes 8 shifts down a column at a time, one for each column of a Row. Each column keeps
// its best. Every step across starts 3 rows further on, so that the columns stand for 8 interleaved lattices of shifts
// and no direction is favoured.
#define SEARCH_REACH 10
#define SEARCH_RUNS 3
#define SHIFT_BASE 64 // A shift is held in a float, as (y + 32) * 64 + x + 32.
#define NO_SHIFT (32.0f * SHIFT_BASE + 32.0f)

INLINE Row find_similar(const Group *group, global const float *pilot, local float *exchange) {
    Row own[SIDE], best_cost = INFINITY, best_shift = NO_SHIFT;
    load_block(own, pilot, group->plane, group->corner);
    NO_UNROLL
    for (int step = 0; step < (2 * SEARCH_REACH + 1) * SEARCH_RUNS; step++) {
        const int x = step / SEARCH_RUNS - SEARCH_REACH, y = (step % SEARCH_RUNS - 1) * SIDE - (3 * x + 4 & 7);
        global const float *first = pilot + index_of(group->plane, group->corner.x + x, group->corner.y + y);
        Row column[2 * SIDE - 1], sums[SIDE];
        UNROLL
        for (int row = 0; row < 2 * SIDE - 1; row++)
            column[row] = ROW_AT(first + row * group->plane.pitch);
        EACH_ROW(down) {
            sums[down] = 0.0f;
            EACH_ROW(row)
                sums[down] += magnitude(column[down + row] - own[row]);
        }
        transpose(sums, exchange);
        const Row cost = ((sums[0] + sums[1]) + (sums[2] + sums[3])) + ((sums[4] + sums[5]) + (sums[6] + sums[7]));
        const Row shift = (COLUMN_NUMBERS + (y + 32)) * SHIFT_BASE + (x + 32);
        best_shift = cost < best_cost && shift != NO_SHIFT ? shift : best_shift;
        best_cost = shift == best_shift ? cost : best_cost;
    }
    return best_shift;
}

INLINE void merge_similar(Group *group, global const float *frame, global const float *pilot, local float *exchange) {
    const Row shifts = find_similar(group, pilot, exchange);
    NO_UNROLL
    for (int index = 0; index < SIDE; index++) {
        const int shift = (int)column_of(shifts, index, exchange);
        const int2 corner = group->corner + (int2)(shift % SHIFT_BASE, shift / SHIFT_BASE) - 32;
        Row other[SIDE], other_pilot[SIDE];
        load_spectrum(other, group, frame, corner, exchange);
        load_spectrum(other_pilot, group, pilot, corner, exchange);
        EACH_ROW(row) {
            // The pilot hides part of each difference, the more so as the blocks were chosen by it.
            const Row difference = other_pilot[row] - group->pilot[row];
            merge(group, row, other[row], divide(1.0f, 1.3f + 2.5f * difference * difference));
        }
    }
}
#endif
