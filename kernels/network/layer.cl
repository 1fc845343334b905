// What the three convolution kernels share. A layer computes
//
//     out(x) = rectify(sum over taps t and input channels of weight * in(stride * x + t)) + skip(x)
//
// with zeros outside the input. It has 3x3 taps round x, 1x1, or 2x2 with a stride of 2. A layer that `enlarges` has
// four times the sums, and spreads them over 2x2 samples of an output of twice the size.
//
// Each kernel file defines the type Weights. Those for GPUs define convolve(LAYER_PARAMS, taps), for a constant number
// of taps along each side, and then DEFINE_KERNELS.

typedef struct {
    int2 size; // Of the output, before any enlarging.
    int in_groups, out_groups;
    int rectified; // In each group, this many channels are raised to 0: none, half or all.
    int has_skip, enlarges;
    int inputs; // The channels beyond these have weights of 0.
} Layer;

#define STRIDE(taps) (taps == 2 ? 2 : 1)
#define FIRST_TAP(taps) (taps == 3 ? -1 : 0)

// Only the kernels say `restrict`: Oclgrind cannot run what that becomes in an inlined function.
#define KERNEL_PARAMS                                                                                                  \
    global const Piece *restrict in, global const Weights *restrict weights, global const Piece *restrict skip,        \
        global Piece *restrict out, Layer layer
#define LAYER_PARAMS                                                                                                   \
    global const Piece *in, global const Weights *weights, global const Piece *skip, global Piece *out, Layer layer

#define DEFINE_KERNEL(taps)                                                                                            \
    kernel void convolve_##taps(KERNEL_PARAMS) {                                                                       \
        convolve(in, weights, skip, out, layer, taps);                                                                 \
    }
#define DEFINE_KERNELS DEFINE_KERNEL(1) DEFINE_KERNEL(2) DEFINE_KERNEL(3)

INLINE bool is_within(int2 size, int x, int y) {
    return is_inside(x, size.x) && is_inside(y, size.y);
}

// Where one piece of the sums goes.
INLINE int output_index(Layer layer, int group, int piece, int x, int y) {
    if (!layer.enlarges)
        return piece_index(layer.size, group, x, y) + piece;
    return piece_index(2 * layer.size, group / 4, 2 * x + group % 2, 2 * y + group / 2 % 2) + piece;
}

INLINE Piece read_skip(global const Piece *skip, Layer layer, int group, int piece, int x, int y) {
    return layer.has_skip && is_within(layer.size, x, y) ? skip[output_index(layer, group, piece, x, y)] : (Piece)0;
}

INLINE void write_sums(global Piece *out, Layer layer, int group, int piece, int x, int y, float8 sums, Piece skipped) {
    if (8 * piece < layer.rectified)
        sums = sums > 0.0f ? sums : (float8)0.0f;
    if (is_within(layer.size, x, y))
        out[output_index(layer, group, piece, x, y)] = pack(sums + unpack(skipped));
}
