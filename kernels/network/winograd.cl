// A layer of 3x3 taps for CPUs, by Winograd's F(4x4, 3x3): 36 products for a square of 4x4 outputs, in place of 144.
//
//     outputs = A' (sum over input channels of (G weights G') . (B' inputs B)) A
//
// An item makes all channels of a row of squares, STRIP samples wide. The host has applied G. The weights lie as
// [out channel / 16][tap x][tap y][in channel][out channel % 16]. Needs cpu.cl.
//
// MOST_GROUPS  of a layer's input

#define SQUARES (STRIP / 4)

// B' along one axis.
INLINE void spread_inputs(float8 to[6], const float8 from[6]) {
    const float8 even = from[4] - 4.0f * from[2], odd = from[3] - 4.0f * from[1];
    const float8 near_even = from[4] - from[2], near_odd = from[3] - from[1];
    to[0] = 4.0f * from[0] + (from[4] - 5.0f * from[2]);
    to[1] = even + odd;
    to[2] = even - odd;
    to[3] = near_even + 2.0f * near_odd;
    to[4] = near_even - 2.0f * near_odd;
    to[5] = 4.0f * from[1] + (from[5] - 5.0f * from[3]);
}

// A' along one axis.
INLINE void gather_outputs(float8 to[4], const float8 from[6]) {
    const float8 inner_sum = from[1] + from[2], inner_difference = from[1] - from[2];
    const float8 outer_sum = from[3] + from[4], outer_difference = from[3] - from[4];
    to[0] = from[0] + inner_sum + outer_sum;
    to[1] = inner_difference + 2.0f * outer_difference;
    to[2] = inner_sum + 4.0f * outer_sum;
    to[3] = inner_difference + 8.0f * outer_difference + from[5];
}

#define EACH_OF(count, index)                                                                                          \
    UNROLL                                                                                                             \
    for (int index = 0; index < count; index++)

// Pieces from a tap to the next. One more cache line keeps the taps in different sets of the cache.
#define TAP_PITCH(groups) ((groups)*SQUARES * GROUP_PIECES + 2)

// Fills spread[tap][group][square][piece].
INLINE void transform_inputs(local float8 *spread, global const Piece *in, Layer layer, int left, int top) {
    for (int index = 0; index < layer.in_groups * GROUP_PIECES; index++) {
        const int group = index / GROUP_PIECES, piece = index % GROUP_PIECES;
        float8 columns[STRIP + 2][6];
        for (int x = 0; x < STRIP + 2; x++) {
            float8 samples[6];
            EACH_OF(6, y)
                samples[y] = is_within(layer.size, left + x - 1, top + y - 1)
                                 ? in[piece_index(layer.size, group, left + x - 1, top + y - 1) + piece]
                                 : (float8)0.0f;
            spread_inputs(columns[x], samples);
        }
        for (int square = 0; square < SQUARES; square++) {
            EACH_OF(6, y) {
                float8 row[6], terms[6];
                EACH_OF(6, x)
                    row[x] = columns[4 * square + x][y];
                spread_inputs(terms, row);
                EACH_OF(6, x)
                    spread[(6 * x + y) * TAP_PITCH(layer.in_groups) + (group * SQUARES + square) * GROUP_PIECES +
                           piece] = terms[x];
            }
        }
    }
}

INLINE void write_square(global Piece *out, global const Piece *skip, Layer layer, int group, int piece, int left,
                         int top, const float8 products[6][6]) {
    float8 columns[6][4];
    EACH_OF(6, x)
        gather_outputs(columns[x], products[x]);
    EACH_OF(4, y) {
        float8 row[6], sums[4];
        EACH_OF(6, x)
            row[x] = columns[x][y];
        gather_outputs(sums, row);
        EACH_OF(4, x)
            write_sums(out, layer, group, piece, left + x, top + y, sums[x],
                       read_skip(skip, layer, group, piece, left + x, top + y));
    }
}

kernel void convolve_winograd(KERNEL_PARAMS) {
    local float8 spread[36 * TAP_PITCH(MOST_GROUPS)];
    const int left = get_global_id(0) * STRIP, top = get_global_id(1) * 4;
    transform_inputs(spread, in, layer, left, top);
    for (int part = 0; part < 2 * layer.out_groups; part++) {
        float8 products[SQUARES][2][6][6];
        NO_UNROLL
        for (int step = 0; step < 36 * SQUARES / RUN; step++) {
            const int tap = step / (SQUARES / RUN), first = step % (SQUARES / RUN) * RUN;
            global const Weights *own = weights + (part * 36 + tap) * layer.in_groups * 2 * GROUP_CHANNELS;
            local const float *inputs =
                (local const float *)(spread + tap * TAP_PITCH(layer.in_groups) + first * GROUP_PIECES);
            float8 low[RUN], high[RUN];
            EACH_OF(RUN, index)
                low[index] = high[index] = 0.0f;
            NO_UNROLL
            for (int group = 0; group < layer.in_groups; group++, inputs += SQUARES * GROUP_CHANNELS) {
                _Pragma("unroll 4") for (int channel = 0; channel < GROUP_CHANNELS; channel++, own += 2) {
                    EACH_OF(RUN, index) {
                        low[index] += own[0] * inputs[index * GROUP_CHANNELS + channel];
                        high[index] += own[1] * inputs[index * GROUP_CHANNELS + channel];
                    }
                }
            }
            EACH_OF(RUN, index) {
                products[first + index][0][tap / 6][tap % 6] = low[index];
                products[first + index][1][tap / 6][tap % 6] = high[index];
            }
        }
        for (int index = 0; index < 2 * SQUARES; index++)
            write_square(out, skip, layer, part / 2, part % 2 * 2 + index % 2, left + index / 2 * 4, top,
                         products[index / 2][index % 2]);
    }
}
