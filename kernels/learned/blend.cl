// Turns a stage's output into a better picture. For each quad it gives a correction, a gate, and the logits of a
// weighted mean of the picture, its neighbours and the noisy frame, once for the first plane and once for the colours:
//
//     result = picture + sum over others of weight * (other - picture) + gate * (picture - its mean) + correction
//
// A weight is in proportion to (1 + d / 8)^-8, where d is how far its logit lies below the highest. That falls much as
// exp(-d) does, for a small part of a CPU's work. The picture's own logit is 0.

#define CANDIDATES ((OUT_GATES - OUT_LOGITS) / 2)

// An item takes as many quads as share a sample of colour.
#define QUADS_X (SUB_X > 1 ? 1 << SUB_X >> 1 : 1)
#define QUADS_Y (SUB_Y > 1 ? 1 << SUB_Y >> 1 : 1)

// How the last stage's result is shown.
typedef struct {
    float4 strengths;  // For each plane, the share of the change that is made.
    float most_change; // In units, whatever the network says.
    int slot;          // Of the frame's share, which judge_frame has found.
    int2 unused;
} Showing;

INLINE void read_channels(float *channels, global const Piece *pieces, Tile tile, int2 quad, int first, int end) {
    UNROLL
    for (int piece = 0; piece < FEATURE_PIECES; piece++) {
        if (8 * piece + 8 <= first || 8 * piece >= end || first == end)
            continue;
        const float8 values = unpack(pieces[tile_index(tile, piece, quad)]);
        UNROLL
        for (int index = 0; index < 8; index++)
            channels[8 * piece + index] = channel_of(values, index);
    }
}

INLINE float4 quad_at(const float *channels) {
    return (float4)(channels[0], channels[1], channels[2], channels[3]);
}

// The picture's own weight follows those of the candidates.
INLINE float8 weigh_candidates(const float *outputs) {
    float logits[8], highest = 0.0f;
    UNROLL
    for (int index = 0; index < 8; index++) {
        logits[index] = index < CANDIDATES ? 2.0f * outputs[index] : index == CANDIDATES ? 0.0f : -INFINITY;
        highest = logits[index] > highest ? logits[index] : highest;
    }
    float8 weights = 1.0f / (1.0f + 0.125f * (highest - (float8)(quad_at(logits), quad_at(logits + 4))));
    weights *= weights;
    weights *= weights;
    weights *= weights;
    return weights * (1.0f / sum_of_four(weights.lo + weights.hi));
}

// From the picture to the result, in the units of the features. Returns the hidden channels.
INLINE float8 find_changes(float4 changes[3], global const Piece *features, global const Piece *outputs, Tile tile,
                           int2 quad) {
    float in[8 * FEATURE_PIECES], out[GROUP_CHANNELS + 8] = {0.0f};
    read_channels(in, features, tile, quad, IN_DETAIL, IN_DETAIL + 4 * COLOURS);
    read_channels(in, features, tile, quad, IN_REMOVED, IN_HIDDEN);
    read_channels(in, features, tile, quad, IN_NEIGHBOURS, IN_END - HIDDEN_CHANNELS);
    read_channels(out, outputs, tile, quad, 0, OUT_END);
    UNROLL
    for (int colour = 0; colour < COLOURS; colour++) {
        const float8 weights = weigh_candidates(out + OUT_LOGITS + (colour ? CANDIDATES : 0));
        const float4 detail = quad_at(in + IN_DETAIL + 4 * colour) * (CHANGE_SCALE / DETAIL_SCALE);
        changes[colour] = quad_at(out + OUT_CORRECTION + 4 * colour) +
                          out[OUT_GATES + (colour > 0)] * (detail - mean_of_quad(detail));
        UNROLL
        for (int neighbour = 0; neighbour < NEIGHBOURS; neighbour++) {
            const float *other = in + IN_NEIGHBOURS + NEIGHBOUR_CHANNELS * neighbour;
            changes[colour] += channel_of(weights, neighbour) * (colour ? (float4)other[3 + colour] : quad_at(other));
        }
        if (!IS_FIRST)
            changes[colour] += channel_of(weights, NEIGHBOURS) * quad_at(in + IN_REMOVED + 4 * colour);
    }
    return bounded_eight((float8)(quad_at(out + OUT_HIDDEN), quad_at(out + OUT_HIDDEN + 4)), MOST_FEATURE);
}

// Subsampled colour gets the mean of the changes that share a sample.
INLINE void write_quad(global float *result, PaddedPlane plane, int colour, int2 quad, float4 samples, float4 change) {
    const int2 corner = corner_of(quad, colour), step = (int2)1 >> subsampling_of(colour);
    change = step.x ? change : 0.5f * (change + change.yxwz);
    change = step.y ? change : 0.5f * (change + change.zwxy);
    samples += is_finite(sum_of_four(change)) ? change : (float4)0.0f;
    UNROLL
    for (int sample = 0; sample < 4; sample++)
        if (sample % 2 <= step.x && sample / 2 <= step.y)
            result[plane.start + index_of(plane, corner.x + sample % 2, corner.y + sample / 2)] =
                lane_of(samples, sample);
}

// Writes the quads of `inner`, which lies within the tile, at the starts of `next`.
kernel void blend(global const float *restrict ring, global const float *restrict pictures,
                  global const float8 *restrict cells, int2 cell_count, global const float *restrict shares, Own own,
                  Colours planes, int2 size, Showing showing, global float *restrict result,
                  global short8 *restrict hidden, Own next, Tile tile, Tile inner,
                  global const Piece *restrict features, global const Piece *restrict outputs) {
    const int2 place = (int2)(get_global_id(0) * QUADS_X, get_global_id(1) * QUADS_Y);
    if (place.x >= inner.size.x || place.y >= inner.size.y)
        return;
    float4 sums[3] = {0.0f, 0.0f, 0.0f}, noisy[3];
    NO_UNROLL
    for (int index = 0; index < QUADS_X * QUADS_Y; index++) {
        const int2 quad = inner.origin + place + (int2)(index % QUADS_X, index / QUADS_X);
        float4 changes[3];
        const float8 handed = HIDDEN_STEPS * find_changes(changes, features, outputs, tile, quad);
        if (!IS_LAST)
            hidden[next.hidden + quad.y * size.x + quad.x] =
                (short8)(handed.s0, handed.s1, handed.s2, handed.s3, handed.s4, handed.s5, handed.s6, handed.s7);
        UNROLL
        for (int colour = 0; colour < COLOURS; colour++)
            noisy[colour] = read_quad(ring + own.noisy, planes.of[colour], colour, quad);
        const float8 scale = scale_at(cells + own.cells, cell_count, quad, noisy[0]);
        // A quad that spans two surfaces is shown as it is.
        const int4 is_near = sizes_of_four(noisy[0] - scale.s0) < OTHER_SURFACE * scale.s3;
        const float share = IS_LAST && (is_near.x & is_near.y & is_near.z & is_near.w) ? shares[showing.slot] : 0.0f;
        UNROLL
        for (int colour = 0; colour < COLOURS; colour++) {
            float4 change = changes[colour] * ((colour ? scale.s7 : scale.s6) * scale.s3 / CHANGE_SCALE);
            change = sizes_of_four(noisy[colour] - lane_of(scale.lo, colour)) < OTHER_SURFACE * scale.s3 ? change
                                                                                                         : (float4)0.0f;
            if (!IS_FIRST)
                change += read_quad(pictures + own.picture, planes.of[colour], colour, quad) - noisy[colour];
            if (IS_LAST && is_finite(sum_of_four(change)))
                change = bounded(change, showing.most_change * scale.s3) * (lane_of(showing.strengths, colour) * share);
            if (colour == 0)
                write_quad(result + next.picture, planes.of[0], 0, quad, noisy[0], change);
            sums[colour] += change * (1.0f / (QUADS_X * QUADS_Y));
        }
    }
    UNROLL
    for (int colour = 1; colour < COLOURS; colour++)
        write_quad(result + next.picture, planes.of[colour], colour, inner.origin + place, noisy[colour], sums[colour]);
}
