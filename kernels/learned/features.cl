// A stage's input. It sees a picture: the noisy frame, or the result of the stage before. Each quad gets, in its units,
//
//     detail      the picture less the local level
//     context     the noisy quad's colour as a share of white, two measures of its cell, and 1
//     removed     the noisy frame less the picture, but not in the first stage
//     hidden      what the stage before has handed on
//     neighbours  for each, where the motion leads: its picture less this one, how well the noisy frames match, and
//                 its hidden channels

#define DETAIL_SCALE 0.25f

// Where the data of each neighbour start.
typedef struct {
    struct {
        ulong picture, hidden, flow;
    } of[MAX_NEIGHBOURS];
    int present; // Mask of those that there are.
    int unused;
} Others;

// Keys's cubic with a = -3/4, for the samples at -1 to 2.
INLINE float4 cubic_weights(float t) {
    return (float4)(0.0f, 1.0f, 0.0f, 0.0f) +
           t * ((float4)(-0.75f, 0.0f, 0.75f, 0.0f) +
                t * ((float4)(1.5f, -2.25f, 1.5f, -0.75f) + t * (float4)(-0.75f, 1.25f, -1.25f, 0.75f)));
}

// Raised above 0, where a conversion rounds down.
INLINE int2 floor_of(float2 values) {
    return (int2)((int)(values.x + 8192.0f), (int)(values.y + 8192.0f)) - 8192;
}

INLINE int within(int position, int size) {
    return fold(position, size, BORDER_CLAMP);
}

// The quad of the first plane that `flow` leads to. Samples beyond `size` repeat those at the edge.
INLINE float4 follow_light(global const float *frame, PaddedPlane plane, int2 size, int2 quad, float2 flow) {
    const int2 whole = floor_of(flow), corner = 2 * quad + whole - 1;
    const float4 across = cubic_weights(flow.x - whole.x), down = cubic_weights(flow.y - whole.y);
    const bool is_inner = corner.x >= 0 && corner.x + 5 <= size.x;
    float8 upper = 0.0f, lower = 0.0f;
    UNROLL
    for (int y = 0; y < 5; y++) {
        global const float *row = frame + plane.start + index_of(plane, 0, within(corner.y + y, size.y));
        float8 samples;
        if (is_inner) {
            samples = (float8)(four_at(row + corner.x), four_at(row + corner.x + 1));
        } else {
            const float4 rest = (float4)(row[within(corner.x + 1, size.x)], row[within(corner.x + 2, size.x)],
                                         row[within(corner.x + 3, size.x)], row[within(corner.x + 4, size.x)]);
            samples = (float8)(row[within(corner.x, size.x)], rest.xyz, rest);
        }
        upper += y < 4 ? lane_of(down, y) * samples : (float8)0.0f;
        lower += y > 0 ? lane_of(down, y - 1) * samples : (float8)0.0f;
    }
    upper *= (float8)(across, across);
    lower *= (float8)(across, across);
    const float8 pairs = (float8)(upper.even + upper.odd, lower.even + lower.odd);
    return pairs.even + pairs.odd;
}

// The same for the means of the colours, among `size` quads.
INLINE float2 follow_colours(global const float *frame, Colours planes, int2 size, int2 quad, float2 flow) {
    const int2 whole = floor_of(0.5f * flow), corner = quad + whole - 1;
    const float4 across = cubic_weights(0.5f * flow.x - whole.x), down = cubic_weights(0.5f * flow.y - whole.y);
    // Four quads that lie inside are read, and those that stand for others beyond the edge get their weights too.
    const int left = within(corner.x, size.x - 3);
    float4 weights = across;
    if (left != corner.x) {
        weights = 0.0f;
        UNROLL
        for (int x = 0; x < 4; x++)
            weights +=
                (int4)(0, 1, 2, 3) == within(corner.x + x, size.x) - left ? (float4)lane_of(across, x) : (float4)0.0f;
    }
    float8 columns = 0.0f;
    UNROLL
    for (int y = 0; y < 4; y++) {
        const int2 first = (int2)(left, within(corner.y + y, size.y));
        columns +=
            lane_of(down, y) * (float8)(read_means(frame, planes.of[1], first), read_means(frame, planes.of[2], first));
    }
    columns *= (float8)(weights, weights);
    const float4 pairs = columns.even + columns.odd;
    return pairs.even + pairs.odd;
}

INLINE float8 read_hidden(global const short8 *hidden, int index) {
    const short8 steps = hidden[index];
    return (float8)(steps.s0, steps.s1, steps.s2, steps.s3, steps.s4, steps.s5, steps.s6, steps.s7);
}

INLINE float8 follow_hidden(global const short8 *hidden, int2 size, int2 quad, float2 flow) {
    const int2 whole = floor_of(0.5f * flow), corner = quad + whole;
    const float across = 0.5f * flow.x - whole.x, down = 0.5f * flow.y - whole.y;
    const int left = within(corner.x, size.x), right = within(corner.x + 1, size.x);
    const int top = within(corner.y, size.y) * size.x, bottom = within(corner.y + 1, size.y) * size.x;
    const float8 upper = (1.0f - across) * read_hidden(hidden, top + left) + across * read_hidden(hidden, top + right);
    const float8 lower =
        (1.0f - across) * read_hidden(hidden, bottom + left) + across * read_hidden(hidden, bottom + right);
    return ((1.0f - down) / HIDDEN_STEPS) * upper + (down / HIDDEN_STEPS) * lower;
}

// The flow and the mismatch, interpolated between cells of 4x4 quads.
INLINE float4 flow_at(global const float4 *flow, int2 count, int2 quad) {
    const int2 shifted = quad + 2;
    const float across = (shifted.x % 4 + 0.5f) / 4, down = (shifted.y % 4 + 0.5f) / 4;
    const int left = within(shifted.x / 4 - 1, count.x), right = within(shifted.x / 4, count.x);
    global const float4 *upper = flow + within(shifted.y / 4 - 1, count.y) * count.x;
    global const float4 *lower = flow + within(shifted.y / 4, count.y) * count.x;
    return (1.0f - down) * ((1.0f - across) * upper[left] + across * upper[right]) +
           down * ((1.0f - across) * lower[left] + across * lower[right]);
}

INLINE void put(float *channels, float8 values, int count) {
    UNROLL
    for (int index = 0; index < 8; index++)
        if (index < count)
            channels[index] = channel_of(values, index);
}

// Writes the pieces that the channels from `first` to `end` complete, so that their registers are free.
INLINE void write_pieces(global Piece *features, Tile tile, int2 quad, const float *channels, int first, int end) {
    UNROLL
    for (int piece = 0; piece < FEATURE_PIECES; piece++) {
        const float *own = channels + 8 * piece;
        if (piece >= first / 8 && (piece < end / 8 || end == IN_END))
            features[tile_index(tile, piece, quad)] =
                pack(((float8)(own[0], own[1], own[2], own[3], own[4], own[5], own[6], own[7])));
    }
}

// An item for each quad of the tile. The frame has `size` quads, which is a multiple of a cell of the flow.
kernel void write_features(global const float *restrict ring, global const float *restrict pictures,
                           global const short8 *restrict hidden, global const float8 *restrict cells, int2 cell_count,
                           global const float4 *restrict flows, Own own, Others others, Colours planes, Range range,
                           int2 size, Tile tile, global Piece *restrict features) {
    if (get_global_id(0) >= tile.size.x || get_global_id(1) >= tile.size.y)
        return;
    const int2 quad = tile.origin + (int2)(get_global_id(0), get_global_id(1));
    float4 noisy[3] = {0.0f, 0.0f, 0.0f}, picture[3] = {0.0f, 0.0f, 0.0f};
    UNROLL
    for (int colour = 0; colour < COLOURS; colour++) {
        noisy[colour] = read_quad(ring + own.noisy, planes.of[colour], colour, quad);
        picture[colour] = IS_FIRST ? noisy[colour] : read_quad(pictures + own.picture, planes.of[colour], colour, quad);
    }
    const float4 means = (float4)(mean_of_quad(noisy[0]), mean_of_quad(noisy[1]), mean_of_quad(noisy[2]), 0.0f);
    const float8 scale = scale_at(cells + own.cells, cell_count, quad, means.x);
    const float to_units = 1.0f / scale.s3;

    float channels[8 * FEATURE_PIECES] = {0.0f};
    UNROLL
    for (int colour = 0; colour < COLOURS; colour++) {
        const float8 both = (float8)((picture[colour] - lane_of(scale.lo, colour)) * (DETAIL_SCALE * to_units),
                                     (noisy[colour] - picture[colour]) * (CHANGE_SCALE * to_units));
        const float8 features = bounded_eight(both, MOST_FEATURE);
        put(channels + IN_DETAIL + 4 * colour, features, 4);
        put(channels + IN_REMOVED + 4 * colour, features.s45670123, IS_FIRST ? 0 : 4);
    }
    const float4 absolute = bounded((means - (float4)(0.0f, range.neutral, range.neutral, 0.0f)) / range.white, 1.5f);
    put(channels + IN_CONTEXT, (float8)(2.0f * absolute.x - 1.0f, 4.0f * absolute.yz, scale.s45, 1.0f, 0.0f, 0.0f), 6);
    if (!IS_FIRST)
        put(channels + IN_HIDDEN, read_hidden(hidden + own.hidden, quad.y * size.x + quad.x) * (1.0f / HIDDEN_STEPS),
            HIDDEN_CHANNELS);
    write_pieces(features, tile, quad, channels, 0, IN_NEIGHBOURS);

    const float8 centre = (float8)(picture[0], mean_of_quad(picture[1]), mean_of_quad(picture[2]), 0.0f, 0.0f);
    UNROLL
    for (int neighbour = 0; neighbour < NEIGHBOURS; neighbour++) {
        float8 change = 0.0f, handed = 0.0f;
        if (others.present >> neighbour & 1) {
            const float4 flow = flow_at(flows + others.of[neighbour].flow, size / 4, quad);
            const float x = 2 * quad.x + 1 + flow.x, y = 2 * quad.y + 1 + flow.y;
            // Across a cut, the mismatch is infinite.
            if (flow.z < INFINITY && x > 0.0f && x < 2 * size.x && y > 0.0f && y < 2 * size.y) {
                global const float *other = pictures + others.of[neighbour].picture;
                const float8 seen =
                    (float8)(follow_light(other, planes.of[0], 2 * size, quad, flow.xy),
                             COLOURS > 1 ? follow_colours(other, planes, size, quad, flow.xy) : (float2)0.0f, 0.0f,
                             0.0f);
                change = bounded_eight((seen - centre) * (CHANGE_SCALE * to_units), MOST_FEATURE);
                change.s6 = 2.0f / (1.0f + 2.0f * flow.z * to_units);
                if (!IS_FIRST)
                    handed = follow_hidden(hidden + others.of[neighbour].hidden, size, quad, flow.xy);
            }
        }
        // Intel's compiler finds the outer loop too long to unroll. This one keeps the channels in registers.
        UNROLL
        for (int place = 0; place < NEIGHBOURS; place++) {
            if (place != neighbour)
                continue;
            const int first = IN_NEIGHBOURS + NEIGHBOUR_CHANNELS * place;
            put(channels + first, change, 7);
            put(channels + first + 7, handed, HIDDEN_CHANNELS);
            write_pieces(features, tile, quad, channels, first, first + NEIGHBOUR_CHANNELS);
        }
    }
}
