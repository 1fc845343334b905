// The bilateral filter (bilateral/common.cl) for GPUs. A work-group slides down a strip, one item for each column, and
// keeps the rows that it still needs in local memory.
//
// The exponentials set the pace, so each serves both of its samples: an item adds to its own sums in registers, and to
// the neighbour's in local memory. All items take the same shift between two barriers, so no two meet there.
//
// RX, RY  radii
// LANES   items. The outer RX on each side are the halo.
// ROWS    of a band, which an item holds in registers

#define HELD_ROWS (ROWS + RY)

typedef struct {
    Sample samples[ROWS];
    Sums sums[ROWS];
} Band;

// Adds the shifts (right, first_down) to (right, RY). Columns wrap round: that spoils only the halo's sums.
INLINE void add_shifts(Band *band, local const Sample *held, local Sums *held_sums, float2 falloff, int right,
                       int first_down) {
    int column = get_local_id(0) + right;
    column += column < 0 ? LANES : column < LANES ? 0 : -LANES;
    float exponents[RY + 1];
    UNROLL
    for (int down = 0; down <= RY; down++)
        exponents[down] = mad(-falloff.y, (float)(down * down), -falloff.x * (right * right));

    // All reads come first: compilers move none past a write, and the rows could then not overlap.
    Sample neighbours[HELD_ROWS];
    Sums their_sums[HELD_ROWS];
    UNROLL
    for (int row = first_down; row < HELD_ROWS; row++) {
        neighbours[row] = held[row * LANES + column];
        their_sums[row] = held_sums[row * LANES + column];
    }
    UNROLL
    for (int row = first_down; row < HELD_ROWS; row++) {
        const Sample neighbour = neighbours[row];
        Sums sums = their_sums[row];
        UNROLL
        for (int down = first_down; down <= RY; down++) {
            const int own = row - down;
            if (own < 0 || own >= ROWS)
                continue;
            const float weight = weight_between(band->samples[own], neighbour, exponents[down]);
            band->sums[own] = add_pair(band->sums[own], band->samples[own], neighbour, weight, 1.0f);
            sums = add_pair(sums, band->samples[own], neighbour, weight, -1.0f);
        }
        held_sums[row * LANES + column] = sums;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

// A strip is `bands` bands high, of which the first RY rows only feed the rows below them.
kernel __attribute__((reqd_work_group_size(LANES, 1, 1))) void bilateral(constant float2 *falloffs, int bands,
                                                                         SEARCH_PARAMS) {
    local Sample held[HELD_ROWS * LANES];
    local Sums held_sums[HELD_ROWS * LANES];
    int2 tile;
    const int job = find_tile(jobs, &tile), lane = get_local_id(0);
    const int x = tile.x * (LANES - 2 * RX) - RX + lane, first_row = tile.y * (bands * ROWS - RY);
    const int end_row = min(first_row + bands * ROWS - RY, planes[jobs[job].planes[0]].height);
    const float2 falloff = falloffs[job];

    Sample coming[HELD_ROWS];
    read_column(coming, HELD_ROWS, job, x, first_row - RY, SEARCH_ARGS);
    UNROLL
    for (int row = 0; row < RY; row++) {
        held[(ROWS + row) * LANES + lane] = coming[row];
        held_sums[(ROWS + row) * LANES + lane] = 0.0f;
    }

    NO_UNROLL
    for (int top = first_row - RY; top < end_row; top += ROWS) {
        Band band;
        UNROLL
        for (int row = 0; row < HELD_ROWS; row++) {
            const Sample sample = row < RY ? held[(ROWS + row) * LANES + lane] : coming[row];
            held_sums[row * LANES + lane] = row < RY ? held_sums[(ROWS + row) * LANES + lane] : (Sums)0.0f;
            held[row * LANES + lane] = sample;
            if (row < ROWS) {
                band.samples[row] = sample;
                band.sums[row] = OWN_WEIGHT;
            }
        }
        read_column(coming + RY, ROWS, job, x, top + HELD_ROWS, SEARCH_ARGS); // They arrive during the sums.
        barrier(CLK_LOCAL_MEM_FENCE);

        NO_UNROLL
        for (int right = -RX; right <= 0; right++)
            add_shifts(&band, held, held_sums, falloff, right, 1);
        NO_UNROLL
        for (int right = 1; right <= RX; right++)
            add_shifts(&band, held, held_sums, falloff, right, 0);

        UNROLL
        for (int row = 0; row < ROWS; row++)
            band.sums[row] += held_sums[row * LANES + lane];
        if (lane >= RX && lane < LANES - RX)
            write_column(band.samples, band.sums, first_row - top, ROWS, job, x, top, SEARCH_ARGS);
    }
}
