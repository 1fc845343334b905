// A layer on NVIDIA's tensor cores. A warp makes 16 x ROWS samples of one group of channels.
//
// The rows of a product are samples, and their order is free, as is that of the channels. So lane 4g + t takes piece t
// of samples 2g and 2g + 1, in the input and in the output alike. Every access is then 16 bytes as they are stored, and
// nothing goes through local memory. The weights lie as [out group][in group][tap x][tap y][n][lane]: piece t of the
// inputs of output channel 8 (g / 2) + 2n + g % 2.
//
// ROWS_1, ROWS_2, ROWS_3  for each number of taps, at most 4

typedef uint4 Weights;

// Loops run to the most and skip the rest, as a compiler may unroll them before it knows `taps`.
#define MOST_ROWS 4

INLINE void convolve(LAYER_PARAMS, const int taps) {
    const int rows = taps == 1 ? ROWS_1 : taps == 2 ? ROWS_2 : ROWS_3, stride = STRIDE(taps);
    const int lane = get_global_id(0) % 32, piece = lane % 4, out_group = get_global_id(2);
    const int left = get_global_id(0) / 4 * 2, top = get_global_id(1) * rows;
    const int2 in_size = stride * layer.size, first = stride * (int2)(left, top) + FIRST_TAP(taps);
    in += piece_index(in_size, 0, first.x, first.y) + piece;
    weights += out_group * layer.in_groups * taps * taps * 4 * 32 + lane;

    float sums[MOST_ROWS][4][4] = {{{0.0f}}};
    NO_UNROLL
    for (int in_group = 0; in_group < layer.in_groups; in_group++) {
        Piece samples[4][2 * MOST_ROWS];
        UNROLL
        for (int index = 0; index < 4 * 2 * MOST_ROWS; index++) {
            const int x = index / (2 * MOST_ROWS), y = index % (2 * MOST_ROWS);
            if (x < stride + taps && y < stride * (rows - 1) + taps)
                samples[x][y] =
                    is_within(in_size, first.x + x, first.y + y) ? in[piece_index(in_size, 0, x, y)] : (Piece)0;
        }
        UNROLL
        for (int tap = 0; tap < 9; tap++) {
            if (tap >= taps * taps)
                continue;
            UNROLL
            for (int n = 0; n < 4; n++) {
                const uint4 weight = weights[(tap * 4 + n) * 32];
                UNROLL
                for (int row = 0; row < MOST_ROWS; row++) {
                    if (row >= rows)
                        continue;
                    const int x = tap / taps, y = stride * row + tap % taps;
                    const Piece even = samples[x][y], odd = samples[x + stride][y];
                    multiply_add(sums[row][n], (uint4)(even.x, odd.x, even.y, odd.y), weight.xy);
                    multiply_add(sums[row][n], (uint4)(even.z, odd.z, even.w, odd.w), weight.zw);
                }
            }
        }
        in += piece_index(in_size, 1, 0, 0);
        weights += taps * taps * 4 * 32;
    }

    Piece skipped[2 * MOST_ROWS];
    UNROLL
    for (int index = 0; index < 2 * MOST_ROWS; index++)
        if (index < 2 * rows)
            skipped[index] = read_skip(skip, layer, out_group, piece, left + index % 2, top + index / 2);
    UNROLL
    for (int index = 0; index < 2 * MOST_ROWS; index++) {
        const int row = index / 2, at = index % 2 * 2;
        const float8 values = (float8)(sums[row][0][at], sums[row][0][at + 1], sums[row][1][at], sums[row][1][at + 1],
                                       sums[row][2][at], sums[row][2][at + 1], sums[row][3][at], sums[row][3][at + 1]);
        if (row < rows)
            write_sums(out, layer, out_group, piece, left + index % 2, top + row, values, skipped[index]);
    }
}

DEFINE_KERNELS
