// The bilateral filter (bilateral/common.cl) for GPUs, where the window is too wide to slide: a work-group loads its
// tile and the halo into local memory, and each item takes a few samples of one column through the window.
//
// RX, RY         radii
// LANES, STRIPS  items across and down
// ROWS           for each item

#define PITCH (LANES + 2 * RX)
#define HELD_ROWS (ROWS * STRIPS + 2 * RY)
// Reads come in runs, so that their waits overlap.
#define RUN 4
#define RUNS (PITCH * ((HELD_ROWS + RUN - 1) / RUN))

kernel __attribute__((reqd_work_group_size(LANES, STRIPS, 1))) void bilateral(constant float2 *falloffs,
                                                                              SEARCH_PARAMS) {
    local Sample held[RUNS * RUN];
    int2 origin;
    const int job = find_tile(jobs, &origin);
    origin *= (int2)(LANES, ROWS * STRIPS);
    for (int run = get_local_id(1) * LANES + get_local_id(0); run < RUNS; run += LANES * STRIPS) {
        const int x = run % PITCH, top = run / PITCH * RUN;
        Sample samples[RUN];
        read_column(samples, RUN, job, origin.x - RX + x, origin.y - RY + top, SEARCH_ARGS);
        UNROLL
        for (int row = 0; row < RUN; row++)
            held[(top + row) * PITCH + x] = samples[row];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const int2 own = (int2)(get_local_id(0), get_local_id(1) * ROWS);
    local const Sample *top = held + (own.y + RY) * PITCH + own.x + RX;
    const float2 falloff = falloffs[job];
    Sample centres[ROWS];
    Sums sums[ROWS] = {0.0f};
    UNROLL
    for (int row = 0; row < ROWS; row++)
        centres[row] = top[row * PITCH];
    NO_UNROLL
    for (int right = -RX; right <= RX; right++) {
        const float across = -falloff.x * (right * right);
        UNROLL
        for (int y = -RY; y < ROWS + RY; y++) {
            const Sample neighbour = top[y * PITCH + right];
            UNROLL
            for (int row = 0; row < ROWS; row++) {
                const int down = y - row;
                const float exponent = mad(-falloff.y, (float)(down * down), across);
                if (down >= -RY && down <= RY)
                    sums[row] = add_pair(sums[row], centres[row], neighbour,
                                         weight_between(centres[row], neighbour, exponent), 1.0f);
            }
        }
    }
    write_column(centres, sums, 0, ROWS, job, origin.x + own.x, origin.y + own.y, SEARCH_ARGS);
}
