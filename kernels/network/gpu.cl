// A layer in plain OpenCL C, for GPUs. An item makes one piece of ROWS samples in a column. Each input that it reads
// serves every tap of that column, and each weight all of its samples. The weights lie as
// [out group][in group][tap x][tap y][in channel][out channel].
//
// ROWS  at least 2

typedef float8 Weights;

// Loops run to the most and skip the rest, as a compiler may unroll them before it knows `taps`.
#define MOST_IN_ROWS (2 * ROWS)

INLINE void convolve(LAYER_PARAMS, const int taps) {
    const int stride = STRIDE(taps), in_rows = stride * (ROWS - 1) + taps;
    const int piece = get_global_id(0) % GROUP_PIECES, out_group = get_global_id(2);
    const int x = get_global_id(0) / GROUP_PIECES, top = get_global_id(1) * ROWS;
    const int2 in_size = stride * layer.size, first = stride * (int2)(x, top) + FIRST_TAP(taps);
    const int tap_size = GROUP_CHANNELS * GROUP_PIECES;
    weights += out_group * layer.in_groups * taps * taps * tap_size + piece;

    float8 sums[ROWS];
    UNROLL
    for (int row = 0; row < ROWS; row++)
        sums[row] = 0.0f;
    NO_UNROLL
    for (int step = 0; step < layer.in_groups * taps * GROUP_PIECES; step++) {
        const int in_piece = step % GROUP_PIECES, column = step / GROUP_PIECES;
        const int in_x = first.x + column % taps;
        global const Piece *inputs = in + piece_index(in_size, column / taps, in_x, first.y) + in_piece;
        global const Weights *own = weights + column * taps * tap_size + in_piece * 8 * GROUP_PIECES;
        Piece pieces[MOST_IN_ROWS];
        UNROLL
        for (int y = 0; y < MOST_IN_ROWS; y++)
            if (y < in_rows)
                pieces[y] = is_within(in_size, in_x, first.y + y) ? inputs[piece_index(in_size, 0, 0, y)] : (Piece)0;
        UNROLL
        for (int channel = 0; channel < 8; channel++) {
            UNROLL
            for (int tap = 0; tap < 3; tap++) {
                if (tap >= taps)
                    continue;
                const float8 weight = own[tap * tap_size + channel * GROUP_PIECES];
                UNROLL
                for (int row = 0; row < ROWS; row++) {
                    const float8 values = unpack(pieces[stride * row + tap]);
                    sums[row] += weight * lane_of(channel < 4 ? values.lo : values.hi, channel % 4);
                }
            }
        }
    }
    UNROLL
    for (int row = 0; row < ROWS; row++)
        write_sums(out, layer, out_group, piece, x, top + row, sums[row],
                   read_skip(skip, layer, out_group, piece, x, top + row));
}

DEFINE_KERNELS
