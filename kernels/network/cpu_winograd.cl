// A layer of 3x3 taps for CPUs, by Winograd's F(4x4, 3x3): 36 products for a square of 4x4 outputs, in place of 144.
// An item makes all channels of a row of squares, STRIP samples wide. The weights lie as
// [out channel / 16][tap x][tap y][in channel][out channel % 16]. Needs cpu.cl and terms.cl.
//
// MOST_GROUPS  of a layer's input

#define SQUARES (STRIP / 4)
// Each makes the products of one tap for a run of squares.
#define STEPS (36 * SQUARES / RUN)

// In Vectors, from a tap to the next. One more line keeps the taps in different sets of the cache.
#define TAP_PITCH (MOST_GROUPS * SQUARES * GROUP_VECTORS + 2 / PARTS)

// Fills spread[tap][group][square][piece].
INLINE void transform_inputs(local Vector *spread, global const Piece *in, Layer layer, int left, int top) {
    const bool is_inner = left > 0 && left + STRIP < layer.size.x && top > 0 && top + 4 < layer.size.y;
    const int pitch = piece_index(layer.size, 0, 0, 1);
    for (int group = 0; group < layer.in_groups; group++) {
        global const Piece *first = in + piece_index(layer.size, group, left - 1, top - 1);
        Vector columns[6 * GROUP_VECTORS][6];
        NO_UNROLL
        for (int square = 0; square < SQUARES; square++) {
            // Each square shares two columns with the one before, which are kept.
            NO_UNROLL
            for (int index = square ? 2 * GROUP_VECTORS : 0; index < 6 * GROUP_VECTORS; index++) {
                const int at = 4 * GROUP_VECTORS * square + index;
                Vector samples[6];
                if (is_inner) {
                    EACH_OF(6, y)
                        samples[y] = read_vector(first + PARTS * at + y * pitch);
                } else {
                    EACH_OF(6, y)
                        samples[y] = is_within(layer.size, left - 1 + at / GROUP_VECTORS, top - 1 + y)
                                         ? read_vector(first + PARTS * at + y * pitch)
                                         : (Vector)0.0f;
                }
                SPREAD_INPUTS(Vector, columns[index], samples);
            }
            NO_UNROLL
            for (int piece = 0; piece < GROUP_VECTORS; piece++) {
                local Vector *own = spread + (group * SQUARES + square) * GROUP_VECTORS + piece;
                NO_UNROLL
                for (int y = 0; y < 6; y++) {
                    Vector row[6], terms[6];
                    EACH_OF(6, x)
                        row[x] = columns[GROUP_VECTORS * x + piece][y];
                    EACH_OF(2, x)
                        columns[GROUP_VECTORS * x + piece][y] = row[4 + x];
                    SPREAD_INPUTS(Vector, terms, row);
                    EACH_OF(6, x)
                        own[(6 * x + y) * TAP_PITCH] = terms[x];
                }
            }
        }
    }
}

INLINE void write_square(global Piece *out, global const Piece *skip, Layer layer, int part, int left, int top,
                         const float16 products[6 * 6]) {
    float16 columns[6][4];
    NO_UNROLL
    for (int x = 0; x < 6; x++)
        GATHER_OUTPUTS(float16, columns[x], products + 6 * x);
    NO_UNROLL
    for (int y = 0; y < 4 && top + y < layer.size.y; y++) {
        float16 row[6], sums[4];
        EACH_OF(6, x)
            row[x] = columns[x][y];
        GATHER_OUTPUTS(float16, sums, row);
        const int first = piece_index(layer.size, part / 2, left, top + y) + part % 2 * 2;
        EACH_OF(4, x)
            if (left + x < layer.size.x)
                *(global Part *)(out + first + x * GROUP_PIECES) =
                    finish_part(skip, layer, part, first + x * GROUP_PIECES, sums[x]);
    }
}

// The products leave the memory idle. So each of their steps fetches a share of the outputs, and of the next item's
// inputs. Such a layer has as many of each.
INLINE void fetch_share(global const Piece *in, global const Piece *skip, global Piece *out, Layer layer, int group,
                        int left, int top, int step) {
    const int count = 6 * STRIP / STEPS, x = step / 6 * count, y = step % 6;
    const int first = piece_index(layer.size, group, left + x, top + y);
    EACH_OF(count, index)
        fetch_soon(in + first + index * GROUP_PIECES + piece_index(layer.size, 0, STRIP + 1, -1));
    if (y >= 4)
        return;
    EACH_OF(count, index)
        fetch_soon(out + first + index * GROUP_PIECES);
    if (layer.has_skip)
        EACH_OF(count, index)
            fetch_soon(skip + first + index * GROUP_PIECES);
}

OUT_OF_LINE void convolve_squares(KERNEL_PARAMS, local Vector *restrict spread, int left, int top) {
    transform_inputs(spread, in, layer, left, top);
    for (int part = 0; part < 2 * layer.out_groups; part += PARTS) {
        float16 products[PARTS][SQUARES][6 * 6];
        NO_UNROLL
        for (uint step = 0; step < STEPS; step++) {
            const int tap = step / (SQUARES / RUN), first = step % (SQUARES / RUN) * RUN;
            global const Weights *own = weights + (part * 36 + tap) * layer.in_groups * GROUP_CHANNELS;
            local const float *inputs = (local const float *)(spread + tap * TAP_PITCH + first * GROUP_VECTORS);
            if (part % 2 == 0)
                fetch_share(in, skip, out, layer, part / 2, left, top, step);
            float16 sums[PARTS][RUN];
            EACH_SUM(later, index)
                sums[later][index] = 0.0f;
            NO_UNROLL
            for (int group = 0; group < layer.in_groups; group++, inputs += SQUARES * GROUP_CHANNELS) {
                _Pragma("unroll 2") for (int channel = 0; channel < GROUP_CHANNELS; channel++, own++) {
                    EACH_SUM(later, index)
                        sums[later][index] += own[later * 36 * layer.in_groups * GROUP_CHANNELS] *
                                              inputs[index * GROUP_CHANNELS + channel];
                }
            }
            EACH_SUM(later, index)
                products[later][first + index][tap] = sums[later][index];
        }
        for (int square = 0; square < SQUARES; square++)
            for (int later = 0; later < PARTS; later++)
                write_square(out, skip, layer, part + later, left + 4 * square, top, products[later][square]);
    }
}

kernel void convolve_winograd(KERNEL_PARAMS) {
    local Vector spread[36 * TAP_PITCH];
    convolve_squares(in, weights, skip, out, layer, spread, get_global_id(0) * STRIP, get_global_id(1) * 4);
}
