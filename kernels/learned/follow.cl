// What another frame shows where the motion leads from each quad. Samples beyond its edge repeat the one at the edge.
// Each lane reads at a place of its own, so it adds up its rows by itself; the lanes then add their columns together.
//
// TENSOR  1 with the kernels for tensor cores

#define FLOW_CELL_QUADS 4

// In samples of the first plane. The mismatch is infinite across a cut.
typedef struct {
    Floats x, y, mismatch;
} Flow;

INLINE Flow flow_at(global const float4 *flows, int2 count, int2 quad) {
    const Between at = between_cells(quad, FLOW_CELL_QUADS);
    global const float4 *upper = flows + within(at.first.y, count.y) * count.x;
    global const float4 *lower = flows + within(at.first.y + 1, count.y) * count.x;
    fetch_soon(upper + at.first.x + FETCH_AHEAD / 4);
    fetch_soon(lower + at.first.x + FETCH_AHEAD / 4);
    float8 row[CELLS_REACHED(FLOW_CELL_QUADS)];
    EACH_OF(CELLS_REACHED(FLOW_CELL_QUADS), cell) {
        const int x = within(at.first.x + cell, count.x);
        row[cell] = (float8)((1.0f - at.down) * upper[x] + at.down * lower[x], (float4)0.0f);
    }
    Floats parts[3];
    EACH_OF(3, part)
        parts[part] = (1.0f - at.across) * part_of_cells(row, FLOW_CELL_QUADS, part) +
                      at.across * part_of_cells(row + 1, FLOW_CELL_QUADS, part);
    const Flow flow = {parts[0], parts[1], parts[2]};
    return flow;
}

// A place along one axis, with the weights of Keys's cubic (a = -3/4) for the samples from `whole` - 1 on.
typedef struct {
    Ints whole;
    Floats fraction, weights[4];
} Place;

INLINE Place place_of(Ints start, Floats shift) {
    // Raised above 0, where a conversion rounds down.
    const Ints whole = CONVERTED(shift + 8192.0f, Ints) - 8192;
    const Floats t = shift - CONVERTED(whole, Floats);
    const Place place = {start + whole,
                         t,
                         {t * (t * (1.5f - 0.75f * t) - 0.75f), 1.0f + t * t * (1.25f * t - 2.25f),
                          t * (0.75f + t * (1.5f - 1.25f * t)), t * t * (0.75f * t - 0.75f)}};
    return place;
}

#if LANES > 1
// The ways of together.cl, which return whether they could be taken.
INLINE bool follow_light_together(Quads seen, global const float *frame, PaddedPlane plane, int2 size,
                                  const Place *across, const Place *down);
INLINE bool follow_colours_together(Floats seen[2], global const float *frame, Colours planes, int2 size,
                                    const Place *across, const Place *down);
#else
#define follow_light_together(seen, frame, plane, size, across, down) false
#define follow_colours_together(seen, frame, planes, size, across, down) false
#endif

INLINE float8 add_down(const float8 rows[4], Place *down, int lane) {
    float8 sum = FLOAT_IN(down->weights[0], lane) * rows[0];
    EACH_OF(3, y)
        sum += FLOAT_IN(down->weights[y + 1], lane) * rows[y + 1];
    return sum;
}

INLINE Floats add_columns(const Floats columns[4], const Place *across) {
    Floats sum = across->weights[0] * columns[0];
    EACH_OF(3, x)
        sum += across->weights[x + 1] * columns[x + 1];
    return sum;
}

// Where the squares that start a place before `across` and `down` lie in a plane, or -1 for those that reach beyond its
// `size` places. A place has `samples` along each axis.
INLINE Ints index_squares(PaddedPlane plane, int2 size, int2 samples, int side, const Place *across,
                          const Place *down) {
    const Ints left = across->whole - 1, top = down->whole - 1;
    const Ints is_within = (left >= 0) & (left + side <= size.x) & (top >= 0) & (top + side <= size.y);
    return is_within ? (samples.y * top + PAD) * plane.pitch + (samples.x * left + PAD) : (Ints)(-1);
}

// The rows of a square, and some below it for the lanes that lead further down.
#define FETCHED_LIGHT_ROWS 10
#define FETCHED_COLOUR_ROWS 7

// The samples from an index on. With one lane they start at an even one, from which a GPU reads two at once.
INLINE float8 six_at(global const float *frame, int index, int rows, int pitch) {
    if (LANES > 1)
        return eight_at(frame + (long)rows * pitch + index);
    global const float2 *pairs = (global const float2 *)(frame + (index & ~1) + (long)rows * pitch);
    return (float8)(pairs[0], pairs[1], pairs[2], 0.0f, 0.0f);
}

// The first plane, which has `size` samples.
INLINE void follow_light(Quads seen, global const float *frame, PaddedPlane plane, int2 size, int2 quad, Flow flow) {
    Place across = place_of(2 * (quad.x + LANE_NUMBERS), flow.x), down = place_of(2 * quad.y, flow.y);
    frame += plane.start;
    Ints squares = index_squares(plane, size, 1, 5, &across, &down);
    EACH_OF(FETCHED_LIGHT_ROWS, y)
        fetch_quads(frame + INT_IN(squares, 0) + (long)y * plane.pitch, true);
    if (follow_light_together(seen, frame, plane, size, &across, &down))
        return;
    float8 sums[2][LANES];
    EACH_LANE(lane) {
        const int square = INT_IN(squares, lane);
        if (square >= 0) {
            float8 rows[5];
            EACH_OF(5, y)
                rows[y] = six_at(frame, square, y, plane.pitch);
            EACH_OF(2, y) {
                const float8 sum = add_down(rows + y, &down, lane);
                sums[y][lane] = LANES == 1 && square & 1 ? sum.s12345670 : sum;
            }
            continue;
        }
        const int left = INT_IN(across.whole, lane) - 1, top = INT_IN(down.whole, lane) - 1;
        sums[0][lane] = sums[1][lane] = 0.0f;
        NO_UNROLL
        for (int x = left; x < left + 5; x++) {
            float8 rows[5];
            EACH_OF(5, y)
                rows[y] = frame[index_of(plane, within(x, size.x), within(top + y, size.y))];
            EACH_OF(2, y)
                sums[y][lane] = (float8)(sums[y][lane].s1234, add_down(rows + y, &down, lane).s0, 0.0f, 0.0f, 0.0f);
        }
    }
    EACH_OF(2, y) {
        Floats columns[8];
        to_lanes(columns, sums[y]);
        EACH_OF(2, x)
            seen[2 * y + x] = add_columns(columns + x, &across);
    }
}

// The means of the two colours, among `size` quads.
INLINE void follow_colours(Floats seen[2], global const float *frame, Colours planes, int2 size, Place *across,
                           Place *down) {
    // Both planes have one shape.
    const PaddedPlane plane = planes.of[1];
    global const float *second = frame + (planes.of[2].start - plane.start);
    // Colour that is coarser than the quads takes the slow way.
    const int2 samples = steps_in_quad(1) + 1;
    Ints squares = SUB_X > 1 || SUB_Y > 1 ? (Ints)(-1) : index_squares(plane, size, samples, 4, across, down);
    EACH_OF(2 * FETCHED_COLOUR_ROWS, row)
        fetch_quads((row % 2 ? second : frame) + plane.start + INT_IN(squares, 0) + (long)(row / 2) * plane.pitch,
                    SUB_X == 0);
    if (follow_colours_together(seen, frame, planes, size, across, down))
        return;
    float8 sums[LANES];
    EACH_LANE(lane) {
        float8 rows[4];
        if (INT_IN(squares, lane) >= 0) {
            const long first = plane.start + INT_IN(squares, lane);
            EACH_OF(4, y) {
                const long below = (long)y * samples.y * plane.pitch;
                rows[y] = (float8)(means_at(frame + first + below, plane.pitch),
                                   means_at(second + first + below, plane.pitch));
            }
            sums[lane] = add_down(rows, down, lane);
            continue;
        }
        const int left = INT_IN(across->whole, lane) - 1, top = INT_IN(down->whole, lane) - 1;
        sums[lane] = 0.0f;
        NO_UNROLL
        for (int x = left; x < left + 4; x++) {
            EACH_OF(4, y) {
                const int column = within(x, size.x), row = within(top + y, size.y);
                rows[y] = (float8)((float4)read_mean(frame, plane, column, row),
                                   (float4)read_mean(second, plane, column, row));
            }
            const float8 sum = add_down(rows, down, lane);
            sums[lane] = (float8)(sums[lane].s123, sum.s0, sums[lane].s567, sum.s4);
        }
    }
    Floats columns[8];
    to_lanes(columns, sums);
    EACH_OF(2, colour)
        seen[colour] = add_columns(columns + 4 * colour, across);
}

INLINE Ints all_within(Ints positions, int size) {
    const Ints raised = positions > 0 ? positions : (Ints)0;
    return raised < size - 1 ? raised : (Ints)(size - 1);
}

// Only NVIDIA's later GPUs have arithmetic on half floats, and those with tensor cores are among them.
INLINE float8 weigh_pieces(const Piece pieces[4], const float weights[4]) {
#if PTX && TENSOR
    uint sums[4] = {0, 0, 0, 0};
    EACH_OF(4, index) {
        const uint weight = pack_pair(weights[index]),
                   pairs[4] = {pieces[index].x, pieces[index].y, pieces[index].z, pieces[index].w};
        EACH_OF(4, pair)
            __asm__("fma.rn.f16x2 %0, %1, %2, %0;" : "+r"(sums[pair]) : "r"(weight), "r"(pairs[pair]));
    }
    return unpack((Piece)(sums[0], sums[1], sums[2], sums[3]));
#else
    float8 sum = 0.0f;
    EACH_OF(4, index)
        sum += weights[index] * unpack(pieces[index]);
    return sum;
#endif
}

// The hidden channels are interpolated linearly.
INLINE void follow_hidden(Floats seen[8], global const Piece *hidden, int2 size, const Place *across, const Place *down,
                          Ints is_seen) {
    Ints indices[4];
    Floats weights[4];
    const Floats lower = is_seen ? down->fraction : (Floats)0.0f, upper = is_seen ? 1.0f - lower : (Floats)0.0f;
    EACH_OF(4, corner) {
        indices[corner] =
            all_within(down->whole + corner / 2, size.y) * size.x + all_within(across->whole + corner % 2, size.x);
        weights[corner] = (corner % 2 ? across->fraction : 1.0f - across->fraction) * (corner / 2 ? lower : upper);
    }
    float8 sums[LANES];
    EACH_LANE(lane) {
        fetch_soon(hidden + INT_IN(indices[lane % 2 * 2], lane) + FETCH_AHEAD / 2);
        Piece pieces[4];
        float own[4];
        EACH_OF(4, corner) {
            pieces[corner] = hidden[INT_IN(indices[corner], lane)];
            own[corner] = FLOAT_IN(weights[corner], lane);
        }
        sums[lane] = weigh_pieces(pieces, own);
    }
    to_lanes(seen, sums);
}
