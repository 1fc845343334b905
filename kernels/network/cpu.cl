// A layer for CPUs. An item makes all channels of STRIP samples in a row. It takes them in runs, and the channels in
// parts of 16, each a line of the cache. The weights lie as [part][in group][tap x][tap y][in channel][out channel %
// 16], after one group of zeros, which stands for the samples outside the input.
//
// STRIP     a multiple of 12
// WINOGRAD  1 if winograd.cl follows, for the layers of 3x3 taps

typedef float16 Weights;

// The sums of a run, with the weights and an input, fill the 16 registers of AVX2. AVX-512 has four times the room. It
// takes both parts of a group at once, since it cannot load an input for each product.
#ifdef __AVX512F__
#define RUN 12
#define PARTS 2
typedef float16 Pieces;
#else
#define RUN 6
#define PARTS 1
typedef float8 Pieces;
#endif
#define EACH_SUM(later, index)                                                                                         \
    EACH_OF(RUN, index)                                                                                                \
        EACH_OF(PARTS, later)

// One part of a sample, whose first piece has this index.
INLINE float16 finish_part(global const Piece *skip, Layer layer, int part, int index, float16 sums) {
    const float16 least = 16 * (part % 2) < layer.rectified ? 0.0f : -INFINITY;
    sums = sums > least ? sums : least;
    if (layer.has_skip)
        sums += *(global const float16 *)(skip + index);
    return sums;
}

// The small layers mostly wait for memory. A store that goes past the cache spares it the reading of the old line.
INLINE void write_line(global float16 *line, float16 values) {
#ifdef __x86_64__
    __builtin_nontemporal_store(values, line);
#else
    *line = values;
#endif
}

INLINE void convolve(LAYER_PARAMS, const int taps) {
    const int stride = STRIDE(taps), y = get_global_id(1), start = get_global_id(0) * STRIP;
    const int2 in_size = stride * layer.size;
    const int steps = layer.in_groups * taps * taps, out_step = GROUP_PIECES << layer.enlarges;
    for (int left = start; left < min(start + STRIP, layer.size.x); left += RUN) {
        for (int part = 0; part < 2 * layer.out_groups; part += PARTS) {
            global const Weights *own = weights + GROUP_CHANNELS / 16 + part * steps * GROUP_CHANNELS;
            const int first_out = output_index(layer, part / 2, part % 2 * 2, left, y);
            float16 sums[PARTS][RUN];
            EACH_SUM(later, index)
                sums[later][index] = 0.0f;
            NO_UNROLL
            for (int step = 0; step < steps; step++) {
                const int in_x = stride * left + FIRST_TAP(taps) + step / taps % taps;
                const int in_y = stride * y + FIRST_TAP(taps) + step % taps;
                global const Piece *first = in + piece_index(in_size, step / (taps * taps), in_x, in_y);
                global const float *inputs[RUN];
                EACH_OF(RUN, index) {
                    const bool inside =
                        taps == 3 ? is_within(in_size, in_x + index, in_y) : left + index < layer.size.x;
                    inputs[index] = (global const float *)(inside ? first + stride * index * GROUP_PIECES
                                                                  : (global const Piece *)weights);
                }
                if (part < 2)
                    EACH_SUM(later, index)
                        fetch_soon(first + stride * (2 * RUN + index) * GROUP_PIECES + 2 * (part + later));
                const int left_over = layer.inputs - step * GROUP_CHANNELS;
                const int channels = taps == 1 && left_over < GROUP_CHANNELS ? left_over : GROUP_CHANNELS;
                NO_UNROLL
                for (long channel = 0; channel < channels; channel += 2, own += 2)
                    EACH_OF(2, next)
                        EACH_SUM(later, index)
                            sums[later][index] +=
                                own[later * steps * GROUP_CHANNELS + next] * inputs[index][channel + next];
            }
            // A copy, so that the sums stay in registers though this loop, which is slow to compile, is not unrolled.
            float16 done[RUN][PARTS];
            EACH_SUM(later, index)
                done[index][later] = sums[later][index];
            NO_UNROLL
            for (int index = 0; index < RUN && left + index < layer.size.x; index++) {
                EACH_OF(PARTS, later) {
                    const int at = first_out + index * out_step + 2 * later;
                    if (layer.has_skip)
                        fetch_soon(skip + at + 2 * RUN * out_step);
                    write_line((global float16 *)(out + at),
                               finish_part(skip, layer, part + later, at, done[index][later]));
                }
            }
        }
    }
}

DEFINE_KERNEL(1)
DEFINE_KERNEL(2)
#if !WINOGRAD
DEFINE_KERNEL(3)
#endif
