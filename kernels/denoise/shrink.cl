// One stage of the denoiser, on overlapping blocks. Each block is first divided by the deviation of the noise at its
// own level, so that noise of any strength and colour has a known variance in each term of its spectrum. Then:
//
//   1. Blocks that show the same thing are merged with it, term by term: those that motion leads to in neighbouring
//      frames, and similar ones nearby. A term that differs by b deviations in truth has the weight 1 / (1 + b^2).
//   2. Each term of the merged spectrum is shrunk: by a threshold in the first stage, and by Wiener's rule in later
//      ones, which have the previous result as their pilot. The mean is never shrunk.
//
// PHASES   blocks that cover each sample: 4, 8 or 16
// SHEETS   phases in one launch
// PILOT    1 in a later stage
// SIMILAR  1 to merge the 8 most similar blocks nearby. Needs a pilot

// In deviations of the noise that is left after merging.
#define THRESHOLD 2.5f
// A pilot is smoother than the truth, so Wiener's rule is given less than the whole noise.
#define NOISE_SHARE 0.75f
// A term of the pilot with less than this share of the variance that it was made from is mostly the noise that it has
// left.
#define PILOT_NOISE 0.2f

// A neighbour is compared with the pilot, or else with the block itself, which is noisy too. EXPECTED is a little over
// the mean squared difference that noise alone makes. The other two turn a block's excess over it, and one term's own
// large difference, into that term's b^2.
#define EXPECTED (PILOT ? 1.1f : 2.2f)
#define BLOCK_BIAS (PILOT ? 0.6f : 0.2f)
#define TERM_BIAS (PILOT ? 0.025f : 0.0015f)
// A neighbour with this excess counts for nothing.
#define UNRELATED 10.0f

// Blocks of one phase tile the plane. The kernel is launched for SHEETS phases at a time, each adding to its own sheet.
INLINE int2 phase_offset(int phase) {
    // Hexadecimal digits from the right. The first 4, 8 and 16 phases each make an even lattice.
    return (int2)((int)(0x5173406273516240ul >> 4 * phase), (int)(0x3715264051732640ul >> 4 * phase)) & 7;
}

typedef struct {
    float terms[AREA];
} Spectrum;

typedef struct {
    Grid grid;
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
    load_block(rows, frame, group->grid, corner);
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

// `last_distance` is that of the previous neighbour.
INLINE void merge_neighbour(Group *group, const Row other[SIDE], float strength, float *last_distance,
                            local float *exchange) {
    // A repeated frame, or a block that a codec copied, has the same noise and must not count twice. Fresh noise makes
    // a distance of about 2, at a strength of 1.
    const float distance = distance_between(other, group->own, exchange);
    const float novelty = distance == *last_distance ? 0.0f : unit_range(2.0f * distance * strength * strength - 0.6f);
    *last_distance = distance;

    const float mismatch = PILOT ? distance_between(other, group->pilot, exchange) : distance;
    const float excess = mismatch > EXPECTED ? mismatch - EXPECTED : 0.0f;
    // Past a cut or an occlusion, even terms that happen to agree are no evidence.
    const float trust = novelty * unit_range(1.0f - excess * (1.0f / UNRELATED));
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
    load_block(own, pilot, group->grid, group->corner);
    NO_UNROLL
    for (int step = 0; step < (2 * SEARCH_REACH + 1) * SEARCH_RUNS; step++) {
        const int x = step / SEARCH_RUNS - SEARCH_REACH, y = (step % SEARCH_RUNS - 1) * SIDE - (3 * x + 4 & 7);
        global const float *first = pilot + index_of(group->grid, group->corner.x + x, group->corner.y + y);
        Row column[2 * SIDE - 1], sums[SIDE];
        UNROLL
        for (int row = 0; row < 2 * SIDE - 1; row++)
            column[row] = ROW_AT(first + row * group->grid.pitch);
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

// One block for each cell of `cells` (dimensions 0 and 2) and each sheet (dimension 1). Adds the block's weighted
// change to its sheet, and writes its weight.
kernel void shrink(global const float *ring, Window window, Grid grid, global const int2 *vectors, Field field,
                   int2 subsampling, global const float *pilot, Spectrum whitening, Noise noise, float strength,
                   global float *sheets, ulong sheet_size, global float *weights, int2 cells, int first_phase) {
    DECLARE_EXCHANGE;
    const int2 cell = (int2)(min(BLOCK_NUMBER, cells.x - 1), get_global_id(2));
    const int sheet = get_global_id(1), phase = first_phase + sheet;
    ring += grid.start;
    Group group;
    group.grid = grid;
    group.corner = cell * SIDE - phase_offset(phase);
    load_block(group.own, ring + window.current, grid, group.corner);
    group.level = mean_of(group.own, exchange);
    const float variance = relative_variance(noise, group.level), deviation = strength * noise.unit * sqrt(variance);
    group.scale = 1.0f / deviation;
    EACH_ROW(row)
        group.whitening[row] = PRIVATE_ROW(whitening.terms + row * SIDE);
    whitened_spectrum(group.own, &group, exchange);
    if (PILOT)
        load_spectrum(group.pilot, &group, pilot, group.corner, exchange);
    EACH_ROW(row) {
        group.sum[row] = group.own[row];
        group.weight[row] = 1.0f;
    }

    float last_distance = -1.0f;
    NO_UNROLL
    for (int neighbour = 0; neighbour < window.count; neighbour++) {
        Row other[SIDE];
        load_spectrum(other, &group, ring + window.neighbours[neighbour],
                      follow(vectors, field, neighbour, grid, subsampling, group.corner), exchange);
        merge_neighbour(&group, other, strength, &last_distance, exchange);
    }
#if SIMILAR
    merge_similar(&group, ring + window.current, pilot, exchange);
#endif
    float weight = 1.0f / (shrink_terms(&group, exchange) * variance);
    invert(group.sum, exchange);

    // Samples that are too far apart for float arithmetic are far above the noise, and stay as they are.
    const bool sound = is_finite(weight) && is_finite(mean_of(group.sum, exchange));
    weight = sound ? weight : 1.0f;
    if (BLOCK_NUMBER >= cells.x)
        return;
    global float *first = sheets + sheet * sheet_size + index_of(grid, group.corner.x, group.corner.y);
    EACH_ROW(row) {
        const Row before = first_phase ? ROW_AT(first + row * grid.pitch) : (Row)0.0f;
        ROW_AT(first + row * grid.pitch) = sound ? before + weight * deviation * group.sum[row] : before;
    }
    if (IS_FIRST_ITEM)
        weights[(phase * cells.y + cell.y) * cells.x + cell.x] = weight;
}

// The stage's result: each sample plus the weighted mean of its blocks' changes. The padding is its mirror image.
kernel void gather(global const float *ring, ulong frame, Grid grid, global const float *sheets, ulong sheet_size,
                   global const float *weights, int2 cells, global float *result) {
    const int x = get_global_id(0) - PAD;
    if (x >= grid.width + PAD)
        return;
    int2 inside[ITEM_ROWS];
    EACH_ITEM_ROW(row)
        inside[row] =
            (int2)(fold(x, grid.width, BORDER_MIRROR), fold(ITEM_TOP + row - PAD, grid.height, BORDER_MIRROR));
    float values[ITEM_ROWS];
    EACH_ITEM_ROW(row) {
        const long index = index_of(grid, inside[row].x, inside[row].y);
        float change = 0.0f, weight = 0.0f;
        UNROLL
        for (int sheet = 0; sheet < SHEETS; sheet++)
            change += sheets[sheet * sheet_size + index];
        UNROLL
        for (int phase = 0; phase < PHASES; phase++) {
            const int2 cell = (inside[row] + phase_offset(phase)) >> 3;
            weight += weights[(phase * cells.y + cell.y) * cells.x + cell.x];
        }
        values[row] = ring[frame + grid.start + index] + change / weight;
    }
    EACH_ITEM_ROW(row)
        if (ITEM_TOP + row < grid.height + 2 * PAD)
            result[index_of(grid, x, ITEM_TOP + row - PAD)] = values[row];
}
