// Whether two consecutive frames show different scenes. Blocks on a lattice are compared along the motion. There is a
// cut if the steps in their means scatter by more than noise, flicker or a fade could make them:
//
//     spread(steps) > max(share * spread(levels), NOISE_MARGIN * median(noise of a step))
//
// The spread is the median distance from the median.
//
// CUT_COLUMNS, CUT_ROWS  of the lattice, which is the work-group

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
        means[quarter] = add_across((quarter % 2 ? COLUMN_NUMBERS > 3.5f : COLUMN_NUMBERS < 3.5f) ? halves[quarter / 2] : (Row)0.0f, exchange);
    return (float4)(means[0], means[1], means[2], means[3]);
}

// Of the first three lanes, over the work-group. `values` has room for one more than the items.
INLINE float4 median_over_lattice(local float4 *values, int item, float4 own) {
    values[item] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    // Of equal values, those of earlier items come first.
    float3 rank = 0.0f;
    for (int other = 0; other < item; other++)
        rank += values[other].xyz <= own.xyz ? (float3)1.0f : (float3)0.0f;
    for (int other = item; other < CUT_BLOCKS; other++)
        rank += values[other].xyz < own.xyz ? (float3)1.0f : (float3)0.0f;
    local float *median = (local float *)(values + CUT_BLOCKS);
    UNROLL
    for (int lane = 0; lane < 3; lane++)
        if (lane_of(rank.xyzz, lane) == CUT_BLOCKS / 2)
            median[lane] = lane_of(own, lane);
    barrier(CLK_LOCAL_MEM_FENCE);
    return (float4)(values[CUT_BLOCKS].xyz, 0.0f);
}

INLINE float4 finite_or_largest(float4 values) {
    return fabs(values) <= FLT_MAX ? values : (float4)FLT_MAX;
}

// Compares `frame` with `other`, which is the `neighbour` of the motion field.
kernel void find_cut(global const float *ring, ulong frame, ulong other, PaddedPlane plane, global const int2 *vectors,
                     MotionField field, int neighbour, float share, global int *cuts, int slot) {
    local float4 values[CUT_BLOCKS + 1];
    const int item = get_local_id(0);
    const int2 room = (int2)(plane.width, plane.height) - SIDE, count = (int2)(CUT_COLUMNS, CUT_ROWS);
    // The items of a block take as many blocks in turn, and each keeps the facts of its own.
    DECLARE_EXCHANGE;
    float4 facts = 0.0f;
    EACH_OF(SIDE_ITEMS, turn) {
        const int block = item / SIDE_ITEMS * SIDE_ITEMS + turn;
        const int2 corner = (2 * (int2)(block % CUT_COLUMNS, block / CUT_COLUMNS) + 1) * room / (2 * count);
        const int2 moved = keep_within(plane, corner + motion_of(vectors, field, neighbour, (int2)0, corner));
        const float4 own = quarters_of(ring + frame + plane.start, plane, corner, exchange);
        const float4 steps = own - quarters_of(ring + other + plane.start, plane, moved, exchange);
        const float4 quarter = 0.25f;
        // The quarters' steps differ by noise alone if the scene is the same. That tells the noise of their mean.
        const float step = dot(steps, quarter), noise = dot(fabs(steps - step), quarter) * 0.75f;
        facts = block == item ? finite_or_largest((float4)(dot(own, quarter), step, noise, 0.0f)) : facts;
    }
    const float4 median = median_over_lattice(values, item, facts);
    const float4 spread = median_over_lattice(values, item, finite_or_largest(fabs(facts - median)));
    if (item == 0)
        cuts[slot] = spread.y > share * spread.x && spread.y > NOISE_MARGIN * median.z;
}
