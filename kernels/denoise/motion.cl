// Motion between frames, found on a pyramid of the first plane from the coarsest level to the finest.

// Each sample of `to` is the mean of four of `from`. Both are in one frame; the padding repeats the edge.
kernel void halve(global float *ring, ulong frame, Grid from, Grid to) {
    const int x = get_global_id(0) - PAD;
    if (x >= to.width + PAD)
        return;
    float means[ITEM_ROWS];
    EACH_ITEM_ROW(row) {
        const int y = ITEM_TOP + row - PAD;
        global const float *four =
            ring + frame + from.start +
            index_of(from, 2 * fold(x, to.width, BORDER_CLAMP), 2 * fold(y, to.height, BORDER_CLAMP));
        means[row] = (0.25f * four[0] + 0.25f * four[1]) + (0.25f * four[from.pitch] + 0.25f * four[from.pitch + 1]);
    }
    EACH_ITEM_ROW(row) {
        const int y = ITEM_TOP + row - PAD;
        if (y < to.height + PAD)
            ring[frame + to.start + index_of(to, x, y)] = means[row];
    }
}

// A cell is matched over a square of this side round its centre, which steadies the result in noise.
#define MATCH_SIDE (2 * SIDE)
// What noise alone can gain is not worth leaving the predicted vector for.
#define RELUCTANCE 1.03f

typedef struct {
    Row samples[MATCH_SIDE][MATCH_SIDE / SIDE];
    global const float *other;
    Grid grid;
    int2 corner, best;
    float cost;
} Match;

INLINE int2 match_corner(Grid grid, int2 corner) {
    return min(max(corner, (int2)(-PAD)), (int2)(grid.width, grid.height) + PAD - MATCH_SIDE);
}

// Takes the vector if its sum of absolute differences, times `handicap`, is the least so far.
INLINE void try_vector(Match *match, int2 vector, float handicap, local float *exchange) {
    const int2 corner = match_corner(match->grid, match->corner + vector);
    global const float *first = match->other + index_of(match->grid, corner.x, corner.y);
    Row sums[MATCH_SIDE / SIDE] = {0.0f, 0.0f};
    UNROLL
    for (int row = 0; row < MATCH_SIDE; row++) {
        UNROLL
        for (int part = 0; part < MATCH_SIDE / SIDE; part++)
            sums[part] += magnitude(ROW_AT(first + row * match->grid.pitch + part * SIDE) - match->samples[row][part]);
    }
    const float cost = handicap * add_across(sums[0] + sums[1], exchange);
    if (cost < match->cost) {
        match->cost = cost;
        match->best = corner - match->corner;
    }
}

// One block for each cell of the field and each neighbour (dimension 2). The vectors of the coarser level, if it has
// any columns, are the first guesses; then all vectors up to `reach` round the best of them are tried.
kernel void find_motion(global const float *ring, Window window, Grid grid, global int2 *vectors, Field field,
                        Field coarser, int reach) {
    DECLARE_EXCHANGE;
    const int2 cell = min((int2)(BLOCK_NUMBER, get_global_id(1)), (int2)(field.columns, field.rows) - 1);
    const int neighbour = get_global_id(2);
    ring += grid.start;
    Match match;
    match.other = ring + window.neighbours[neighbour];
    match.grid = grid;
    match.corner = (cell << field.log2_cell) + ((1 << field.log2_cell) - MATCH_SIDE) / 2;
    match.best = 0;
    match.cost = INFINITY;
    UNROLL
    for (int row = 0; row < MATCH_SIDE; row++) {
        UNROLL
        for (int part = 0; part < MATCH_SIDE / SIDE; part++)
            match.samples[row][part] =
                ROW_AT(ring + window.current + index_of(grid, match.corner.x + part * SIDE, match.corner.y + row));
    }

    // No motion, the parent's vector, and those of the two cells that border on this quarter of the parent.
    const int2 side = 2 * (cell & 1) - 1;
    NO_UNROLL
    for (int guess = 0; guess < (coarser.columns ? 4 : 1); guess++) {
        const int2 parent = (cell >> 1) + (int2)(guess == 2 ? side.x : 0, guess == 3 ? side.y : 0);
        try_vector(&match, guess ? 2 * vectors[vector_index(coarser, neighbour, parent)] : (int2)0,
                   guess ? RELUCTANCE : 1.0f, exchange);
    }
    const int2 centre = match.best;
    NO_UNROLL
    for (int y = -reach; y <= reach; y++) {
        NO_UNROLL
        for (int x = -reach; x <= reach; x += y == 0 && x == -1 ? 2 : 1)
            try_vector(&match, centre + (int2)(x, y), RELUCTANCE, exchange);
    }
    if (IS_FIRST_ITEM && BLOCK_NUMBER < field.columns && get_global_id(1) < field.rows)
        vectors[vector_index(field, neighbour, cell)] = match.best;
}
