// Whether two consecutive frames show different scenes. Blocks on a lattice are compared along the motion. There is a
// cut if the steps in their means scatter by more than noise, flicker or a fade could make them:
//
//     spread(steps) > max(share * spread(levels), NOISE_MARGIN * median(noise of a step))
//
// The spread is the median distance from the median.
//
// CUT_COLUMNS, CUT_ROWS  of the lattice
// CUT_TEAM               the items of the work-group for each of its blocks: 1, or SIDE_ITEMS

#define CUT_BLOCKS (CUT_COLUMNS * CUT_ROWS)
#define NOISE_MARGIN 2.0f

// The means of a block's four quarters.
INLINE float4 quarters_of(global const float *frame, PaddedPlane plane, int2 corner, local float *exchange) {
    Row rows[SIDE], halves[2] = {0.0f, 0.0f};
    load_block(rows, frame, plane, corner);
    EACH_ROW(row)
        halves[row / 4] += (4.0f / AREA) * rows[row];
    float means[4];
    EACH_OF(4, quarter)
        means[quarter] = add_across(
            (quarter % 2 ? COLUMN_NUMBERS > 3.5f : COLUMN_NUMBERS < 3.5f) ? halves[quarter / 2] : (Row)0.0f, exchange);
    return (float4)(means[0], means[1], means[2], means[3]);
}

// Of the first three lanes, over the work-group. `values` has room for one more than the blocks.
INLINE float4 median_over_lattice(local float4 *values, float4 own, local float *exchange) {
    const int block = get_local_id(0) / CUT_TEAM, member = get_local_id(0) % CUT_TEAM;
    if (member == 0)
        values[block] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    // Of equal values, those of earlier blocks come first.
    float3 ranks = 0.0f;
    int other = member;
    for (; other < block; other += CUT_TEAM)
        ranks += values[other].xyz <= own.xyz ? (float3)1.0f : (float3)0.0f;
    for (; other < CUT_BLOCKS; other += CUT_TEAM)
        ranks += values[other].xyz < own.xyz ? (float3)1.0f : (float3)0.0f;
    local float *median = (local float *)(values + CUT_BLOCKS);
    EACH_OF(3, lane) {
        const float part = lane_of(ranks.xyzz, lane), rank = CUT_TEAM > 1 ? add_across(part, exchange) : part;
        if (member == 0 && rank == CUT_BLOCKS / 2)
            median[lane] = lane_of(own, lane);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return (float4)(values[CUT_BLOCKS].xyz, 0.0f);
}

INLINE float4 finite_or_largest(float4 values) {
    return fabs(values) <= FLT_MAX ? values : (float4)FLT_MAX;
}

// Compares `frame` with `other`, which is the `neighbour` of the motion field.
kernel __attribute__((reqd_work_group_size(CUT_BLOCKS * CUT_TEAM, 1, 1))) void
find_cut(global const float *ring, ulong frame, ulong other, PaddedPlane plane, global const int2 *vectors,
         MotionField field, int neighbour, float share, global int *cuts, int slot) {
    local float4 values[CUT_BLOCKS + 1];
    const int item = get_local_id(0);
    const int2 room = (int2)(plane.width, plane.height) - SIDE, count = (int2)(CUT_COLUMNS, CUT_ROWS);
    local float exchanges[CUT_BLOCKS * CUT_TEAM];
    local float *exchange = exchanges + item / SIDE_ITEMS * SIDE_ITEMS;
    // The items that read a block together take the blocks of each in turn.
    float4 facts = 0.0f;
    EACH_OF(SIDE_ITEMS / CUT_TEAM, turn) {
        const int block = item / SIDE_ITEMS * SIDE_ITEMS / CUT_TEAM + turn;
        const int2 corner = (2 * (int2)(block % CUT_COLUMNS, block / CUT_COLUMNS) + 1) * room / (2 * count);
        const int2 moved = keep_within(plane, corner + motion_of(vectors, field, neighbour, (int2)0, corner));
        const float4 own = quarters_of(ring + frame + plane.start, plane, corner, exchange);
        const float4 steps = own - quarters_of(ring + other + plane.start, plane, moved, exchange);
        const float4 quarter = 0.25f;
        // The quarters' steps differ by noise alone if the scene is the same. That tells the noise of their mean.
        const float step = dot(steps, quarter), noise = dot(fabs(steps - step), quarter) * 0.75f;
        facts = block == item / CUT_TEAM ? finite_or_largest((float4)(dot(own, quarter), step, noise, 0.0f)) : facts;
    }
    const float4 median = median_over_lattice(values, facts, exchange);
    const float4 spread = median_over_lattice(values, finite_or_largest(fabs(facts - median)), exchange);
    if (item == 0)
        cuts[slot] = spread.y > share * spread.x && spread.y > NOISE_MARGIN * median.z;
}
