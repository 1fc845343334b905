// As opening.cl, with the first layer made on the lanes as they are. The weights lie as in network/cpu.cl.
//
// OPENED, RECTIFIED  the layer's outputs, and those of each group that are raised to 0

#define OPENING_PARAMS global const float *restrict weights, global Piece *restrict opened
#define DECLARE_OPENING const Opening opening = {weights, opened}
#define PART_WEIGHTS (16 * GROUP_CHANNELS * ((IN_END + GROUP_CHANNELS - 1) / GROUP_CHANNELS))

typedef struct {
    global const float *weights;
    global Piece *out;
} Opening;

INLINE void take_piece(Opening opening, Tile tile, int2 quad, int piece, const Floats channels[8]) {}

// The sums of as many outputs as lanes fill half of the registers.
INLINE void finish_opening(Opening opening, Tile tile, int2 quad, const Floats channels[IN_END]) {
    NO_UNROLL
    for (int first = 0; first < OPENED && quad.x < tile.origin.x + tile.size.x; first += LANES) {
        global const float *weights = opening.weights + first / 16 * PART_WEIGHTS + first % 16;
        Floats sums[LANES];
        EACH_OF(LANES, output)
            sums[output] = 0.0f;
        fetch_piece(opening.out, tile, first / 8, quad);
        NO_UNROLL
        for (long input = 0; input < IN_END; input++)
            EACH_OF(LANES, output)
                sums[output] += weights[16 * input + output] * channels[input];
        const Floats least = first % GROUP_CHANNELS < RECTIFIED ? 0.0f : -INFINITY;
        EACH_OF(LANES, output)
            sums[output] = sums[output] > least ? sums[output] : least;
        EACH_OF(LANES / 8, piece)
            write_piece(opening.out, tile, first / 8 + piece, quad, sums + 8 * piece);
    }
}
