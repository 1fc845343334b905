// Non-local means (nlm/common.cl) in tiles, for CPUs: one item for each tile, explicit vectors and no barriers.
//
// Within a frame w(x, q) = w(x + q, -q), so half the shifts are computed and each weight goes to both samples. The tile
// is worked through in bands of rows, all shifts for one band before the next, to stay in the first-level cache.
//
// R                        window radius
// TILE_WIDTH, TILE_HEIGHT  the width is a multiple of VECTOR
// TEMPORAL                 1 if there may be neighbouring frames

#define BAND (PATCH + 1)

// All arrays have one pitch, and these many columns before the tile's first.
#define MARGIN (WHOLE_VECTORS(R) + WHOLE_VECTORS(P))
#define PITCH (TILE_WIDTH + 2 * MARGIN)
#define HELD_ROWS (TILE_HEIGHT + 2 * (R + P) + BAND)
#define LAYER_SIZE (HELD_ROWS * PITCH)
#define SUM_SIZE ((TILE_HEIGHT + 2 * R) * PITCH)

// Pointers are to the tile's top left sample.
typedef struct {
    local float *centre, *neighbour; // LAYERS each. The same, within the current frame.
    local float *sums;               // Of weights, then of changes for each member.
    local float *columns;            // The sums down the patch's columns, for a band.
    local float *outside;            // For each column: 0, or EXCLUDED where it takes no part.
    int2 origin, size;               // Of the tile within the plane.
    int plane_height;
    float limit, allowance;
} Tile;

INLINE float8 larger(float8 a, float8 b) {
    return a > b ? a : b;
}

INLINE float8 add_squares(float8 sum, local const float *centre, local const float *neighbour, int row) {
    UNROLL
    for (int layer = 0; layer < JOINT; layer++) {
        const float8 difference =
            AT(neighbour + layer * LAYER_SIZE + row * PITCH) - AT(centre + layer * LAYER_SIZE + row * PITCH);
        sum = difference * difference + sum;
    }
    return sum;
}

// One vector of column sums for each row of a band, less their share of the allowance.
INLINE void add_down(local float *columns, local const float *centre, local const float *neighbour, float allowance) {
#if GAUSS
    float8 squares[BAND + 2 * P];
    UNROLL
    for (int row = 0; row < BAND + 2 * P; row++)
        squares[row] = add_squares(0.0f, centre, neighbour, row - P);
    UNROLL
    for (int row = 0; row < BAND; row++) {
        float8 sum = -allowance;
        UNROLL
        for (int tap = 0; tap < PATCH; tap++)
            sum = taps[tap] * squares[row + tap] + sum;
        AT(columns + row * PITCH) = sum;
    }
#else
    // Sums upwards and downwards from one line: nothing is subtracted, so a hot sample leaves no error behind it.
    float8 upwards[BAND];
    upwards[PATCH] = allowance * (-1.0f / PATCH);
    UNROLL
    for (int row = PATCH - 1; row >= 0; row--)
        upwards[row] = add_squares(upwards[row + 1], centre, neighbour, row - P);
    AT(columns) = upwards[0];
    float8 downwards = 0.0f;
    UNROLL
    for (int row = 1; row < BAND; row++) {
        downwards = add_squares(downwards, centre, neighbour, row + P);
        AT(columns + row * PITCH) = upwards[row] + downwards;
    }
#endif
}

INLINE float8 add_across(local const float *columns) {
#if GAUSS
    float8 sum = taps[P] * AT(columns);
    UNROLL
    for (int x = 1; x <= P; x++)
        sum = taps[P + x] * (AT(columns - x) + AT(columns + x)) + sum;
#else
    float8 sum = AT(columns);
    UNROLL
    for (int x = 1; x <= P; x++)
        sum += AT(columns - x) + AT(columns + x);
#endif
    return sum;
}

// Adds one shift for the band that starts at row `top`. If `mutual`, to the sums of both samples of each pair.
INLINE void add_shift(Tile tile, int top, int2 shift, bool mutual) {
    // Samples beside the tile count too where their partner is in it.
    const int left = mutual && shift.x > 0 ? -WHOLE_VECTORS(shift.x) : 0;
    const int right = tile.size.x + (mutual && shift.x < 0 ? -shift.x : 0);
    const int offset = shift.y * PITCH + shift.x;
    for (int x = left - WHOLE_VECTORS(P); x < right + P; x += VECTOR)
        add_down(tile.columns + x, tile.centre + top * PITCH + x, tile.neighbour + top * PITCH + x + offset,
                 tile.allowance);

    for (int y = top; y < top + BAND && y < tile.size.y; y++) {
        if (is_skipped(tile.origin.y + y, tile.plane_height) ||
            is_skipped(tile.origin.y + y + shift.y, tile.plane_height))
            continue;
        for (int x = left; x < right; x += VECTOR) {
            const int here = y * PITCH + x, there = here + offset;
            const float8 least =
                BORDER == BORDER_SKIP ? AT(tile.outside + x) + AT(tile.outside + x + shift.x) : (float8)0.0f;
            const float8 weight =
                weight_of(larger(add_across(tile.columns + (y - top) * PITCH + x), least), tile.limit);
            AT(tile.sums + here) += weight;
            if (mutual)
                AT(tile.sums + there) += weight;
            UNROLL
            for (int member = 0; member < JOINT; member++) {
                const int layer = (FIRST_VALUE_LAYER + member) * LAYER_SIZE;
                const float8 change = weight * (AT(tile.neighbour + layer + there) - AT(tile.centre + layer + here));
                AT(tile.sums + (1 + member) * SUM_SIZE + here) += change;
                if (mutual)
                    AT(tile.sums + (1 + member) * SUM_SIZE + there) -= change;
            }
        }
    }
}

INLINE void search_own_frame(Tile tile) {
    tile.neighbour = tile.centre;
    for (int top = -R; top < tile.size.y; top += BAND)
        for (int down = max(1 - BAND - top, 0); down <= R; down++)
            for (int right = down ? -R : 1; right <= R; right++)
                add_shift(tile, top, (int2)(right, down), true);
}

INLINE void search_other_frame(Tile tile) {
    for (int top = 0; top < tile.size.y; top += BAND)
        for (int down = -R; down <= R; down++)
            for (int right = -R; right <= R; right++)
                add_shift(tile, top, (int2)(right, down), false);
}

INLINE void hold(local float *held, Tile tile, int job, int slot, float scale, SEARCH_PARAMS) {
    UNROLL
    for (int layer = 0; layer < LAYERS; layer++) {
        const Plane plane = layer_plane(job, layer, SEARCH_ARGS);
        for (int y = -R - P; y < tile.size.y + R + P + BAND; y++)
            for (int x = -MARGIN; x < WHOLE_VECTORS(tile.size.x) + MARGIN; x++)
                held[layer * LAYER_SIZE + y * PITCH + x] =
                    layer_sample(layer, plane, slot, tile.origin.x + x, tile.origin.y + y, scale, SEARCH_ARGS);
    }
}

INLINE void write_tile(Tile tile, int job, float scale, SEARCH_PARAMS) {
    for (int member = 0; member < JOINT; member++) {
        const Plane plane = planes[jobs[job].planes[member]];
        for (int row = 0; row < tile.size.y; row++) {
            for (int column = 0; column < tile.size.x; column++) {
                const int x = tile.origin.x + column, y = tile.origin.y + row;
                local const float *sum = tile.sums + row * PITCH + column;
                write_result(plane, x, y, current_sample(plane, x, y, SEARCH_ARGS), sum[(1 + member) * SUM_SIZE] / *sum,
                             scale, SEARCH_ARGS);
            }
        }
    }
}

kernel __attribute__((reqd_work_group_size(1, 1, 1))) void nlm_tiles(SEARCH_PARAMS) {
    local float8 held[(1 + TEMPORAL) * LAYERS * LAYER_SIZE / VECTOR], sums[(1 + JOINT) * SUM_SIZE / VECTOR];
    local float8 columns[BAND * PITCH / VECTOR], outside[PITCH / VECTOR];

    int2 place;
    const int job = find_tile(jobs, &place);
    const float scale = lane_of(search.scales, job);
    if (scale == 0.0f)
        return;
    const Plane plane = planes[jobs[job].planes[0]];
    Tile tile;
    tile.centre = (local float *)held + (R + P) * PITCH + MARGIN;
    tile.neighbour = tile.centre + TEMPORAL * LAYERS * LAYER_SIZE;
    tile.sums = (local float *)sums + R * PITCH + MARGIN;
    tile.columns = (local float *)columns + MARGIN;
    tile.outside = (local float *)outside + MARGIN;
    tile.origin = place * (int2)(TILE_WIDTH, TILE_HEIGHT);
    tile.size = min((int2)(TILE_WIDTH, TILE_HEIGHT), (int2)(plane.width, plane.height) - tile.origin);
    tile.plane_height = plane.height;
    tile.limit = lane_of(search.limits, job);
    tile.allowance = lane_of(search.allowances, job);

    for (int index = 0; index < (1 + JOINT) * SUM_SIZE / VECTOR; index++)
        sums[index] = index < SUM_SIZE / VECTOR ? 1.0f : 0.0f; // The sample's own weight.
    for (int index = 0; index < BAND * PITCH / VECTOR; index++)
        columns[index] = 0.0f;
    for (int x = -MARGIN; x < TILE_WIDTH + MARGIN; x++)
        tile.outside[x] = is_skipped(tile.origin.x + x, plane.width) ? EXCLUDED : 0.0f;

    hold(tile.centre, tile, job, search.slot, scale, SEARCH_ARGS);
    search_own_frame(tile);
    for (int turn = 1; TEMPORAL && turn <= search.before + search.after; turn++) {
        hold(tile.neighbour, tile, job, searched_slot(search, turn), scale, SEARCH_ARGS);
        search_other_frame(tile);
    }

    write_tile(tile, job, scale, SEARCH_ARGS);
}
