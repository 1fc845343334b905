// A stage's input. It sees a picture: the noisy frame, or the result of the stage before. Each quad gets, in its units,
//
//     detail      the picture less the local level
//     context     the noisy quad's colour as a share of white, two measures of its cell, and 1
//     removed     the noisy frame less the picture, but not in the first stage
//     hidden      what the stage before has handed on
//     neighbours  for each, where the motion leads: its picture less this one, how well the noisy frames match, and
//                 its hidden channels
//
// Needs follow.cl.
//
// OPENS  1 to make the network's first layer too, for which it needs network/tensor_strips.cl

// Where the data of a neighbour start.
typedef struct {
    ulong picture, hidden, flow;
} Other;

typedef struct {
    Other of[MAX_NEIGHBOURS];
    int present; // Mask of those that there are.
    int unused;
} Others;

INLINE Floats as_feature(Floats units, float factor) {
    return sizes_of(units) < OTHER_SURFACE ? limited(units * factor, -MOST_FEATURE, MOST_FEATURE) : (Floats)0.0f;
}

// Writes the pieces that the channels from `first` to `end` complete, so that their registers are free.
INLINE void write_pieces(global Piece *features, Tile tile, int2 quad, const Floats *channels, int first, int end) {
    EACH_LONG(FEATURE_PIECES, piece) {
        if (piece < first / 8 || (piece >= end / 8 && end != IN_END))
            continue;
        fetch_piece(features, tile, piece, quad);
        float8 own[LANES];
        from_lanes(own, channels + 8 * piece);
        // Backwards, so that lanes too many are overwritten.
        EACH_OF(LANES, index)
            features[tile_index(tile, piece, quad, LANES - 1 - index)] = pack(own[LANES - 1 - index]);
    }
}

// The channels of one neighbour. `centre` is what they are compared with: the quads of the first plane, and the means
// of the colours.
INLINE void see_neighbour(Floats channels[16], global const float *picture, global const Piece *hidden, Colours planes,
                          int2 size, int2 quad, Flow flow, const Floats centre[6], Floats to_units) {
    Floats seen[6];
    follow_light(seen, picture, planes.of[0], 2 * size, quad, flow);
    seen[4] = seen[5] = 0.0f;
    Place across = place_of(quad.x + LANE_NUMBERS, 0.5f * flow.x), down = place_of(quad.y, 0.5f * flow.y);
    if (COLOURS > 1)
        follow_colours(seen + 4, picture, planes, size, &across, &down);
    EACH_OF(6, index)
        channels[index] = as_feature((seen[index] - centre[index]) * to_units, CHANGE_SCALE);
    channels[6] = 2.0f / (1.0f + 2.0f * flow.mismatch * to_units);
    if (!IS_FIRST)
        follow_hidden(channels + 7, hidden, size, &across, &down);

    const Floats x = CONVERTED(2 * (quad.x + LANE_NUMBERS) + 1, Floats) + flow.x, y = (2 * quad.y + 1.0f) + flow.y;
    const Ints is_seen = flow.mismatch < INFINITY && x > 0.0f && x < 2.0f * size.x && y > 0.0f && y < 2.0f * size.y;
    EACH_OF(NEIGHBOUR_CHANNELS, index)
        channels[index] = is_seen ? channels[index] : (Floats)0.0f;
}

// NVIDIA's GPUs would wait for memory once for each neighbour. Most motion leads to what other items fetch here.
INLINE void fetch_neighbours(global const float *pictures, Others others, Colours planes, int2 quad) {
#if PTX
    EACH_OF(NEIGHBOURS, neighbour) {
        EACH_OF(COLOURS + 1, row) {
            const int colour = row % COLOURS;
            global const float *first =
                quad_in(pictures + others.of[neighbour].picture, planes.of[colour], colour, quad.x, quad.y);
            __asm__ volatile("prefetch.global.L2 [%0];" : : "l"(first + row / COLOURS * planes.of[0].pitch));
        }
    }
#endif
}

// The frame has `size` quads, which is a multiple of a cell of the flow.
INLINE void write_quad(global const float *ring, global const float *pictures, global const Piece *hidden,
                       global const float8 *cells, int2 cell_count, global const float4 *flows, Own own, Others others,
                       Colours planes, Range range, int2 size, Tile tile, global Piece *features) {
    const int2 quad = tile.origin + (int2)(ITEM_LEFT, get_global_id(1));
    fetch_neighbours(pictures, others, planes, quad);
    Quads light;
    read_quads(light, ring + own.noisy, planes.of[0], 0, quad);
    const Scale scale = scale_at(cells + own.cells, cell_count, quad, light);
    const Floats to_units = 1.0f / scale.unit;

    Floats channels[8 * FEATURE_PIECES], centre[6];
    EACH_OF(8 * FEATURE_PIECES, index)
        channels[index] = 0.0f;
    EACH_OF(3, colour) {
        Quads noisy, picture;
        EACH_OF(4, sample)
            noisy[sample] = picture[sample] = 0.0f;
        if (colour < COLOURS) {
            read_quads(noisy, ring + own.noisy, planes.of[colour], colour, quad);
            read_quads(picture, IS_FIRST ? ring + own.noisy : pictures + own.picture, planes.of[colour], colour, quad);
        }
        EACH_OF(4, sample) {
            if (colour < COLOURS)
                channels[IN_DETAIL + 4 * colour + sample] =
                    as_feature((picture[sample] - scale.levels[colour]) * to_units, DETAIL_SCALE);
            if (!IS_FIRST)
                channels[IN_REMOVED + 4 * colour + sample] =
                    as_feature((noisy[sample] - picture[sample]) * to_units, CHANGE_SCALE);
            if (colour == 0)
                centre[sample] = picture[sample];
        }
        if (colour > 0)
            centre[3 + colour] = mean_of_quads(picture);
        const Floats share =
            limited((mean_of_quads(noisy) - (colour ? range.neutral : 0.0f)) / range.white, -1.5f, 1.5f);
        channels[IN_CONTEXT + colour] = colour ? 4.0f * share : 2.0f * share - 1.0f;
    }
    channels[IN_CONTEXT + 3] = scale.step;
    channels[IN_CONTEXT + 4] = scale.repeats;
    channels[IN_CONTEXT + 5] = 1.0f;
    if (!IS_FIRST) {
        float8 pieces[LANES];
        EACH_OF(LANES, lane)
            pieces[lane] = unpack(hidden[own.hidden + quad.y * size.x + quad.x + quad_in_tile(tile, quad, lane)]);
        Floats handed[8];
        to_lanes(handed, pieces);
        EACH_OF(HIDDEN_CHANNELS, index)
            channels[IN_HIDDEN + index] = handed[index];
    }
    write_pieces(features, tile, quad, channels, 0, IN_NEIGHBOURS);

    EACH_LONG(NEIGHBOURS, neighbour) {
        Floats seen[16];
        EACH_OF(NEIGHBOUR_CHANNELS, index)
            seen[index] = 0.0f;
        PICK(Other, other, others.of, neighbour);
        if (others.present >> neighbour & 1)
            see_neighbour(seen, pictures + other.picture, hidden + other.hidden, planes, size, quad,
                          flow_at(flows + other.flow, size / FLOW_CELL_QUADS, quad), centre, to_units);
        // Intel's compiler finds the outer loop too long to unroll. This one keeps the channels in registers.
        EACH_LONG(NEIGHBOURS, place) {
            if (place != neighbour)
                continue;
            const int first = IN_NEIGHBOURS + NEIGHBOUR_CHANNELS * place;
            EACH_OF(NEIGHBOUR_CHANNELS, index)
                channels[first + index] = seen[index];
            write_pieces(features, tile, quad, channels, first, first + NEIGHBOUR_CHANNELS);
        }
    }
}

#if OPENS
#define OPENING_PARAMS , global const Weights *restrict weights, global Piece *restrict opened, Layer layer
#else
#define OPENING_PARAMS
#endif

// For each quad of the tile.
kernel void write_features(global const float *restrict ring, global const float *restrict pictures,
                           global const Piece *restrict hidden, global const float8 *restrict cells, int2 cell_count,
                           global const float4 *restrict flows, Own own, Others others, Colours planes, Range range,
                           int2 size, Tile tile, global Piece *restrict features OPENING_PARAMS) {
    if (get_global_id(1) >= tile.size.y)
        return;
    if (ITEM_LEFT < tile.size.x)
        write_quad(ring, pictures, hidden, cells, cell_count, flows, own, others, planes, range, size, tile, features);
#if OPENS
    // The warp's features are still in the cache.
    wait_for_block();
    DECLARE_WORDS;
    layer.has_skip = layer.enlarges = 0; // So that the compiler knows.
    NO_UNROLL
    for (int group = 0; group < layer.out_groups; group++)
        convolve_strip(features, weights, opened, opened, layer, group, (int2)(ITEM_LEFT - LANE, get_global_id(1)),
                       words);
#endif
}
