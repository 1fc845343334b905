// A layer of 3x3 taps for GPUs without tensor cores. Down the columns it uses Winograd's F(4, 3): 6 products for 4
// outputs, in place of 12. A work-group makes one group of channels of 4 rows. It holds the 6 terms of two pieces at a
// time in local memory. An item adds up one term of one piece for a strip of columns, each of which serves three taps.
// The weights lie as [out group][term][in channel][tap x][out channel]. Needs terms.cl.
//
// STRIP   an item's columns: a multiple of 4
// STRIPS  of a work-group

typedef float8 Weights;

#define COLUMNS (STRIP * STRIPS)
#define ITEMS (6 * STRIPS * GROUP_PIECES)
#define HELD_CHANNELS 16
// In fours of columns.
#define HELD_PITCH (COLUMNS / 4 + 1)

INLINE local float *held_at(local float4 *held, int term, int channel, int column) {
    return (local float *)(held + (term * HELD_CHANNELS + channel) * HELD_PITCH) + column;
}

INLINE float channel_of(float8 values, int channel) {
    return lane_of(channel < 4 ? values.lo : values.hi, channel % 4);
}

// Of the 6 samples from `first` down. `in` is a plane of pieces.
INLINE void hold_terms(local float4 *held, int piece, int column, global const Piece *in, int2 size, int2 first) {
    Piece pieces[6];
    EACH_OF(6, y)
        pieces[y] = is_within(size, first.x, first.y + y) ? in[(first.y + y) * size.x + first.x] : (Piece)0;
    EACH_OF(8, channel) {
        float samples[6], terms[6];
        EACH_OF(6, y)
            samples[y] = channel_of(unpack(pieces[y]), channel);
        SPREAD_INPUTS(float, terms, samples);
        EACH_OF(6, term)
            *held_at(held, term, 8 * piece + channel, column) = terms[term];
    }
}

INLINE void add_channels(float8 sums[STRIP], local const float4 *terms, global const Weights *weights) {
    _Pragma("unroll 2") for (int channel = 0; channel < HELD_CHANNELS; channel++) {
        float4 fours[STRIP / 4 + 1];
        EACH_OF(STRIP / 4 + 1, four)
            fours[four] = terms[channel * HELD_PITCH + four];
        EACH_OF(3, tap) {
            const float8 weight = weights[(3 * channel + tap) * GROUP_PIECES];
            EACH_OF(STRIP, x)
                sums[x] += weight * lane_of(fours[(x + tap) / 4], (x + tap) % 4);
        }
    }
}

// From the sums that are held to one piece of the 4 samples from `first` down.
INLINE void write_column(global Piece *out, global const Piece *skip, Layer layer, int piece, int2 first,
                         local float4 *held, int column) {
    float rows[8][4];
    EACH_OF(8, channel) {
        float sums[6];
        EACH_OF(6, term)
            sums[term] = *held_at(held, term, piece % 2 * 8 + channel, column);
        GATHER_OUTPUTS(float, rows[channel], sums);
    }
    const float least = 8 * piece < layer.rectified ? 0.0f : -INFINITY;
    EACH_OF(4, y) {
        const int index =
            piece_index(layer.size, get_global_id(2), first.x, first.y + y) + piece * piece_step(layer.size);
        const float8 sums =
            (float8)(rows[0][y], rows[1][y], rows[2][y], rows[3][y], rows[4][y], rows[5][y], rows[6][y], rows[7][y]);
        if (is_within(layer.size, first.x, first.y + y))
            out[index] = pack(fmax(sums, least) + unpack(layer.has_skip ? skip[index] : (Piece)0));
    }
}

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void convolve_winograd(KERNEL_PARAMS) {
    local float4 held[6 * HELD_CHANNELS * HELD_PITCH];
    const int item = get_local_id(0), piece = item % GROUP_PIECES, strip = item / GROUP_PIECES % STRIPS;
    const int term = item / (GROUP_PIECES * STRIPS);
    const int2 corner = (int2)(get_group_id(0) * COLUMNS, get_global_id(1) * 4);
    weights += (get_global_id(2) * 6 + term) * layer.inputs * 3 * GROUP_PIECES + piece;

    float8 sums[STRIP];
    EACH_OF(STRIP, x)
        sums[x] = 0.0f;
    NO_UNROLL
    for (int channel = 0; channel < layer.inputs; channel += HELD_CHANNELS) {
        // One turn at most. If Intel's compiler knew that, it would keep the addresses for all channels, and spill.
        NO_UNROLL
        for (int at = item; at < 2 * (COLUMNS + 2); at += get_local_size(0)) {
            const int second = at / (COLUMNS + 2), column = at % (COLUMNS + 2);
            hold_terms(held, second, column, in + (channel / 8 + second) * piece_step(layer.size), layer.size,
                       corner + (int2)(column - 1, -1));
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        add_channels(sums, (local float4 *)held_at(held, term, 0, STRIP * strip), weights + channel * 3 * GROUP_PIECES);
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    NO_UNROLL
    for (int pair = 0; pair < 2; pair++) {
        if (piece / 2 == pair)
            EACH_OF(8, channel)
                EACH_OF(STRIP, x)
                    *held_at(held, term, piece % 2 * 8 + channel, STRIP * strip + x) = channel_of(sums[x], channel);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < 2 * COLUMNS)
            write_column(out, skip, layer, 2 * pair + item / COLUMNS, corner + (int2)(item % COLUMNS, 0), held,
                         item % COLUMNS);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
