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
INLINE float4 quarters_of(global const float *frame, PaddedPlane plane, int2 corner) {
    global const float *first = frame + index_of(plane, corner.x, corner.y);
    float4 means = 0.0f;
    EACH_LONG(AREA / 4, index) {
        global const float *upper = first + index / 4 * plane.pitch + index % 4, *lower = upper + 4 * plane.pitch;
        means += (4.0f / AREA) * (float4)(upper[0], upper[4], lower[0], lower[4]);
    }
    return means;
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
    const int2 corner = (2 * (int2)(item % CUT_COLUMNS, item / CUT_COLUMNS) + 1) * room / (2 * count);
    const int2 moved = keep_within(plane, corner + motion_of(vectors, field, neighbour, (int2)0, corner));
    const float4 own = quarters_of(ring + frame + plane.start, plane, corner);
    const float4 steps = own - quarters_of(ring + other + plane.start, plane, moved);
    const float4 quarter = 0.25f;
    // The quarters' steps differ by noise alone if the scene is the same. That tells the noise of their mean.
    const float step = dot(steps, quarter), noise = dot(fabs(steps - step), quarter) * 0.75f;

    const float4 facts = finite_or_largest((float4)(dot(own, quarter), step, noise, 0.0f));
    const float4 median = median_over_lattice(values, item, facts);
    const float4 spread = median_over_lattice(values, item, finite_or_largest(fabs(facts - median)));
    if (item == 0)
        cuts[slot] = spread.y > share * spread.x && spread.y > NOISE_MARGIN * median.z;
}
