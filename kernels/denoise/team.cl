// For kernels in which one work-group of TEAM_ITEMS fits a few numbers to a plane.

// Every item gets the sum.
INLINE float8 add_over_team(local float8 *sums, float8 own) {
    barrier(CLK_LOCAL_MEM_FENCE);
    sums[1 + get_local_id(0)] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        float8 total = 0.0f;
        for (int item = 1; item <= TEAM_ITEMS; item++)
            total += sums[item];
        sums[0] = total;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return sums[0];
}

// Point `number` of an even lattice with `count` points on each axis, over a rectangle of this size.
INLINE int2 lattice_point(int number, int2 count, int2 size) {
    return (2 * (int2)(number % count.x, number / count.x) + 1) * size / (2 * count);
}
