// The network's input. The guide is a cheap result of the classic method. A change here needs new weights.

// A difference beyond this is no noise, and its size says no more.
#define MOST_DIFFERENCE 8.0f
// The picture's detail is larger than the noise, so it is scaled down.
#define DETAIL_SCALE 0.25f
// Local means are taken over cells of this many samples of the first plane each way.
#define CELL_SIDE 16

// A sample counts as (sample - centre) * to_units, up to `reach` either way.
typedef struct {
    float4 centres;
    float to_units, reach;
    float to_brightness, centre_brightness; // From those units to a share of white.
} Scale;

// The features that are the same all over the frame.
typedef struct {
    float values[10];
} Context;

INLINE float4 scaled(Scale scale, int colour, float4 samples) {
    return bounded((samples - lane_of(scale.centres, colour)) * scale.to_units, scale.reach);
}

// An item for each cell and each colour (dimension 2).
kernel void average_cells(global const float *guide, Colours planes, Scale scale, global float *means, int2 cells) {
    const int2 cell = (int2)(get_global_id(0), get_global_id(1));
    if (cell.x >= cells.x || cell.y >= cells.y)
        return;
    UNROLL
    for (int colour = 0; colour < COLOURS; colour++) {
        if (colour != get_global_id(2))
            continue;
        const PaddedPlane plane = planes.of[colour];
        const int2 size = (int2)CELL_SIDE >> subsampling_of(colour);
        global const float *first = guide + plane.start + index_of(plane, cell.x * size.x, cell.y * size.y);
        float4 sum = 0.0f;
        for (int y = 0; y < size.y; y += 2) {
            global const float *upper = first + y * plane.pitch, *lower = upper + plane.pitch;
            UNROLL
            for (int x = 0; x < size.x; x += 2)
                sum += scaled(scale, colour,
                              (float4)(*(global const float2 *)(upper + x), *(global const float2 *)(lower + x)));
        }
        means[4 * (cell.y * cells.x + cell.x) + colour] = mean_of_quad(sum) * (4.0f / (size.x * size.y));
    }
}

// The cells' means at a quad, interpolated linearly, and the same after a box filter of 3x3 cells.
INLINE void read_means(float4 *mean, float4 *wide_mean, global const float4 *means, int2 cells, int2 quad) {
    const int2 shifted = 2 * quad + 1 + CELL_SIDE / 2, first = shifted / CELL_SIDE - 2;
    const float2 share = convert_float2(shifted % CELL_SIDE) * (1.0f / CELL_SIDE);
    float4 narrow[4], wide[4];
    UNROLL
    for (int y = 0; y < 4; y++) {
        float4 row[4];
        UNROLL
        for (int x = 0; x < 4; x++)
            row[x] =
                means[fold(first.y + y, cells.y, BORDER_CLAMP) * cells.x + fold(first.x + x, cells.x, BORDER_CLAMP)];
        narrow[y] = row[1] + share.x * (row[2] - row[1]);
        wide[y] = row[0] + share.x * (row[3] - row[0]) + row[1] + row[2];
    }
    *mean = narrow[1] + share.y * (narrow[2] - narrow[1]);
    *wide_mean = (wide[0] + share.y * (wide[3] - wide[0]) + wide[1] + wide[2]) * (1.0f / 9.0f);
}

INLINE float4 read_quad(global const float *frame, PaddedPlane plane, int colour, int2 quad) {
    const int2 corner = corner_of(quad, colour), step = (int2)1 >> subsampling_of(colour);
    global const float *upper = frame + plane.start + index_of(plane, corner.x, corner.y);
    global const float *lower = upper + step.y * plane.pitch;
    return (float4)(upper[0], upper[step.x], lower[0], lower[step.x]);
}

// Keys's cubic with a = -3/4, for the samples at -1 to 2.
INLINE float4 cubic_weights(float t) {
    const float s = 1.0f - t;
    return (float4)(-0.75f * t * s * s, 1.0f + t * t * (1.25f * t - 2.25f), 1.0f + s * s * (1.25f * s - 2.25f),
                    -0.75f * s * t * t);
}

INLINE float weigh(float4 weights, float4 samples) {
    const float2 pair = weights.lo * samples.lo + weights.hi * samples.hi;
    return pair.x + pair.y;
}

// The quad that `flow` leads to.
INLINE float4 read_aligned(global const float *frame, PaddedPlane plane, int colour, int2 quad, float2 flow) {
    const int2 step = (int2)1 >> subsampling_of(colour);
    // Raised above 0, where a conversion rounds down.
    const float2 shift = flow / convert_float2((int2)1 << subsampling_of(colour));
    const int2 whole = convert_int2(shift + 4096.0f) - 4096;
    const float2 fraction = shift - convert_float2(whole);
    const float4 across = cubic_weights(fraction.x), down = cubic_weights(fraction.y);
    const int2 corner =
        min(max(corner_of(quad, colour) + whole - 1, (int2)(-PAD)), (int2)(plane.width, plane.height) + PAD - 5);
    global const float *first = frame + plane.start + index_of(plane, corner.x, corner.y);
    float4 values = 0.0f;
    UNROLL
    for (int sample = 0; sample < 4; sample++) {
        global const float *own = first + sample / 2 * step.y * plane.pitch + sample % 2 * step.x;
        const float4 columns = down.x * four_at(own) + down.y * four_at(own + plane.pitch) +
                               down.z * four_at(own + 2 * plane.pitch) + down.w * four_at(own + 3 * plane.pitch);
        values = (float4)(values.yzw, weigh(across, columns));
    }
    return values;
}

INLINE float deviation_at(Noise noise, Scale scale, float level) {
    const float deviation = noise.unit * scale.to_units * sqrt(relative_variance(noise, level));
    return deviation < MOST_DIFFERENCE ? deviation : noise.unit > 0.0f ? MOST_DIFFERENCE : 0.0f;
}

INLINE void put_quad(float *channels, float4 quad) {
    channels[0] = quad.x;
    channels[1] = quad.y;
    channels[2] = quad.z;
    channels[3] = quad.w;
}

// An item for each quad of the tile. The frame itself stands in for neighbours that are missing.
kernel void write_features(global const float *frames, FrameStarts starts, Colours planes, global const float *guide,
                           global const float2 *flow, MotionField field, global const float4 *means, int2 cells,
                           Scale scale, Context context, Noise light_noise, Noise colour_noise, Tile tile,
                           global Piece *features) {
    if (get_global_id(0) >= tile.size.x || get_global_id(1) >= tile.size.y)
        return;
    const int2 quad = tile.origin + (int2)(get_global_id(0), get_global_id(1));
    float channels[8 * FEATURE_PIECES] = {0.0f};
    float4 mean, wide_mean, guides[3], removed[3] = {0.0f, 0.0f, 0.0f};
    read_means(&mean, &wide_mean, means, cells, quad);
    UNROLL
    for (int colour = 0; colour < COLOURS; colour++) {
        const PaddedPlane plane = planes.of[colour];
        guides[colour] = read_quad(guide, plane, colour, quad);
        removed[colour] =
            bounded((read_quad(frames + starts.current, plane, colour, quad) - guides[colour]) * scale.to_units,
                    MOST_DIFFERENCE);
        put_quad(channels + REMOVED + 4 * colour, removed[colour]);
        put_quad(channels + DETAIL + 4 * colour,
                 DETAIL_SCALE * (scaled(scale, colour, guides[colour]) - lane_of(mean, colour)));
        channels[CONTEXT + colour] = DETAIL_SCALE * lane_of(mean - wide_mean, colour);
    }
    const float level = mean_of_quad(guides[0]);
    const float brightness = mean_of_quad(scaled(scale, 0, guides[0])) * scale.to_brightness + scale.centre_brightness;
    channels[CONTEXT + 3] = bounded((float4)(2.0f * brightness - 1.0f), 2.0f).x;
    channels[CONTEXT + 4] = deviation_at(light_noise, scale, level);
    channels[CONTEXT + 5] = deviation_at(colour_noise, scale, level);
    UNROLL
    for (int index = 0; index < 10; index++)
        channels[CONTEXT + 6 + index] = context.values[index];

    UNROLL
    for (int neighbour = 0; neighbour < NEIGHBOURS; neighbour++) {
        float4 differences[3] = {removed[0], removed[1], removed[2]};
        if (neighbour < starts.count) {
            const float2 shift = flow[vector_index(field, neighbour, (2 * quad) >> field.log2_cell)];
            PICK(ulong, start, starts.neighbours, neighbour);
            UNROLL
            for (int colour = 0; colour < COLOURS; colour++) {
                const float4 aligned = read_aligned(frames + start, planes.of[colour], colour, quad, shift);
                differences[colour] = bounded((aligned - guides[colour]) * scale.to_units, MOST_DIFFERENCE);
            }
        }
        // Intel's compiler finds the outer loop too long to unroll. This one keeps the channels in registers.
        UNROLL
        for (int place = 0; place < NEIGHBOURS; place++) {
            if (place != neighbour)
                continue;
            put_quad(channels + ALIGNED + 6 * place, differences[0]);
            channels[ALIGNED + 6 * place + 4] = mean_of_quad(differences[1]);
            channels[ALIGNED + 6 * place + 5] = mean_of_quad(differences[2]);
        }
    }
    UNROLL
    for (int piece = 0; piece < FEATURE_PIECES; piece++) {
        const float *own = channels + 8 * piece;
        features[tile_index(tile, piece, quad)] =
            pack(((float8)(own[0], own[1], own[2], own[3], own[4], own[5], own[6], own[7])));
    }
}
