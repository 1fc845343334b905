// What the kernels for NVIDIA's tensor cores share. Needs mma.cl.
//
// The rows of a product are 16 samples in a row, and its columns are output channels. Column g of product n is channel
// 8 (g / 2) + 2n + g % 2, so that lane 4g + t ends up with piece t of samples g and g + 8.

typedef Piece Weights;

#define LANE ((int)get_local_id(0) % 32)

// What the lane's sums are raised to: twice 0, or twice -INFINITY.
INLINE uint floor_of(int rectified) {
    return 8 * (LANE % 4) < rectified ? 0 : 0xfc00fc00u;
}

// The lane's piece of its first or its second sample.
INLINE Piece finish_piece(float sums[4][4], int second, int rectified, Piece skipped) {
    const uint least = floor_of(rectified);
#define FINISHED(n, skipped) finish_pair((float2)(sums[n][2 * second], sums[n][2 * second + 1]), least, skipped)
    return (Piece)(FINISHED(0, skipped.x), FINISHED(1, skipped.y), FINISHED(2, skipped.z), FINISHED(3, skipped.w));
}

// Adds a group of inputs to product n. The order of a product's inputs is free, so the lane's pieces of its two samples
// serve as they are stored. Its weights are piece t of those of column g.
INLINE void add_group(float sums[4], const Piece pieces[2], Weights weights, local uint *words) {
    multiply_add(sums, (uint4)(pieces[0].x, pieces[1].x, pieces[0].y, pieces[1].y), weights.xy, words);
    multiply_add(sums, (uint4)(pieces[0].z, pieces[1].z, pieces[0].w, pieces[1].w), weights.zw, words);
}
