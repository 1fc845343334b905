// As opening.cl, with the first layer made on tensor cores. A work-group is 32 x 4 quads, which pass through local
// memory. The weights lie as in network/tensor_strips.cl. Needs network/tensor_cores.cl.
//
// OPENED, RECTIFIED  the layer's outputs, and those of each group that are raised to 0
// HALVES             1 to make the second layer too, which halves one group of channels and rectifies alike

#if HALVES
#define HALVING_PARAMS , global const Weights *restrict halving, global Piece *restrict halved
#define HALVING_ARGS , halving, halved
#else
#define HALVING_PARAMS
#define HALVING_ARGS
#endif
#define OPENING_PARAMS global const Weights *restrict weights, global Piece *restrict opened HALVING_PARAMS
#define DECLARE_OPENING                                                                                                \
    local HeldRow rows[4];                                                                                             \
    DECLARE_WORDS;                                                                                                     \
    const Opening opening = {rows, words, weights, opened HALVING_ARGS}
#define FEATURE_GROUPS ((FEATURE_PIECES + GROUP_PIECES - 1) / GROUP_PIECES)

// Two more than a warp, against bank conflicts.
typedef Piece HeldRow[FEATURE_PIECES][34];

typedef struct {
    local HeldRow *rows;
    local uint *words;
    global const Weights *weights;
    global Piece *out;
    global const Weights *halving;
    global Piece *halved;
} Opening;

INLINE void take_piece(Opening opening, Tile tile, int2 quad, int piece, const Floats channels[8]) {
    float8 own;
    from_lanes(&own, channels);
    opening.rows[get_local_id(1)][piece][LANE] = pack(own);
}

// A warp makes half of each piece of a row. `size` and `corner` are those of the tile and of the work-group in it.
INLINE void halve_opened(Opening opening, int2 size, int2 corner) {
    const int pair = get_local_id(1) % 2, row = get_local_id(1) / 2, piece = LANE % 4;
    float sums[2][4] = {{0.0f}};
    EACH_OF(4, tap) {
        Piece samples[2];
        EACH_OF(2, second)
            samples[second] = opening.rows[2 * row + tap % 2][piece][LANE / 4 * 2 + 16 * second + tap / 2];
        EACH_OF(2, n)
            add_group(sums[n], samples, opening.halving[(4 * tap + 2 * pair + n) * 32 + LANE], opening.words);
    }
    const int2 at = corner / 2 + (int2)(LANE / 4, row);
    global Piece *first = opening.halved + piece_index(size / 2, 0, at.x, at.y) + piece * piece_step(size / 2);
    EACH_OF(2, second) {
        uint finished[2];
        EACH_OF(2, n)
            finished[n] = finish_pair((float2)(sums[n][2 * second], sums[n][2 * second + 1]), floor_of(RECTIFIED), 0);
        if (at.x + 8 * second < size.x / 2)
            ((global uint2 *)(first + 8 * second))[pair] = (uint2)(finished[0], finished[1]);
    }
}

INLINE void finish_opening(Opening opening, Tile tile, int2 quad, const Floats channels[IN_END]) {
    const int piece = LANE % 4, row = get_local_id(1);
    const int2 first = quad - tile.origin - (int2)(LANE, 0);
    Piece results[4];
    wait_for_block();
    NO_UNROLL
    for (int group = 0; group < OPENED / GROUP_CHANNELS; group++) {
        float sums[2][4][4] = {{{0.0f}}};
        EACH_OF(FEATURE_GROUPS, part) {
            Piece samples[4];
            const int own = GROUP_PIECES * part + piece;
            EACH_OF(4, index)
                samples[index] = own < FEATURE_PIECES ? opening.rows[row][own][LANE / 4 + 8 * index] : (Piece)0;
            EACH_OF(4, n) {
                const Weights weights = opening.weights[((group * FEATURE_GROUPS + part) * 4 + n) * 32 + LANE];
                EACH_OF(2, strip)
                    add_group(sums[strip][n], samples + 2 * strip, weights, opening.words);
            }
        }
        const int x = first.x + LANE / 4;
        global Piece *out = opening.out + piece_index(tile.size, group, x, first.y) + piece * piece_step(tile.size);
        EACH_OF(4, index) {
            results[index] = finish_piece(sums[index / 2], index % 2, RECTIFIED, (Piece)0);
            if (x + 8 * index < tile.size.x)
                out[8 * index] = results[index];
        }
    }
    if (!HALVES)
        return;
    EACH_OF(4, index)
        opening.rows[row][piece][LANE / 4 + 8 * index] = results[index];
    barrier(CLK_LOCAL_MEM_FENCE);
    halve_opened(opening, tile.size, first - (int2)(0, row));
}
