// A layer for CPUs. An item makes all channels of STRIP samples in a row, 16 channels of RUN samples at a time, which
// with two weights and an input fill the 16 vector registers of AVX2. The weights lie as
// [out channel / 16][in group][tap x][tap y][in channel][out channel % 16], after one group of zeros, which stands for
// the samples outside the input.
//
// STRIP  a multiple of RUN

typedef float8 Weights;

#define RUN 6

INLINE void convolve(LAYER_PARAMS, const int taps) {
    const int stride = STRIDE(taps), y = get_global_id(1), start = get_global_id(0) * STRIP;
    const int2 in_size = stride * layer.size;
    for (int part = 0; part < 2 * layer.out_groups; part++) {
        for (int left = start; left < min(start + STRIP, layer.size.x); left += RUN) {
            global const Weights *own =
                weights + GROUP_PIECES + part * layer.in_groups * taps * taps * 2 * GROUP_CHANNELS;
            float8 low[RUN], high[RUN];
            UNROLL
            for (int index = 0; index < RUN; index++)
                low[index] = high[index] = 0.0f;
            NO_UNROLL
            for (int step = 0; step < layer.in_groups * taps * taps; step++) {
                const int in_x = stride * left + FIRST_TAP(taps) + step / taps % taps;
                const int in_y = stride * y + FIRST_TAP(taps) + step % taps;
                global const Piece *first = in + piece_index(in_size, step / (taps * taps), in_x, in_y);
                global const float *inputs[RUN];
                UNROLL
                for (int index = 0; index < RUN; index++) {
                    const bool inside = is_within(in_size, in_x + stride * index, in_y);
                    inputs[index] = (global const float *)(inside ? first + stride * index * GROUP_PIECES : weights);
                }
                const int left_over = layer.inputs - step * GROUP_CHANNELS;
                const int channels = taps == 1 && left_over < GROUP_CHANNELS ? left_over : GROUP_CHANNELS;
                _Pragma("unroll 4") for (int channel = 0; channel < channels; channel++, own += 2) {
                    UNROLL
                    for (int index = 0; index < RUN; index++) {
                        low[index] += own[0] * inputs[index][channel];
                        high[index] += own[1] * inputs[index][channel];
                    }
                }
            }
            const int group = part / 2, piece = part % 2 * 2;
            UNROLL
            for (int index = 0; index < RUN; index++) {
                const int x = left + index;
                write_sums(out, layer, group, piece, x, y, low[index], read_skip(skip, layer, group, piece, x, y));
                write_sums(out, layer, group, piece + 1, x, y, high[index],
                           read_skip(skip, layer, group, piece + 1, x, y));
            }
        }
    }
}

DEFINE_KERNELS
