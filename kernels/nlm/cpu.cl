// Non-local means (nlm/common.cl) in tiles, for CPUs: one item for each tile, explicit vectors and no barriers.
//
// Within a frame w(x, q) = w(x + q, -q), so half the shifts are computed and each weight goes to both samples. The tile
// is worked through in bands of rows, all shifts for one band before the next, to stay in the first-level cache.
// Writing to the sums costs the most, so several shifts add to them at once.
//
// R                        window radius
// TILE_WIDTH, TILE_HEIGHT  the width is a multiple of VECTOR
// TOGETHER                 shifts, one below the other, that are taken together; up to MOST_TOGETHER
// TEMPORAL                 1 if there may be neighbouring frames

#define BAND (PATCH + 1)

// All arrays have one pitch, and these many columns before the tile's first.
#define MARGIN (WHOLE_VECTORS(R) + WHOLE_VECTORS(P))
#define PITCH (TILE_WIDTH + 2 * MARGIN)
#define HELD_ROWS (TILE_HEIGHT + 2 * (R + P) + BAND + TOGETHER)
#define LAYER_SIZE (HELD_ROWS * PITCH)
#define SUM_SIZE ((TILE_HEIGHT + 2 * R + TOGETHER) * PITCH)

// Pointers are to the tile's top left sample.
typedef struct {
    local float *centre, *neighbour; // LAYERS each. The same, within the current frame.
    local float *sums;               // Of weights, then of changes for each member.
    local float *columns;            // The sums down the patch's columns: a band for each shift.
    local float *outside;            // For each column: 0, or EXCLUDED where it takes no part.
    int2 origin, size;               // Of the tile within the plane.
    int plane_height;
    float limit, allowance;
} Tile;

INLINE Vector larger(Vector a, Vector b) {
    return a > b ? a : b;
}

INLINE Vector add_squares(Vector sum, local const float *centre, local const float *neighbour, int row) {
    UNROLL
    for (int layer = 0; layer < JOINT; layer++) {
        const Vector difference =
            AT(neighbour + layer * LAYER_SIZE + row * PITCH) - AT(centre + layer * LAYER_SIZE + row * PITCH);
        sum = difference * difference + sum;
    }
    return sum;
}

// One vector of column sums for each row of a band, less their share of the allowance.
INLINE void add_down(local float *columns, local const float *centre, local const float *neighbour, float allowance) {
#if GAUSS
    Vector squares[BAND + 2 * P];
    UNROLL
    for (int row = 0; row < BAND + 2 * P; row++)
        squares[row] = add_squares(0.0f, centre, neighbour, row - P);
    UNROLL
    for (int row = 0; row < BAND; row++) {
        Vector sum = -allowance;
        UNROLL
        for (int tap = 0; tap < PATCH; tap++)
            sum = taps[tap] * squares[row + tap] + sum;
        AT(columns + row * PITCH) = sum;
    }
#else
    // Sums upwards and downwards from one line: nothing is subtracted, so a hot sample leaves no error behind it.
    Vector upwards[BAND];
    upwards[PATCH] = allowance * (-1.0f / PATCH);
    UNROLL
    for (int row = PATCH - 1; row >= 0; row--)
        upwards[row] = add_squares(upwards[row + 1], centre, neighbour, row - P);
    AT(columns) = upwards[0];
    Vector downwards = 0.0f;
    UNROLL
    for (int row = 1; row < BAND; row++) {
        downwards = add_squares(downwards, centre, neighbour, row + P);
        AT(columns + row * PITCH) = upwards[row] + downwards;
    }
#endif
}

// The patches' sums in one row, for each shift.
INLINE void add_across(Vector sums[TOGETHER], local const float *columns) {
    EACH_OF(P + 1, x) {
        EACH_OF(TOGETHER, down) {
            local const float *middle = columns + down * BAND * PITCH;
            const Vector pair = x ? AT(middle - x) + AT(middle + x) : AT(middle);
#if GAUSS
            sums[down] = x ? taps[P + x] * pair + sums[down] : taps[P] * pair;
#else
            sums[down] = x ? pair + sums[down] : pair;
#endif
        }
    }
}

// A vector of samples, and what has yet to be added to their sums.
typedef struct {
    Vector values[JOINT], sums[1 + JOINT];
} Pending;

INLINE Pending begin_sums(local const float *layers) {
    Pending pending;
    EACH_OF(JOINT, member)
        pending.values[member] = AT(layers + (FIRST_VALUE_LAYER + member) * LAYER_SIZE);
    EACH_OF(1 + JOINT, kind)
        pending.sums[kind] = -0.0f; // Unlike 0, it changes no number, so the compiler leaves out the first addition.
    return pending;
}

INLINE void end_sums(local float *sums, const Pending *pending) {
    EACH_OF(1 + JOINT, kind)
        AT(sums + kind * SUM_SIZE) += pending->sums[kind];
}

INLINE void add_pair(Pending *own, Pending *other, Vector weight) {
    own->sums[0] += weight;
    other->sums[0] += weight;
    EACH_OF(JOINT, member) {
        const Vector difference = other->values[member] - own->values[member];
        own->sums[1 + member] += weight * difference;
        other->sums[1 + member] -= weight * difference;
    }
}

// Adds `shift` and those below it, for the band that starts at row `top`. If `mutual`, to the sums of both samples of
// each pair. A row's partners are the next row's too, but for the first.
INLINE void add_shifts(Tile tile, int top, int2 shift, bool mutual) {
    // Samples beside the tile count too where their partner is in it.
    const int left = mutual && shift.x > 0 ? -WHOLE_VECTORS(shift.x) : 0;
    const int right = tile.size.x + (mutual && shift.x < 0 ? -shift.x : 0);
    const int offset = shift.y * PITCH + shift.x, rows = min(BAND, tile.size.y - top);
    float limits[BAND][TOGETHER];
    for (int down = 0; down < TOGETHER; down++) {
        for (int row = 0; row < BAND; row++) {
            const int y = tile.origin.y + top + row;
            const bool skipped = is_skipped(y, tile.plane_height) || is_skipped(y + shift.y + down, tile.plane_height);
            limits[row][down] = skipped || shift.y + down > R ? -1.0f : tile.limit;
        }
        for (int x = left - WHOLE_VECTORS(P); x < right + P && shift.y + down <= R; x += VECTOR)
            add_down(tile.columns + down * BAND * PITCH + x, tile.centre + top * PITCH + x,
                     tile.neighbour + (top + down) * PITCH + x + offset, tile.allowance);
    }

    for (int x = left; x < right; x += VECTOR) {
        const Vector least =
            BORDER == BORDER_SKIP ? AT(tile.outside + x) + AT(tile.outside + x + shift.x) : (Vector)0.0f;
        int here = top * PITCH + x;
        Pending others[TOGETHER];
        EACH_OF(TOGETHER - 1, down)
            others[down] = begin_sums(tile.neighbour + here + offset + down * PITCH);
        NO_UNROLL
        for (int row = 0; row < rows; row++, here += PITCH) {
            Vector weights[TOGETHER];
            add_across(weights, tile.columns + row * PITCH + x);
            EACH_OF(TOGETHER, down)
                weights[down] = larger(weights[down], least);
            to_weights(weights, limits[row], TOGETHER);
            Pending own = begin_sums(tile.centre + here);
            others[TOGETHER - 1] = begin_sums(tile.neighbour + here + offset + (TOGETHER - 1) * PITCH);
            EACH_OF(TOGETHER, down)
                add_pair(&own, others + down, weights[down]);
            end_sums(tile.sums + here, &own);
            if (mutual)
                end_sums(tile.sums + here + offset, others);
            EACH_OF(TOGETHER - 1, down)
                others[down] = others[down + 1];
        }
        EACH_OF(mutual ? TOGETHER - 1 : 0, down)
            end_sums(tile.sums + here + offset + down * PITCH, others + down);
    }
}

INLINE void search_own_frame(Tile tile) {
    tile.neighbour = tile.centre;
    for (int top = -R; top < tile.size.y; top += BAND)
        for (int right = -R; right <= R; right++)
            for (int down = max(1 - BAND - top, right > 0 ? 0 : 1); down <= R; down += TOGETHER)
                add_shifts(tile, top, (int2)(right, down), true);
}

INLINE void search_other_frame(Tile tile) {
    for (int top = 0; top < tile.size.y; top += BAND)
        for (int down = -R; down <= R; down += TOGETHER)
            for (int right = -R; right <= R; right++)
                add_shifts(tile, top, (int2)(right, down), false);
}

INLINE void hold(local float *held, Tile tile, int job, int slot, float scale, SEARCH_PARAMS) {
    UNROLL
    for (int layer = 0; layer < LAYERS; layer++) {
        const Plane plane = layer_plane(job, layer, SEARCH_ARGS);
        for (int y = -R - P; y < tile.size.y + R + P + BAND + TOGETHER; y++)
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
    local Vector held[(1 + TEMPORAL) * LAYERS * LAYER_SIZE / VECTOR], sums[(1 + JOINT) * SUM_SIZE / VECTOR];
    local Vector columns[TOGETHER * BAND * PITCH / VECTOR], outside[PITCH / VECTOR];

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
    for (int index = 0; index < TOGETHER * BAND * PITCH / VECTOR; index++)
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
