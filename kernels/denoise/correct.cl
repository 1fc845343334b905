// Turns the network's output into planes. For each quad it gives a correction, and the logits of a weighted mean of the
// guide, the frame and its aligned neighbours, once for the first plane and once for the colours:
//
//     result = guide + sum over frames of weight * (frame - guide) + correction
//
// A weight is in proportion to (1 + d / 8)^-8, where d is how far its logit lies below the highest. The guide's logit
// is 0.

#define CORRECTION 0 // A quad for each colour.
#define LOGITS 12

// In the units of the features, whatever the network says.
#define MOST_CHANGE 8.0f

// An item takes as many quads as share a sample of colour.
#define QUADS_X (SUB_X > 1 ? 1 << SUB_X >> 1 : 1)
#define QUADS_Y (SUB_Y > 1 ? 1 << SUB_Y >> 1 : 1)

INLINE void read_channels(float *channels, global const Piece *pieces, Tile tile, int2 quad, int first, int end) {
    UNROLL
    for (int piece = 0; piece < FEATURE_PIECES; piece++) {
        if (8 * piece + 8 <= first || 8 * piece >= end)
            continue;
        const float8 values = unpack(pieces[tile_index(tile, piece, quad)]);
        UNROLL
        for (int index = 0; index < 8; index++)
            channels[8 * piece + index] = lane_of(index < 4 ? values.lo : values.hi, index % 4);
    }
}

INLINE float4 quad_at(const float *channels) {
    return (float4)(channels[0], channels[1], channels[2], channels[3]);
}

// Falls from 1 much as exp(-x) does, for a small part of a CPU's work.
INLINE float decay(float x) {
    const float root = 1.0f / (1.0f + 0.125f * x), square = root * root, fourth = square * square;
    return fourth * fourth;
}

INLINE void soften(float weights[1 + NEIGHBOURS], const float *logits) {
    float highest = 0.0f;
    UNROLL
    for (int frame = 0; frame <= NEIGHBOURS; frame++)
        highest = logits[frame] > highest ? logits[frame] : highest;
    float total = decay(highest);
    UNROLL
    for (int frame = 0; frame <= NEIGHBOURS; frame++)
        total += weights[frame] = decay(highest - logits[frame]);
    UNROLL
    for (int frame = 0; frame <= NEIGHBOURS; frame++)
        weights[frame] *= 1.0f / total;
}

// From the frame to the result, for each colour.
INLINE void find_changes(float4 changes[3], global const Piece *features, global const Piece *outputs, Tile tile,
                         int2 quad) {
    float in[8 * FEATURE_PIECES], out[GROUP_CHANNELS], weights[2][1 + NEIGHBOURS];
    read_channels(in, features, tile, quad, REMOVED, DETAIL);
    read_channels(in, features, tile, quad, ALIGNED, ALIGNED + 6 * NEIGHBOURS);
    read_channels(out, outputs, tile, quad, 0, LOGITS + 2 * (1 + NEIGHBOURS));
    soften(weights[0], out + LOGITS);
    soften(weights[1], out + LOGITS + 1 + NEIGHBOURS);
    UNROLL
    for (int colour = 0; colour < COLOURS; colour++) {
        const float *weight = weights[colour > 0];
        float4 change =
            quad_at(out + CORRECTION + 4 * colour) + (weight[0] - 1.0f) * quad_at(in + REMOVED + 4 * colour);
        UNROLL
        for (int neighbour = 0; neighbour < NEIGHBOURS; neighbour++) {
            const float *aligned = in + ALIGNED + 6 * neighbour;
            change += weight[1 + neighbour] * (colour ? (float4)aligned[3 + colour] : quad_at(aligned));
        }
        changes[colour] = is_finite(mean_of_quad(change)) ? bounded(change, MOST_CHANGE) : (float4)0.0f;
    }
}

// Subsampled colour gets the mean of the changes that share a sample.
INLINE void write_quad(global float *result, global const float *frame, PaddedPlane plane, int colour, int2 quad,
                       float4 change) {
    const int2 corner = corner_of(quad, colour), step = (int2)1 >> subsampling_of(colour);
    change = step.x ? change : 0.5f * (change + change.yxwz);
    change = step.y ? change : 0.5f * (change + change.zwxy);
    UNROLL
    for (int sample = 0; sample < 4; sample++) {
        const long index = plane.start + index_of(plane, corner.x + sample % 2, corner.y + sample / 2);
        if (sample % 2 <= step.x && sample / 2 <= step.y)
            result[index] = frame[index] + lane_of(change, sample);
    }
}

// Writes the quads of `inner`, which lies within the tile. `units` turns each colour's change into own units.
kernel void correct(global const Piece *restrict features, global const Piece *restrict outputs, Tile tile, Tile inner,
                    global const float *restrict frames, ulong frame, Colours planes, float4 units,
                    global float *restrict result) {
    const int2 place = (int2)(get_global_id(0) * QUADS_X, get_global_id(1) * QUADS_Y);
    if (place.x >= inner.size.x || place.y >= inner.size.y)
        return;
    float4 sums[3] = {0.0f, 0.0f, 0.0f};
    NO_UNROLL
    for (int index = 0; index < QUADS_X * QUADS_Y; index++) {
        const int2 quad = inner.origin + place + (int2)(index % QUADS_X, index / QUADS_X);
        float4 changes[3];
        find_changes(changes, features, outputs, tile, quad);
        write_quad(result, frames + frame, planes.of[0], 0, quad, units.x * changes[0]);
        UNROLL
        for (int colour = 1; colour < COLOURS; colour++)
            sums[colour] += changes[colour] * (1.0f / (QUADS_X * QUADS_Y));
    }
    UNROLL
    for (int colour = 1; colour < COLOURS; colour++)
        write_quad(result, frames + frame, planes.of[colour], colour, inner.origin + place,
                   lane_of(units, colour) * sums[colour]);
}
