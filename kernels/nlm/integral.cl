// Non-local means (nlm/common.cl) by integral images, for patches and windows of any size.
//
// Four shifts make the lanes of one table, and a launch fills a batch of tables. A table covers the plane and a rim of
// P + 1 before and P after. Squared differences are scanned along the rows, then down the columns; four corners then
// give any patch's sum. Tables hold integers, which wrap without loss so long as one patch's sum fits.
// With GAUSS, tables hold floats instead, and two separable passes take the place of the scans.
//
// WIDE                 1 for 64-bit sums, 0 for 32-bit
// ROW_ITEMS            the most items that scan one row
// COLUMN_ITEMS         items side by side in the column scan
// SEGMENTS             items one above the other in it
// RUN                  consecutive entries that one item scans

#define RIM (P + 1)

#if GAUSS
typedef float Entry;
typedef float4 Entry4;
#elif WIDE
typedef ulong Entry;
typedef ulong4 Entry4;
#define to_entries convert_ulong4
#else
typedef uint Entry;
typedef uint4 Entry4;
#define to_entries convert_uint4
#endif

typedef struct {
    int job, slot;
    int first, end;   // The shifts of this launch, numbered in reading order within the window.
    int2 radius;      // Of the window.
    int2 size;        // Of a table.
    int mutual;       // 1 if each weight also serves the opposite shift.
    float scale;      // Of samples.
    float gain, most; // A table's term is min(gain * squared difference, most).
    float unit;       // What 1 in a table adds to the exponent.
} Batch;

INLINE int2 shift_of(Batch batch, int number) {
    const int width = 2 * batch.radius.x + 1;
    return (int2)(number % width, number / width) - batch.radius;
}

INLINE size_t entry_of(Batch batch, int table, int x, int y) {
    return ((size_t)table * batch.size.y + y) * batch.size.x + x;
}

// The squared differences at one entry of a table.
INLINE float4 squares_at(Batch batch, const int2 shifts[4], int2 entry, SEARCH_PARAMS) {
    const int2 at = entry - RIM;
    float4 squares = 0.0f;
    UNROLL
    for (int layer = 0; layer < JOINT; layer++) {
        const Plane plane = layer_plane(batch.job, layer, SEARCH_ARGS);
        float shifted[4];
        UNROLL
        for (int lane = 0; lane < 4; lane++)
            shifted[lane] = layer_sample(layer, plane, batch.slot, at.x + shifts[lane].x, at.y + shifts[lane].y,
                                         batch.scale, SEARCH_ARGS);
        const float4 difference = (float4)(shifted[0], shifted[1], shifted[2], shifted[3]) -
                                  layer_sample(layer, plane, search.slot, at.x, at.y, batch.scale, SEARCH_ARGS);
        squares += difference * difference;
    }
    return squares;
}

INLINE void find_shifts(int2 shifts[4], Batch batch, int table) {
    UNROLL
    for (int lane = 0; lane < 4; lane++)
        shifts[lane] = shift_of(batch, batch.first + 4 * table + lane);
}

#if GAUSS

kernel void square_differences(global float4 *tables, Batch batch, SEARCH_PARAMS) {
    const int x = get_global_id(0), y = get_global_id(1), table = get_global_id(2);
    int2 shifts[4];
    find_shifts(shifts, batch, table);
    if (x < batch.size.x)
        tables[entry_of(batch, table, x, y)] = squares_at(batch, shifts, (int2)(x, y), SEARCH_ARGS);
}

// Along the rows, then down the columns. Entries whose patch would leave the table are not written.
kernel void smooth(global const float4 *from, Batch batch, global float4 *to, int downwards) {
    const int x = get_global_id(0) + RIM, y = get_global_id(1) + (downwards ? RIM : 0);
    if (x >= batch.size.x - P)
        return;
    const size_t entry = entry_of(batch, get_global_id(2), x, y);
    const long step = downwards ? batch.size.x : 1;
    float4 sum = 0.0f;
    for (int tap = 0; tap < PATCH; tap++)
        sum += taps[tap] * from[entry + (tap - P) * step];
    to[entry] = sum;
}

// `centre` is the entry of the patch's centre, in a table whose rows are `pitch` apart.
#define PATCH_SUM(centre, across, pitch) (*(centre))

#else

// A work-group for each row of each table.
kernel void scan_rows(global Entry4 *tables, Batch batch, SEARCH_PARAMS) {
    local Entry4 totals[2][ROW_ITEMS];
    const int item = get_local_id(0), items = get_local_size(0), y = get_global_id(1), table = get_global_id(2);
    int2 shifts[4];
    find_shifts(shifts, batch, table);
    Entry4 carry = 0;
    for (int start = 0; start < batch.size.x; start += items * RUN) {
        const int left = start + item * RUN;
        Entry4 run[RUN], total = 0;
        UNROLL
        for (int x = 0; x < RUN; x++) {
            const float4 terms = batch.gain * squares_at(batch, shifts, (int2)(left + x, y), SEARCH_ARGS) + 0.5f;
            run[x] = total += to_entries(terms < batch.most ? terms : (float4)batch.most);
        }
        Entry4 before = carry;
#if ROW_ITEMS > 1
        int side = 0;
        Entry4 scanned = total;
        for (int reach = 1; reach < items; reach *= 2, side ^= 1) {
            totals[side][item] = scanned;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (item >= reach)
                scanned += totals[side][item - reach];
        }
        totals[side][item] = scanned;
        barrier(CLK_LOCAL_MEM_FENCE);
        before += scanned - total;
        total = totals[side][items - 1];
        barrier(CLK_LOCAL_MEM_FENCE);
#endif
        carry += total;
        UNROLL
        for (int x = 0; x < RUN; x++)
            if (left + x < batch.size.x)
                tables[entry_of(batch, table, left + x, y)] = before + run[x];
    }
}

// A work-group for each COLUMN_ITEMS columns of each table.
kernel __attribute__((reqd_work_group_size(COLUMN_ITEMS, SEGMENTS, 1))) void scan_columns(global Entry4 *tables,
                                                                                          Batch batch) {
    local Entry4 totals[SEGMENTS][COLUMN_ITEMS];
    const int item = get_local_id(0), segment = get_local_id(1), x = get_global_id(0), table = get_global_id(2);
    Entry4 carry = 0;
    for (int start = 0; start < batch.size.y; start += SEGMENTS * RUN) {
        const int top = start + segment * RUN;
        Entry4 run[RUN], total = 0;
        UNROLL
        for (int y = 0; y < RUN; y++)
            run[y] = total +=
                x < batch.size.x && top + y < batch.size.y ? tables[entry_of(batch, table, x, top + y)] : (Entry4)0;
        totals[segment][item] = total;
        barrier(CLK_LOCAL_MEM_FENCE);
        Entry4 before = carry;
        for (int other = 0; other < SEGMENTS; other++) {
            carry += totals[other][item];
            before = other < segment ? carry : before;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL
        for (int y = 0; y < RUN; y++)
            if (x < batch.size.x && top + y < batch.size.y)
                tables[entry_of(batch, table, x, top + y)] = before + run[y];
    }
}

// `centre` points at the patch's centre. Its neighbour to the right is `across` further, the one below `down`.
#define PATCH_SUM(centre, across, down)                                                                                \
    ((centre)[P * (down) + P * (across)] - (centre)[-RIM * (across) + P * (down)] -                                    \
     (centre)[-RIM * (down) + P * (across)] + (centre)[-RIM * ((down) + (across))])

#endif

// Sums for one sample: of weights, then of changes for each member.
typedef struct {
    float of[1 + JOINT];
} Sums;

INLINE void add_sample(Sums *sums, const float centre[JOINT], float patch_sum, int2 at, Batch batch, SEARCH_PARAMS) {
    const float excess = patch_sum * batch.unit - lane_of(search.allowances, batch.job);
    if (excess > lane_of(search.limits, batch.job))
        return;
    const float weight = excess > 0.0f ? native_exp2(-excess) : 1.0f;
    sums->of[0] += weight;
    UNROLL
    for (int member = 0; member < JOINT; member++) {
        const int layer = FIRST_VALUE_LAYER + member;
        const float value = layer_sample(layer, layer_plane(batch.job, layer, SEARCH_ARGS), batch.slot, at.x, at.y,
                                         batch.scale, SEARCH_ARGS);
        sums->of[1 + member] += weight * (value - centre[member]);
    }
}

// An item for each sample. Adds the batch's shifts to `totals`.
kernel void add_weights(global const Entry4 *tables, Batch batch, global Sums *totals, SEARCH_PARAMS) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1)), size = batch.size - PATCH;
    if (at.x >= size.x || at.y >= size.y)
        return;
    float centre[JOINT];
    UNROLL
    for (int member = 0; member < JOINT; member++) {
        const int layer = FIRST_VALUE_LAYER + member;
        centre[member] = layer_sample(layer, layer_plane(batch.job, layer, SEARCH_ARGS), search.slot, at.x, at.y,
                                      batch.scale, SEARCH_ARGS);
    }
    Sums sums = {{0.0f}};
    int2 shift = shift_of(batch, batch.first);
    for (int table = 0; batch.first + 4 * table < batch.end; table++) {
        global const Entry4 *entry = tables + entry_of(batch, table, at.x + RIM, at.y + RIM);
        const float4 patch_sums = convert_float4(PATCH_SUM(entry, 1, batch.size.x));
        UNROLL
        for (int lane = 0; lane < 4; lane++) {
            const int2 ahead = at + shift, behind = at - shift;
            const bool wanted = batch.first + 4 * table + lane < batch.end;
            if (wanted && !is_skipped(ahead.x, size.x) && !is_skipped(ahead.y, size.y))
                add_sample(&sums, centre, lane_of(patch_sums, lane), ahead, batch, SEARCH_ARGS);
            if (wanted && batch.mutual && is_inside(behind.x, size.x) && is_inside(behind.y, size.y)) {
                global const Entry *partner =
                    (global const Entry *)(tables + entry_of(batch, table, behind.x + RIM, behind.y + RIM)) + lane;
                add_sample(&sums, centre, PATCH_SUM(partner, 4, 4 * batch.size.x), behind, batch, SEARCH_ARGS);
            }
            shift = shift.x < batch.radius.x ? shift + (int2)(1, 0) : (int2)(-batch.radius.x, shift.y + 1);
        }
    }
    UNROLL
    for (int index = 0; index <= JOINT; index++)
        totals[(size_t)at.y * size.x + at.x].of[index] += sums.of[index];
}

// A mutual search leaves out the shift of zero, whose weight is 1.
kernel void write_means(global const Sums *totals, Batch batch, SEARCH_PARAMS) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1)), size = batch.size - PATCH;
    if (at.x >= size.x || at.y >= size.y)
        return;
    const Sums sums = totals[(size_t)at.y * size.x + at.x];
    UNROLL
    for (int member = 0; member < JOINT; member++) {
        const Plane plane = planes[jobs[batch.job].planes[member]];
        write_result(plane, at.x, at.y, current_sample(plane, at.x, at.y, SEARCH_ARGS),
                     sums.of[1 + member] / (sums.of[0] + batch.mutual), batch.scale, SEARCH_ARGS);
    }
}
