// What the kernels of a stage share: a stage's channels, and the scale of each quad. training/features.py has the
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
#define CELL_QUADS 8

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

// The parts of a cell of cells.cl.
typedef struct {
    Floats levels[3], unit, step, repeats, varies[2];
} Scale;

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

// The changes from a picture to each neighbour pass from write_features to blend as half floats. An item with one lane
// has a piece for each neighbour. Others have whole vectors, which need not be transposed.
INLINE int index_changes(Tile tile, int2 quad, int neighbour) {
    const int2 place = quad - tile.origin;
    if (LANES == 1)
        return (neighbour * tile.size.y + place.y) * tile.size.x + place.x;
    const int item = place.y * ((tile.size.x + LANES - 1) / LANES) + place.x / LANES;
    return (item * NEIGHBOURS + neighbour) * (CHANGE_CHANNELS * LANES / 8);
}

INLINE void write_changes(global Piece *first, const Floats changes[CHANGE_CHANNELS]) {
#if LANES == 1
    *first = pack((float8)(changes[0], changes[1], changes[2], changes[3], changes[4], changes[5], 0.0f, 0.0f));
#else
    EACH_OF(CHANGE_CHANNELS *LANES / 8, piece)
        first[piece] = pack(((const float8 *)changes)[piece]);
#endif
}

INLINE void read_changes(Floats changes[8], global const Piece *first) {
#if LANES == 1
    const float8 values = unpack(*first);
    to_lanes(changes, &values);
#else
    EACH_OF(CHANGE_CHANNELS *LANES / 8, piece)
        ((float8 *)changes)[piece] = unpack(first[piece]);
#endif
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

INLINE int within(int position, int size) {
    const int raised = position > 0 ? position : 0;
    return raised < size - 1 ? raised : size - 1;
}

// Where the lanes lie among the centres of a field's cells, which are `side` quads wide.
typedef struct {
    int2 first; // The cell above the first lane and to its left.
    Floats across;
    float down;
} Between;
#define CELLS_REACHED(side) (LANES / (side) + 2)

INLINE Between between_cells(int2 quad, int side) {
    const int x = quad.x + side / 2, y = quad.y + side / 2;
    const Between between = {(int2)((uint)x / side, (uint)y / side) - 1,
                             (CONVERTED((x + LANE_NUMBERS) & (side - 1), Floats) + 0.5f) / side,
                             ((y & (side - 1)) + 0.5f) / side};
    return between;
}

// One part of the cell on each lane's left. `row` holds the cells that the lanes reach; `row` + 1 gives those on the
// right.
INLINE Floats part_of_cells(const float8 *row, int side, int part) {
    Floats values = 0.0f;
    EACH_OF(CELLS_REACHED(side) - 1, cell) {
        const Floats own = lane_of(part < 4 ? row[cell].lo : row[cell].hi, part % 4);
        values = LANE_NUMBERS + side / 2 >= cell * side ? own : values;
    }
    return values;
}

// The cells of cells.cl at quads with these samples of the first plane. Where one spans two surfaces, that with the
// smaller unit prevails.
INLINE Scale scale_at(global const float8 *cells, int2 count, int2 quad, const Quads light) {
    const Between at = between_cells(quad, CELL_QUADS);
    float8 near[2][CELLS_REACHED(CELL_QUADS)];
    EACH_OF(2, y)
        EACH_OF(CELLS_REACHED(CELL_QUADS), x)
            near[y][x] = cells[within(at.first.y + y, count.y) * count.x + within(at.first.x + x, count.x)];
#define AT_CORNER(corner, part) part_of_cells(near[(corner) / 2] + (corner) % 2, CELL_QUADS, part)
    const Floats least = lesser(lesser(AT_CORNER(0, 3), AT_CORNER(1, 3)), lesser(AT_CORNER(2, 3), AT_CORNER(3, 3)));
    Floats weights[4];
    EACH_OF(4, corner) {
        Floats apart = FLT_MAX;
        EACH_OF(4, sample)
            apart = lesser(sizes_of(AT_CORNER(corner, 0) - light[sample]), apart);
        apart = lesser(apart * inverse(2.0f * OTHER_SURFACE * least), 1e3f);
        apart *= apart;
        apart *= apart;
        weights[corner] = (corner % 2 ? at.across : 1.0f - at.across) * (corner / 2 ? at.down : 1.0f - at.down) *
                          (least * inverse(AT_CORNER(corner, 3))) * inverse(1.0f + apart * apart);
    }
    const Floats total = (weights[0] + weights[2]) + (weights[1] + weights[3]);
    Floats parts[8];
    EACH_OF(4, corner)
        weights[corner] *= inverse(total);
    EACH_OF(8, part)
        parts[part] = (weights[0] * AT_CORNER(0, part) + weights[1] * AT_CORNER(1, part)) +
                      (weights[2] * AT_CORNER(2, part) + weights[3] * AT_CORNER(3, part));
    const Scale scale = {{parts[0], parts[1], parts[2]}, parts[3], parts[4], parts[5], {parts[6], parts[7]}};
    return scale;
}
