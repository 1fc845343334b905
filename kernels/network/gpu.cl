// A layer of 1x1 or 2x2 taps for GPUs without tensor cores. An item makes one piece of ROWS samples in a column, so
// each weight that it reads serves all of them. The weights lie as
// [out group][in group][tap x][tap y][in channel][out channel].
//
// TAPS  along each side
// ROWS

typedef float8 Weights;

#define IN_ROWS (STRIDE(TAPS) * (ROWS - 1) + TAPS)

kernel void convolve(KERNEL_PARAMS) {
    const int piece = get_global_id(0) % GROUP_PIECES, out_group = get_global_id(2);
    const int x = get_global_id(0) / GROUP_PIECES, top = get_global_id(1) * ROWS;
    const int2 in_size = STRIDE(TAPS) * layer.size, first = STRIDE(TAPS) * (int2)(x, top) + FIRST_TAP(TAPS);
    const int tap_size = GROUP_CHANNELS * GROUP_PIECES;
    weights += out_group * layer.in_groups * TAPS * TAPS * tap_size + piece;

    float8 sums[ROWS];
    EACH_OF(ROWS, row)
        sums[row] = 0.0f;
    NO_UNROLL
    for (uint step = 0; step < layer.inputs / 8 * TAPS; step++) {
        const int group = step / TAPS / GROUP_PIECES, in_piece = step / TAPS % GROUP_PIECES, column = step % TAPS;
        global const Piece *inputs =
            in + piece_index(in_size, group, first.x + column, first.y) + in_piece * piece_step(in_size);
        global const Weights *own = weights + (group * TAPS + column) * TAPS * tap_size + in_piece * 8 * GROUP_PIECES;
        Piece pieces[IN_ROWS];
        EACH_OF(IN_ROWS, y)
            pieces[y] = is_within(in_size, first.x + column, first.y + y) ? inputs[y * in_size.x] : (Piece)0;
        EACH_OF(8, channel) {
            EACH_OF(TAPS, tap) {
                const float8 weight = own[tap * tap_size + channel * GROUP_PIECES];
                EACH_OF(ROWS, row) {
                    const float8 values = unpack(pieces[STRIDE(TAPS) * row + tap]);
                    sums[row] += weight * lane_of(channel < 4 ? values.lo : values.hi, channel % 4);
                }
            }
        }
    }
    const float least = 8 * piece < layer.rectified ? 0.0f : -INFINITY;
    EACH_OF(ROWS, row) {
        const int index = output_index(layer, out_group, piece, x, top + row);
        if (is_within(layer.size, x, top + row))
            out[index] = pack(fmax(sums[row], least) + unpack(layer.has_skip ? skip[index] : (Piece)0));
    }
}
