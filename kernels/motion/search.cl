// Motion between frames, found on a pyramid of the first plane from the coarsest level to the finest.
//
// IGNORES_LEVEL  0 to compare squares of samples by their absolute differences. 1 to compare them by the variance of
//                their differences, which flicker and fades leave as it is

// A cell is matched over a square of this side round its centre, which steadies the result in noise.
#define MATCH_SIDE (2 * SIDE)
// What noise alone can gain is not worth leaving the predicted vector for.
#define RELUCTANCE (IGNORES_LEVEL ? 1.03f * 1.03f : 1.03f)
// Unrelated squares of noise differ by twice the variance of each. The best of many may come down to this by chance.
#define CHANCE_COST 1.6f

typedef struct {
    Wide samples[MATCH_SIDE]; // Scaled.
    global const float *other;
    PaddedPlane plane;
    int2 corner, best;
    float cost;
    float scale; // Of the samples, so that the squares of their differences are in range.
} Match;

INLINE Wide add_size(Wide sum, Wide difference) {
    return IGNORES_LEVEL ? sum + difference * difference : sum + wide_magnitude(difference);
}

// From the sums of the differences' sizes, and of the differences.
INLINE float cost_of(Wide sizes, Wide differences, local float *exchange) {
    const float size = add_across(sizes.lo + sizes.hi, exchange);
    if (!IGNORES_LEVEL)
        return size;
    const float step = add_across(differences.lo + differences.hi, exchange) / MATCH_SIDE;
    return size > step * step ? size - step * step : 0.0f;
}

INLINE int2 match_corner(PaddedPlane plane, int2 corner) {
    return min(max(corner, (int2)(-PAD)), (int2)(plane.width, plane.height) + PAD - MATCH_SIDE);
}

// A power of two, which rounds nothing, that brings samples of this size near 1.
INLINE float scale_for(float size) {
    return size > 0x1p-120f && size < 0x1p120f ? 1.0f / as_float(as_uint(size) & 0x7f800000u) : 1.0f;
}

INLINE void start_match(Match *match, global const float *current, global const float *other, PaddedPlane plane,
                        int2 cell, int log2_cell, local float *exchange) {
    match->other = other;
    match->plane = plane;
    match->corner = (cell << log2_cell) + ((1 << log2_cell) - MATCH_SIDE) / 2;
    match->best = 0;
    match->cost = INFINITY;
    const long first = index_of(plane, match->corner.x, match->corner.y);
    EACH_OF(MATCH_SIDE, row) {
        const long at = first + row * plane.pitch;
        match->samples[row] = WIDE_AT(current + at);
        // A line of the cache is two cells wide, so the two frames take turns.
        fetch_soon((cell.x % 2 ? other : current) + at + 4 * MATCH_SIDE);
    }
    const Row largest = magnitude(match->samples[0].lo) + magnitude(match->samples[MATCH_SIDE - 1].hi);
    match->scale = IGNORES_LEVEL ? scale_for(add_across(largest, exchange)) : 1.0f;
    EACH_OF(MATCH_SIDE, row)
        match->samples[row] *= match->scale;
}

// The cost of the square against the even slope that fits it best. Such a slope matches itself anywhere.
INLINE float own_cost(const Match *match, local float *exchange) {
    const float level = add_across(match->samples[SIDE].lo, exchange) / SIDE; // Keeps the sums precise.
    const float middle = 0.5f * (MATCH_SIDE - 1), spread = MATCH_SIDE * MATCH_SIDE * (MATCH_SIDE * MATCH_SIDE - 1) / 12;
    Wide sizes = 0.0f, sums = 0.0f, down = 0.0f;
    EACH_OF(MATCH_SIDE, row) {
        const Wide own = match->samples[row] - level;
        sizes = add_size(sizes, own);
        sums += own;
        down += (row - middle) * own;
    }
    const float2 tilt = (float2)(add_across((COLUMN_NUMBERS - middle) * (sums.lo + sums.hi) + SIDE * sums.hi, exchange),
                                 add_across(down.lo + down.hi, exchange));
    return max(cost_of(sizes, sums, exchange) - (tilt.x * tilt.x + tilt.y * tilt.y) / spread, 0.0f);
}

INLINE void take_if_least(Match *match, int2 vector, float cost) {
    match->best = cost < match->cost ? vector : match->best;
    match->cost = cost < match->cost ? cost : match->cost;
}

// Takes the vector if its cost, times `handicap`, is the least so far. One that `is_unopposed` needs no cost.
INLINE void try_vector(Match *match, int2 vector, float handicap, bool is_unopposed, local float *exchange) {
    const int2 corner = match_corner(match->plane, match->corner + vector);
    vector = corner - match->corner;
    // Most guesses repeat the best so far.
    const bool is_new = match->cost == INFINITY || vector.x != match->best.x || vector.y != match->best.y;
    global const float *first = match->other + index_of(match->plane, corner.x, corner.y);
    Wide sizes = 0.0f, differences = 0.0f;
    if (is_new && !is_unopposed) {
        EACH_OF(MATCH_SIDE, row) {
            const Wide difference = WIDE_AT(first + row * match->plane.pitch) * match->scale - match->samples[row];
            sizes = add_size(sizes, difference);
            differences += difference;
        }
    }
    const float cost = cost_of(sizes, differences, exchange);
    take_if_least(match, vector, is_new ? handicap * cost : INFINITY);
}

// Fills costs[y][x] for the vector plus (x - 1, y - 1). The nine share their loads. Returns the vector, which may have
// been moved to keep within the padding.
INLINE int2 measure_around(float costs[3][3], const Match *match, int2 vector, local float *exchange) {
    const int2 last = (int2)(match->plane.width, match->plane.height) + PAD - MATCH_SIDE - 1;
    const int2 corner = min(max(match->corner + vector, (int2)(1 - PAD)), last);
    EACH_LONG(3, x) {
        global const float *first = match->other + index_of(match->plane, corner.x + x - 1, corner.y - 1);
        Wide sizes[3] = {0.0f, 0.0f, 0.0f};
        // The sums of the differences share all but their first and last rows.
        Wide differences = 0.0f, ends[2];
        EACH_OF(MATCH_SIDE + 2, row) {
            const Wide other = WIDE_AT(first + row * match->plane.pitch) * match->scale;
            if (row < 2 || row >= MATCH_SIDE)
                ends[row % 2] = row < 2 ? other : other - ends[row % 2];
            EACH_OF(3, y) {
                if (row - y < 0 || row - y >= MATCH_SIDE)
                    continue;
                const Wide difference = other - match->samples[row - y];
                sizes[y] = add_size(sizes[y], difference);
                if (y == 1)
                    differences += difference;
            }
        }
        const Wide shifted[3] = {differences - ends[0], differences, differences + ends[1]};
        EACH_OF(3, y)
            costs[y][x] = cost_of(sizes[y], shifted[y], exchange);
    }
    return corner - match->corner;
}

// The nine squares of a wide search would keep a GPU waiting for a few items. So three rows of a work-group share them.
// Returns the best of their vectors, for the first row.
INLINE int2 best_of_rows(const Match *match, local float *costs, local int2 *vectors) {
    const int column = get_local_id(0), width = get_local_size(0), item = get_local_id(1) * width + column;
    costs[item] = match->cost;
    vectors[item] = match->best;
    barrier(CLK_LOCAL_MEM_FENCE);
    int best = column;
    EACH_OF(2, row)
        best = costs[(row + 1) * width + column] < costs[best] ? (row + 1) * width + column : best;
    return vectors[best];
}

// A level of the pyramid, and where its vectors lie. The one after the coarsest has no columns.
typedef struct {
    PaddedPlane plane;
    MotionField field;
} Level;

// The guesses are no motion, the parent's vector, and those of the two cells that border on this quarter of the parent.
// The first is preferred. Variances tell a match from chance, so with them that can be the parent's.
INLINE void try_guesses(Match *match, global const int2 *vectors, MotionField coarser, int2 cell,
                        local float *exchange) {
    const int2 side = 2 * (cell & 1) - 1;
    int2 guesses[4] = {(int2)0, (int2)0, (int2)0, (int2)0};
    if (coarser.columns)
        EACH_OF(3, near)
            guesses[near + !IGNORES_LEVEL] =
                2 * vectors[vector_index(coarser, get_global_id(2), (cell >> 1) + side * (int2)(near == 1, near == 2))];
    NO_UNROLL
    for (int turn = 0; turn < (coarser.columns ? 4 : 1); turn++) {
        try_vector(match, guesses[0], turn ? RELUCTANCE : 1.0f, false, exchange);
        EACH_OF(3, later)
            guesses[later] = guesses[later + 1];
    }
    if (IGNORES_LEVEL)
        match->cost = fmin(match->cost, CHANCE_COST * own_cost(match, exchange));
}

// Tries `count` of the 3x3 squares of nine vectors round the best so far. Square 4 is the middle one.
INLINE void try_squares(Match *match, int first, int count, local float *exchange) {
    const int2 centre = match->best;
    NO_UNROLL
    for (int turn = 0; turn < count; turn++) {
        const int square = first + turn;
        float costs[3][3];
        const int2 middle = measure_around(costs, match, centre + 3 * (int2)(square % 3 - 1, square / 3 - 1), exchange);
        EACH_OF(9, index)
            take_if_least(match, middle + (int2)(index % 3 - 1, index / 3 - 1),
                          RELUCTANCE * costs[index / 3][index % 3]);
    }
}

// One block for each cell of level `last` and each neighbour (dimension 2). The vectors round the best guess are tried:
// up to 4 away on the coarsest level, and else up to 1. The finest level's vectors lie from `finest_start` on.
//
// On a GPU, the coarsest level takes a work-group for each row of cells. Others may begin at a `first` that is coarser
// than `last`, as a small level takes less time than a launch. A work-group's 4x4 cells need at most 4x4 of each
// coarser level, which it finds by itself. So work-groups may write the same vector.
kernel void find_motion(global const float *ring, FrameStarts starts, constant Level *levels, int first, int last,
                        global int2 *vectors, ulong finest_start) {
    DECLARE_EXCHANGE;
#if SIDE_ITEMS > 1
    local float row_costs[32 * 4];
    local int2 row_vectors[32 * 4];
#endif
    PICK(ulong, other, starts.neighbours, get_global_id(2));
    const bool is_wide = levels[first + 1].field.columns == 0, is_shared = SIDE_ITEMS > 1 && is_wide;
    const int2 own = (int2)(BLOCK_NUMBER, is_shared ? get_global_id(1) / 4 : get_global_id(1));
    NO_UNROLL
    for (int level = first; level >= last; level--) {
        const PaddedPlane plane = levels[level].plane;
        MotionField field = levels[level].field;
        field.start = level ? field.start : finest_start;
        const int2 wanted = (((own & ~3) + 1) >> (level - last)) - 1 + (own & 3);
        const int2 cell = min(max(wanted, (int2)0), (int2)(field.columns, field.rows) - 1);
        Match match;
        start_match(&match, ring + plane.start + starts.current, ring + plane.start + other, plane, cell,
                    field.log2_cell, exchange);
        try_guesses(&match, vectors, levels[level + 1].field, cell, exchange);
        try_squares(&match,
                    is_shared ? get_local_id(1) % 3 * 3
                    : is_wide ? 0
                              : 4,
                    is_shared ? 3
                    : is_wide ? 9
                              : 1,
                    exchange);
#if SIDE_ITEMS > 1
        if (is_shared)
            match.best = best_of_rows(&match, row_costs, row_vectors);
#endif
        if (IS_FIRST_ITEM && cell.x == wanted.x && cell.y == wanted.y && (!is_shared || get_local_id(1) == 0))
            vectors[vector_index(field, get_global_id(2), cell)] = match.best;
        if (SIDE_ITEMS > 1)
            barrier(CLK_GLOBAL_MEM_FENCE);
    }
}
