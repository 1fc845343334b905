// What all convolution kernels share. A layer computes
//
//     out(x) = rectify(sum over taps t and input channels of weight * in(stride * x + t)) + skip(x)
//
// with zeros outside the input. It has 3x3 taps round x, 1x1, or 2x2 with a stride of 2. A layer that `enlarges` has
// four times the sums, and spreads them over 2x2 samples of an output of twice the size.
//
// Each kernel file defines the type Weights.

typedef struct {
    int2 size; // Of the output, before any enlarging.
    int in_groups, out_groups;
    int rectified; // In each group, this many channels are raised to 0: none, half or all.
    int has_skip, enlarges;
    int inputs; // The channels beyond these have weights of 0.
} Layer;

#define STRIDE(taps) (taps == 2 ? 2 : 1)
#define FIRST_TAP(taps) (taps == 3 ? -1 : 0)

#define KERNEL_PARAMS                                                                                                  \
    global const Piece *restrict in, global const Weights *restrict weights, global const Piece *restrict skip,        \
        global Piece *restrict out, Layer layer

INLINE bool is_within(int2 size, int x, int y) {
    return is_inside(x, size.x) && is_inside(y, size.y);
}

// Where one piece of the sums goes. The weights for a PLANAR layer that enlarges are in such an order that a group has
// both samples of a row.
INLINE int output_index(Layer layer, int group, int piece, int x, int y) {
    if (!layer.enlarges)
        return piece_index(layer.size, group, x, y) + piece * piece_step(layer.size);
    const int right = PLANAR ? piece % 2 : group % 2, own = PLANAR ? group % 2 * 2 + piece / 2 : piece;
    return piece_index(2 * layer.size, group / 4, 2 * x + right, 2 * y + group / 2 % 2) +
           own * piece_step(2 * layer.size);
}
