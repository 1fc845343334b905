// For kernels in which one work-group of TEAM_ITEMS fits a few numbers to a plane.

#define TEAM_SUMS (TEAM_ITEMS + TEAM_ITEMS / 16)

// Every item gets the sum. `sums` has room for TEAM_SUMS.
INLINE float8 add_over_team(local float8 *sums, float8 own) {
    const int item = get_local_id(0);
    sums[item] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < TEAM_ITEMS / 16) {
        float8 part = 0.0f;
        for (int other = item; other < TEAM_ITEMS; other += TEAM_ITEMS / 16)
            part += sums[other];
        sums[TEAM_ITEMS + item] = part;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    float8 total = 0.0f;
    for (int part = TEAM_ITEMS; part < TEAM_SUMS; part++)
        total += sums[part];
    return total;
}

// Point `number` of an even lattice with `count` points on each axis, over a rectangle of this size.
INLINE int2 lattice_point(int number, int2 count, int2 size) {
    return (2 * (int2)(number % count.x, number / count.x) + 1) * size / (2 * count);
}
