// Non-local means (nlm/common.cl) of 8-bit samples in tiles, for GPUs that multiply four bytes in one instruction.
//
// For patches a and b as vectors, the distance is |a|^2 + |b|^2 - 2 a.b. Only a.b depends on the shift, and it is a
// running sum down a column. All of it is in whole numbers, so nothing cancels.
//
// An item has ROWS samples in a column. A work-group has rows of TILE items for the strips of its tile, times SPLITS
// that share out the shifts.
//
// R             window radius. P is at most 3, and the limit is 1 or more
// TILE, ROWS, SPLITS
// SHIFTS        vertically consecutive shifts that are served by one load of candidates
// TEMPORAL      1 if there may be other frames
// ALLOWANCE     0 if every allowance is 0
// PTX           1 for NVIDIA's instructions

#define WINDOW (2 * R + 1)
#define STRIPS (TILE / ROWS)
#define ITEMS (TILE * STRIPS * SPLITS)
#define ITEM ((int)get_local_id(1) * TILE + (int)get_local_id(0))
// Of a patch's row.
#define WORDS ((PATCH + 3) / 4)
// The tile's candidates along each side. An item describes a run of them down a column.
#define SIDE (TILE + 2 * R)
#define RUNS (ITEMS / SIDE)
#define RUN ((SIDE + RUNS - 1) / RUNS)
// Their patches are held as a word for each sample, with that and the next three. An item reads several at a time, so
// that its waits overlap.
#define PITCH (SIDE + 4 * WORDS - 1)
#define HELD_WORDS (PITCH * (RUNS * RUN + 2 * P))
#define READS 8

// Sums start here, to stay above 0, and are taken as floats in this unit.
#define RAISED (1 << 21)
#define UNIT 0x1p-23f
// A weight falls by at most this many halvings for each step of the distance, which is far past any limit.
#define STEEPEST 512.0f

#if PTX

INLINE uint add_products(uint sum, uint a, uint b) {
    uint total;
    __asm__("dp4a.u32.u32 %0, %1, %2, %3;" : "=r"(total) : "r"(a), "r"(b), "r"(sum));
    return total;
}

// A number below 2^24 is converted for free: its bits are a float of 2^-149 times as much.
INLINE float twice_less(uint sum, float units) {
    return fma(as_float(sum), 0x1p127f, -units);
}

INLINE float power_or_zero(float exponent) {
    float power;
    __asm__("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(exponent));
    return power;
}

#else

INLINE uint add_products(uint sum, uint a, uint b) {
    EACH_OF(4, byte)
        sum += (a >> 8 * byte & 255) * (b >> 8 * byte & 255);
    return sum;
}

INLINE float twice_less(uint sum, float units) {
    return 2.0f * UNIT * sum - units;
}

INLINE float power_or_zero(float exponent) {
    return exponent < -126.0f ? 0.0f : exp2(exponent);
}

#endif

// Fills `held` from `corner` of the frame in `slot`. The three words before it are written too.
INLINE void hold(local uint *held, Plane plane, int slot, int2 corner, SEARCH_PARAMS) {
    WITH_FIXED_ARRAY(plane, SOURCE)
        NO_UNROLL
    for (int round = 0; round < HELD_WORDS; round += READS * ITEMS) {
        const uint first = round + ITEM;
        float samples[READS];
        EACH_OF(READS, read) {
            const uint word = first + read * ITEMS;
            samples[read] =
                layer_sample(0, plane, slot, corner.x + word % PITCH, corner.y + word / PITCH, 1.0f, SEARCH_ARGS);
        }
        local uchar *bytes = (local uchar *)(held + first);
        EACH_OF(READS, read)
            if (first + read * ITEMS < HELD_WORDS)
                EACH_OF(4, place)
                    bytes[4 * (read * ITEMS - place) + place] = (uchar)samples[read];
    }
}

// One word of a patch's row, with 0 for the samples beyond it.
INLINE uint read_own_word(local const uint *row, int word) {
    return row[4 * word] & (uint)((((ulong)1 << 8 * PATCH) - 1) >> 32 * word);
}

// For each candidate: |b|^2 + 2 RAISED in UNITs, or INFINITY if it takes no part, and its value.
INLINE void describe(local float2 *candidates, local const uint *held, int2 corner, int2 size) {
    const int x = ITEM % SIDE, top = ITEM / SIDE * RUN;
    if (ITEM >= SIDE * RUNS)
        return;
    held += top * PITCH + x;
    uint sums[RUN + PATCH];
    sums[0] = 0;
    EACH_OF(RUN + 2 * P, y) {
        sums[y + 1] = sums[y];
        EACH_OF(WORDS, word)
            sums[y + 1] = add_products(sums[y + 1], read_own_word(held + y * PITCH, word), held[y * PITCH + 4 * word]);
    }
    EACH_OF(RUN, y) {
        const bool is_out = is_skipped(corner.x + x, size.x) || is_skipped(corner.y + top + y, size.y);
        candidates[(top + y) * SIDE + x] = (float2)(is_out ? INFINITY : (sums[y + PATCH] - sums[y] + 2 * RAISED) * UNIT,
                                                    held[(y + P) * PITCH] >> 8 * P & 255);
    }
}

// exponent = min(bias + allowance - slope * distance, bias). The bias cancels in the weighted mean, and puts the limit
// at the smallest normal float, below which the hardware's exponential returns 0.
typedef struct {
    float slope, bias, allowance;
} Weighing;

// What an item keeps of its samples.
typedef struct {
    uint rows[ROWS + 2 * P][WORDS];
    uint starts[ROWS];  // RAISED less half of |a|^2, rounded up.
    float biases[ROWS]; // They make up for that rounding.
    float weights[ROWS], values[ROWS];
} Column;

// The pointers are at the column's first sample.
INLINE void start_column(Column *column, local const uint *held, local const float2 *candidates, Weighing how) {
    EACH_OF(ROWS + 2 * P, row)
        EACH_OF(WORDS, word)
            column->rows[row][word] = read_own_word(held + row * PITCH, word);
    EACH_OF(ROWS, row) {
        const uint squares = (uint)(fmin(candidates[row * SIDE].x, 1.0f) * (1.0f / UNIT)) - 2 * RAISED;
        column->starts[row] = RAISED - (squares + 1) / 2;
        column->biases[row] = how.bias + how.allowance + squares % 2 * how.slope;
        column->weights[row] = column->values[row] = 0.0f;
    }
}

INLINE void add_candidate(Column *column, int row, uint product, float2 candidate, Weighing how) {
    const float exponent =
        fma(twice_less(product + column->starts[row], candidate.x), how.slope * (1.0f / UNIT), column->biases[row]);
    const float weight = power_or_zero(ALLOWANCE ? fmin(exponent, how.bias) : exponent);
    column->weights[row] += weight;
    column->values[row] = fma(weight, candidate.y, column->values[row]);
}

// Adds `count` shifts, from the one that leads the column's first sample to the pointers.
INLINE void add_shifts(Column *column, local const uint *held, local const float2 *candidates, int count,
                       Weighing how) {
    uint sums[SHIFTS][ROWS + PATCH];
    EACH_OF(SHIFTS, shift)
        sums[shift][0] = 0;
    EACH_OF(ROWS + 2 * P + SHIFTS - 1, y) {
        EACH_OF(SHIFTS, shift) {
            const int row = y - shift;
            if (shift >= count || row < 0 || row >= ROWS + 2 * P)
                continue;
            uint *sum = sums[shift] + row + 1;
            *sum = sum[-1];
            EACH_OF(WORDS, word)
                *sum = add_products(*sum, column->rows[row][word], held[y * PITCH + 4 * word]);
            if (row >= 2 * P)
                add_candidate(column, row - 2 * P, *sum - sum[-PATCH], candidates[(y - 2 * P) * SIDE], how);
        }
    }
}

// This item's share of the window. The pointers are at the corner of that of the column's first sample.
INLINE void add_window(Column *column, local const uint *held, local const float2 *candidates, Weighing how) {
    const int split = get_local_id(1) / STRIPS, whole_steps = WINDOW / SHIFTS;
    NO_UNROLL
    for (int first = 0; first < whole_steps * WINDOW; first += SPLITS) {
        const uint task = first + split, x = task % WINDOW, y = task / WINDOW * SHIFTS;
        if (task < whole_steps * WINDOW)
            add_shifts(column, held + y * PITCH + x, candidates + y * SIDE + x, SHIFTS, how);
    }
    // The splits take the rest in the other order, which evens out their work.
    NO_UNROLL
    for (int first = 0; first < (WINDOW % SHIFTS ? WINDOW : 0); first += SPLITS) {
        const int x = first + SPLITS - 1 - split, y = whole_steps * SHIFTS;
        if (x < WINDOW)
            add_shifts(column, held + y * PITCH + x, candidates + y * SIDE + x, WINDOW % SHIFTS, how);
    }
}

// The candidates' memory gathers the sums at the end.
#define PAIRS (RUNS * RUN * SIDE > SPLITS * TILE * TILE ? RUNS * RUN * SIDE : SPLITS * TILE * TILE)

kernel __attribute__((reqd_work_group_size(TILE, STRIPS *SPLITS, 1))) void nlm_tiles(SEARCH_PARAMS) {
    local uint words[3 + HELD_WORDS];
    local float2 pairs[PAIRS];
    int2 tile;
    const int job = find_tile(jobs, &tile);
    const float scale = lane_of(search.scales, job);
    if (scale == 0.0f)
        return;
    const Plane plane = planes[jobs[job].planes[0]];
    const int2 origin = tile * TILE, size = (int2)(plane.width, plane.height);
    const Weighing how = {clamp(scale * scale, FLT_MIN, STEEPEST), lane_of(search.limits, job) - 126.0f,
                          ALLOWANCE ? lane_of(search.allowances, job) * fmin(STEEPEST / scale / scale, 1.0f) : 0.0f};
    const int x = get_local_id(0), top = get_local_id(1) % STRIPS * ROWS;
    local const uint *held = words + 3 + top * PITCH + x;
    local const float2 *candidates = pairs + top * SIDE + x;
    Column column;
    NO_UNROLL
    for (int turn = 0; turn <= (TEMPORAL ? search.before + search.after : 0); turn++) {
        hold(words + 3, plane, searched_slot(search, turn), origin - R - P, SEARCH_ARGS);
        barrier(CLK_LOCAL_MEM_FENCE);
        describe(pairs, words + 3, origin - R, size);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (turn == 0)
            start_column(&column, held + R * PITCH + R, candidates + R * SIDE + R, how);
        add_window(&column, held, candidates, how);
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    EACH_OF(ROWS, row)
        pairs[(get_local_id(1) * ROWS + row) * TILE + x] = (float2)(column.values[row], column.weights[row]);
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_OF(ROWS / SPLITS, row) {
        const int y = get_local_id(1) * (ROWS / SPLITS) + row;
        float2 sums = 0.0f;
        EACH_OF(SPLITS, split)
            sums += pairs[(split * TILE + y) * TILE + x];
        sums *= 0x1p64f; // Division is slow near the smallest floats.
        if (origin.x + x < size.x && origin.y + y < size.y)
            write_sample(target, SOURCE, plane, origin.x + x, origin.y + y, 0.0f, sums.x / sums.y);
    }
    // After an early return, PoCL 3.1 would otherwise lead all items down the first one's last branch.
    barrier(CLK_LOCAL_MEM_FENCE);
}
