// A stage's input. It sees a picture: the noisy frame, or the result of the stage before. Each quad gets, in its units,
//
//     detail      the picture less the local level
//     context     the noisy quad's colour as a share of white, two measures of its cell, and 1
//     removed     the noisy frame less the picture, but not in the first stage
//     hidden      what the stage before has handed on
//     neighbours  for each, where the motion leads: its picture less this one, how well the noisy frames match, and
//                 its hidden channels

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

// The weights for a run of 4 samples from `*first` on, which is moved so that it lies among `size`. Samples beyond the
// edge repeat the one at the edge, which so gets their weights.
INLINE float4 keep_run_inside(float4 weights, int *first, int size) {
    const int inside = within(*first, size - 3);
    float4 moved = 0.0f;
    UNROLL
    for (int index = 0; index < 4; index++)
        moved += (int4)(0, 1, 2, 3) == within(*first + index, size) - inside ? (float4)lane_of(weights, index)
                                                                             : (float4)0.0f;
    *first = inside;
    return moved;
}

// The quad of the first plane that `flow` leads to, among `size` samples.
INLINE float4 follow_light(global const float *frame, PaddedPlane plane, int2 size, int2 quad, float2 flow,
                           bool is_inner) {
    const int2 whole = floor_of(flow), corner = 2 * quad + whole - 1;
    float4 across = cubic_weights(flow.x - whole.x), down = cubic_weights(flow.y - whole.y);
    frame += plane.start;
    if (!is_inner) {
        float4 values = 0.0f;
        NO_UNROLL
        for (int sample = 0; sample < 4; sample++) {
            int x = corner.x + sample % 2, y = corner.y + sample / 2;
            const float4 columns = keep_run_inside(across, &x, size.x), rows = keep_run_inside(down, &y, size.y);
            float4 sum = 0.0f;
            UNROLL
            for (int row = 0; row < 4; row++)
                sum += lane_of(rows, row) * four_at(frame + index_of(plane, x, y + row));
            values = (float4)(values.yzw, sum_of_four(sum * columns));
        }
        return values;
    }
    global const float *first = frame + index_of(plane, corner.x, corner.y);
    float8 upper = 0.0f, lower = 0.0f;
    UNROLL
    for (int y = 0; y < 5; y++, first += plane.pitch) {
        const float8 samples = (float8)(four_at(first), four_at(first + 1));
        if (y < 4)
            upper += lane_of(down, y) * samples;
        if (y > 0)
            lower += lane_of(down, y - 1) * samples;
    }
    upper *= (float8)(across, across);
    lower *= (float8)(across, across);
    const float8 pairs = (float8)(upper.even + upper.odd, lower.even + lower.odd);
    return pairs.even + pairs.odd;
}

// The same for the means of the colours, among `size` quads.
INLINE float2 follow_colours(global const float *frame, Colours planes, int2 size, int2 quad, float2 flow,
                             bool is_inner) {
    const int2 whole = floor_of(0.5f * flow);
    float4 across = cubic_weights(0.5f * flow.x - whole.x), down = cubic_weights(0.5f * flow.y - whole.y);
    int x = quad.x + whole.x - 1, y = quad.y + whole.y - 1;
    if (!is_inner) {
        across = keep_run_inside(across, &x, size.x);
        down = keep_run_inside(down, &y, size.y);
    }
    float8 columns = 0.0f;
    UNROLL
    for (int row = 0; row < 4; row++) {
        // Both planes have one shape.
        const PaddedPlane plane = planes.of[1];
        const int2 first = (int2)(x, y + row);
        columns += lane_of(down, row) * (float8)(read_means(frame, plane, first),
                                                 read_means(frame + (planes.of[2].start - plane.start), plane, first));
    }
    columns *= (float8)(across, across);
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

// The four cells of the flow round a quad, each of 4x4 quads. Returns their shares.
INLINE float4 find_flow_cells(int4 *corners, int2 count, int2 quad) {
    const int x = quad.x + 2, y = quad.y + 2;
    const float across = ((x & 3) + 0.5f) / 4, down = ((y & 3) + 0.5f) / 4;
    const int left = within((x >> 2) - 1, count.x), right = within(x >> 2, count.x);
    const int top = within((y >> 2) - 1, count.y) * count.x, bottom = within(y >> 2, count.y) * count.x;
    *corners = (int4)(top + left, top + right, bottom + left, bottom + right);
    return (float4)(1.0f - across, across, 1.0f - across, across) * (float4)(1.0f - down, 1.0f - down, down, down);
}

// The flow and the mismatch.
INLINE float4 flow_at(global const float4 *flow, int4 corners, float4 shares) {
    return (shares.x * flow[corners.x] + shares.y * flow[corners.y]) +
           (shares.z * flow[corners.z] + shares.w * flow[corners.w]);
}

INLINE float8 as_features(float8 units, float8 factors) {
    return sizes_of_eight(units) < OTHER_SURFACE ? bounded_eight(units * factors, MOST_FEATURE) : (float8)0.0f;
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
    const float8 scale = scale_at(cells + own.cells, cell_count, quad, noisy[0]);
    const float to_units = 1.0f / scale.s3;

    float channels[8 * FEATURE_PIECES] = {0.0f};
    UNROLL
    for (int colour = 0; colour < COLOURS; colour++) {
        const float8 both = (float8)(picture[colour] - lane_of(scale.lo, colour), noisy[colour] - picture[colour]);
        const float8 features = as_features(both * to_units, (float8)((float4)DETAIL_SCALE, (float4)CHANGE_SCALE));
        put(channels + IN_DETAIL + 4 * colour, features, 4);
        put(channels + IN_REMOVED + 4 * colour, features.s45670123, IS_FIRST ? 0 : 4);
    }
    const float4 absolute = bounded((means - (float4)(0.0f, range.neutral, range.neutral, 0.0f)) / range.white, 1.5f);
    put(channels + IN_CONTEXT, (float8)(2.0f * absolute.x - 1.0f, 4.0f * absolute.yz, scale.s45, 1.0f, 0.0f, 0.0f), 6);
    if (!IS_FIRST)
        put(channels + IN_HIDDEN, read_hidden(hidden + own.hidden, quad.y * size.x + quad.x) * (1.0f / HIDDEN_STEPS),
            HIDDEN_CHANNELS);
    write_pieces(features, tile, quad, channels, 0, IN_NEIGHBOURS);

    int4 corners;
    const float4 shares = find_flow_cells(&corners, size / 4, quad);
    const float8 centre = (float8)(picture[0], mean_of_quad(picture[1]), mean_of_quad(picture[2]), 0.0f, 0.0f);
    UNROLL
    for (int neighbour = 0; neighbour < NEIGHBOURS; neighbour++) {
        float8 change = 0.0f, handed = 0.0f;
        if (others.present >> neighbour & 1) {
            const float4 flow = flow_at(flows + others.of[neighbour].flow, corners, shares);
            const float x = 2 * quad.x + 1 + flow.x, y = 2 * quad.y + 1 + flow.y;
            // Across a cut, the mismatch is infinite.
            if (flow.z < INFINITY && x > 0.0f && x < 2 * size.x && y > 0.0f && y < 2 * size.y) {
                const bool is_inner = x > 4.0f && x < 2 * size.x - 6 && y > 4.0f && y < 2 * size.y - 6;
                global const float *other = pictures + others.of[neighbour].picture;
                const float8 seen =
                    (float8)(follow_light(other, planes.of[0], 2 * size, quad, flow.xy, is_inner),
                             COLOURS > 1 ? follow_colours(other, planes, size, quad, flow.xy, is_inner) : (float2)0.0f,
                             0.0f, 0.0f);
                change = as_features((seen - centre) * to_units, CHANGE_SCALE);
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
