// What features.cl and blend.cl share: a stage's channels, and the scale of each quad. training/features.py has the
// same formulas as both: a change there needs new weights.
//
// NEIGHBOURS  the other frames that the stage sees
// IN_DETAIL, IN_CONTEXT, IN_REMOVED, IN_HIDDEN, IN_NEIGHBOURS, IN_END  where each part of its input starts
// OUT_CORRECTION, OUT_LOGITS, OUT_GATES, OUT_HIDDEN, OUT_END           and each part of its output

#define IS_FIRST (IN_REMOVED == IN_HIDDEN)
#define IS_LAST (OUT_HIDDEN == OUT_END)
#define HIDDEN_CHANNELS (IN_NEIGHBOURS - IN_HIDDEN)
#define NEIGHBOUR_CHANNELS ((IN_END - IN_NEIGHBOURS) / NEIGHBOURS)
#define FEATURE_PIECES ((IN_END + 7) / 8)

#define DETAIL_SCALE 0.25f
#define CHANGE_SCALE 0.5f
#define MOST_FEATURE 32.0f
// Hidden channels are stored as integers of this many steps to 1.
#define HIDDEN_STEPS 1000.0f
#define CELL_QUADS 8
// What lies this many units away is of another surface, as a lamp or a mark for missing data is. The networks neither
// see nor change such samples.
#define OTHER_SURFACE 256.0f

// A rectangle of quads.
typedef struct {
    int2 origin, size;
} Tile;

// Where the data of the frame that is filtered start, each in its own buffer.
typedef struct {
    ulong noisy, picture, hidden, cells;
} Own;

INLINE int tile_index(Tile tile, int piece, int2 quad) {
    return piece_index(tile.size, piece / GROUP_PIECES, quad.x - tile.origin.x, quad.y - tile.origin.y) +
           piece % GROUP_PIECES;
}

// The cells of cells.cl at a quad with these samples of the first plane. Where it spans two surfaces, the one with
// the smaller unit prevails.
INLINE float8 scale_at(global const float8 *cells, int2 count, int2 quad, float4 light) {
    const int2 shifted = quad + CELL_QUADS / 2, last = count - 1;
    const int right = shifted.x / CELL_QUADS, bottom = shifted.y / CELL_QUADS;
    global const float8 *upper = cells + (bottom > 0 ? bottom - 1 : 0) * count.x;
    global const float8 *lower = cells + (bottom < last.y ? bottom : last.y) * count.x;
    const int x0 = right > 0 ? right - 1 : 0, x1 = right < last.x ? right : last.x;
    const float8 a = upper[x0], b = upper[x1], c = lower[x0], d = lower[x1];
    const float across = (shifted.x % CELL_QUADS + 0.5f) / CELL_QUADS,
                down = (shifted.y % CELL_QUADS + 0.5f) / CELL_QUADS;
    const float least_above = a.s3 < b.s3 ? a.s3 : b.s3, least_below = c.s3 < d.s3 ? c.s3 : d.s3;
    const float least = least_above < least_below ? least_above : least_below;
    const float4 levels = (float4)(a.s0, b.s0, c.s0, d.s0);
    float4 apart = FLT_MAX;
    UNROLL
    for (int sample = 0; sample < 4; sample++) {
        const float4 distance = sizes_of_four(levels - lane_of(light, sample));
        apart = distance < apart ? distance : apart;
    }
    apart = bounded(apart / (2.0f * OTHER_SURFACE * least), 1e3f);
    apart *= apart;
    apart *= apart;
    float4 weights = (float4)(1.0f - across, across, 1.0f - across, across) *
                     (float4)(1.0f - down, 1.0f - down, down, down) * (least / (float4)(a.s3, b.s3, c.s3, d.s3)) /
                     (1.0f + apart * apart);
    weights /= sum_of_four(weights);
    return (weights.x * a + weights.y * b) + (weights.z * c + weights.w * d);
}

INLINE float channel_of(float8 values, int index) {
    return lane_of(index < 4 ? values.lo : values.hi, index % 4);
}
