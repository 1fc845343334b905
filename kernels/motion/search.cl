// Motion between frames, found on a pyramid of the first plane from the coarsest level to the finest. Needs
// matching.cl.

#define WIDE_SQUARES 9
// Chance motion smears faint cells, but not while a neighbour's answer holds the search still. So they would seem to
// answer too. So in a time-lapse, a vector that no coarser level has found needs more.
#define RELUCTANCE_AMONG_CELLS 1.1f
// Among the 4x4 of a GPU's work-group.
#define BLOCK_IN_GROUP ((int)(get_local_id(1) * 4 + get_local_id(0) / SIDE_ITEMS))

// The squares of a wide search would keep a GPU waiting for a few items. So a work-group has one cell, and a block for
// each square. Returns the best of their vectors.
INLINE int2 best_of_blocks(const Match *match, local float *costs, local int2 *vectors) {
    if (IS_FIRST_ITEM) {
        costs[BLOCK_IN_GROUP] = match->cost;
        vectors[BLOCK_IN_GROUP] = match->best;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    int best = 0;
    EACH_OF(WIDE_SQUARES, square)
        best = costs[square] < costs[best] ? square : best;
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
INLINE void try_squares(Match *match, int first, int count, float reluctance, local float *exchange) {
    const int2 centre = match->best;
    NO_UNROLL
    for (int turn = 0; turn < count; turn++) {
        const int square = first + turn;
        float costs[3][3];
        const int2 middle = measure_around(costs, match, centre + 3 * (int2)(square % 3 - 1, square / 3 - 1), exchange);
        EACH_OF(9, index)
            take_if_least(match, middle + (int2)(index % 3 - 1, index / 3 - 1),
                          reluctance * costs[index / 3][index % 3]);
    }
}

// One block for each cell of level `last` and each neighbour (dimension 2). The vectors round the best guess are tried:
// up to 4 away on the coarsest level, and else up to 1. A block tries `squares` of nine vectors. The finest level's
// vectors lie from `finest_start` on.
//
// On a GPU, the coarsest level takes a work-group for each cell. Others may begin at a `first` that is coarser
// than `last`, as a small level takes less time than a launch. A work-group's 4x4 cells need at most 4x4 of each
// coarser level, which it finds by itself. So work-groups may write the same vector.
kernel void find_motion(global const float *ring, FrameStarts starts, constant Level *levels, int first, int last,
                        global int2 *vectors, ulong finest_start, int squares, int is_time_lapse) {
    DECLARE_EXCHANGE;
#if SIDE_ITEMS > 1
    local float block_costs[16];
    local int2 block_vectors[16];
#endif
    PICK(ulong, other, starts.neighbours, get_global_id(2));
    const bool is_shared = SIDE_ITEMS > 1 && levels[first + 1].field.columns == 0;
    const int2 own = (int2)(BLOCK_NUMBER, get_global_id(1)) >> (is_shared ? 2 : 0);
    NO_UNROLL
    for (int level = first; level >= last; level--) {
        const PaddedPlane plane = with_known_pitch(levels[level].plane);
        MotionField field = levels[level].field;
        field.start = level ? field.start : finest_start;
        const int2 wanted = (((own & ~3) + 1) >> (level - last)) - 1 + (own & 3);
        const int2 cell = min(max(wanted, (int2)0), (int2)(field.columns, field.rows) - 1);
        Match match;
        start_match(&match, ring + plane.start + starts.current, ring + plane.start + other, plane, cell,
                    field.log2_cell, exchange);
        try_guesses(&match, vectors, levels[level + 1].field, cell, exchange);
        const bool rests = is_time_lapse && match.best.x == 0 && match.best.y == 0;
        try_squares(&match, is_shared ? BLOCK_IN_GROUP % WIDE_SQUARES : (WIDE_SQUARES - squares) / 2, squares,
                    rests ? RELUCTANCE_AMONG_CELLS : RELUCTANCE, exchange);
#if SIDE_ITEMS > 1
        if (is_shared)
            match.best = best_of_blocks(&match, block_costs, block_vectors);
#endif
        if (IS_FIRST_ITEM && cell.x == wanted.x && cell.y == wanted.y && (!is_shared || BLOCK_IN_GROUP == 0))
            vectors[vector_index(field, get_global_id(2), cell)] = match.best;
        if (SIDE_ITEMS > 1)
            barrier(CLK_GLOBAL_MEM_FENCE);
    }
}
