// What the kernels of a stage share: its channels, and how quads are read and written. training/features.py has the
// same formulas as they: a change there needs new weights.
//
// An item's lanes (motion/lanes.cl) are quads in a row, from a multiple of LANES on. A frame's width in quads is only a
// multiple of 4, so the last item may have lanes too many. They read and write the planes' padding.
// A CPU would mostly wait for memory here, so an item fetches what those after it will need.
//
// NEIGHBOURS  the other frames that the stage sees
// IN_DETAIL, IN_CONTEXT, IN_REMOVED, IN_HIDDEN, IN_NEIGHBOURS, IN_END  where each part of its input starts
// OUT_CORRECTION, OUT_LOGITS, OUT_GATES, OUT_HIDDEN, OUT_END           and each part of its output

#define IS_FIRST (IN_REMOVED == IN_HIDDEN)
#define IS_LAST (OUT_HIDDEN == OUT_END)
#define HIDDEN_CHANNELS (IN_NEIGHBOURS - IN_HIDDEN)
// A quad of the first plane, and the mean of each colour.
#define CHANGE_CHANNELS 6
#define NEIGHBOUR_CHANNELS (CHANGE_CHANNELS + 1 + HIDDEN_CHANNELS)
#define FEATURE_PIECES ((IN_END + 7) / 8)

#define DETAIL_SCALE 0.25f
#define CHANGE_SCALE 0.5f
#define MOST_FEATURE 32.0f

// In floats.
#define FETCH_AHEAD (6 * LANES)

// A rectangle of quads.
typedef struct {
    int2 origin, size;
} Tile;

// Where the data of the frame that is filtered start, each in its own buffer.
typedef struct {
    ulong noisy, picture, hidden, cells;
} Own;

// The samples of one plane, row by row. It is no struct, as Mesa 25.0 loses what a loop copies out of one.
typedef Floats Quads[4];

// What an item after the next will need of a row that has one sample for each quad, or two.
INLINE void fetch_quads(global const float *row, bool has_two) {
    fetch_soon(row + FETCH_AHEAD);
    if (LANES > 8 && has_two)
        fetch_soon(row + FETCH_AHEAD + 16);
}

// The quad that a lane stands for, counted from the item's first. Lanes too many repeat others.
INLINE int quad_in_tile(Tile tile, int2 quad, int lane) {
    return lane < 4 || quad.x + lane / 4 * 4 < tile.origin.x + tile.size.x ? lane : lane % 4;
}

INLINE int tile_index(Tile tile, int piece, int2 quad, int lane) {
    const int2 place = quad - tile.origin;
    return piece_index(tile.size, piece / GROUP_PIECES, place.x + quad_in_tile(tile, quad, lane), place.y) +
           piece % GROUP_PIECES * piece_step(tile.size);
}

// The item's own of a piece of some activations.
INLINE void write_piece(global Piece *pieces, Tile tile, int piece, int2 quad, const Floats channels[8]) {
    float8 own[LANES];
    from_lanes(own, channels);
    // Backwards, so that lanes too many are overwritten.
    EACH_OF(LANES, index)
        pieces[tile_index(tile, piece, quad, LANES - 1 - index)] = pack(own[LANES - 1 - index]);
}

// The same piece of the item after the next.
INLINE void fetch_piece(global const Piece *pieces, Tile tile, int piece, int2 quad) {
    if (piece % GROUP_PIECES == 0)
        EACH_OF(LANES, lane)
            fetch_soon(pieces + tile_index(tile, piece, quad, 0) + (2 * LANES + lane) * GROUP_PIECES);
}

// 0 if `to_units` is NaN.
INLINE Floats as_feature(Floats difference, Floats to_units, float factor) {
    const Floats value = difference * (to_units * factor);
    return sizes_of(value) < OTHER_SURFACE * factor ? limited(value, -MOST_FEATURE, MOST_FEATURE) : (Floats)0.0f;
}

INLINE void write_in_turn(global float *first, Floats even, Floats odd) {
#if LANES == 1
    *(global float2 *)first = (float2)(even, odd);
#elif LANES == 8
    WIDE_AT(first) = ((float16)(even, odd)).s08192a3b4c5d6e7f;
#else
    WIDE_AT(first) = ((float16)(even.lo, odd.lo)).s08192a3b4c5d6e7f;
    WIDE_AT(first + LANES) = ((float16)(even.hi, odd.hi)).s08192a3b4c5d6e7f;
#endif
}

INLINE void read_quads(Quads quads, global const float *frame, PaddedPlane plane, int colour, int2 quad) {
    const int2 step = steps_in_quad(colour);
    EACH_OF(4, sample) {
        global const float *row = quad_in(frame, plane, colour, quad.x, quad.y) + sample / 2 * step.y * plane.pitch;
#if LANES == 1
        const float2 pair = step.x ? *(global const float2 *)row : (float2)*row;
        quads[sample] = sample % 2 ? pair.y : pair.x;
#else
        quads[sample] = step.x ? every_other(row, sample % 2) : FLOATS_AT(row);
#endif
        if (sample % 2 == 0 && sample / 2 <= step.y)
            fetch_quads(row, step.x);
    }
}

INLINE Floats mean_of_quads(const Quads quads) {
    return (0.25f * quads[0] + 0.25f * quads[2]) + (0.25f * quads[1] + 0.25f * quads[3]);
}
