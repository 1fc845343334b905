// What the denoiser's kernels share: its ring of float frames, fields of motion, and the noise model.

#define MAX_NEIGHBOURS 8

// In a kernel on samples, an item takes ITEM_ROWS of one column. It reads for all before it writes any, so that a GPU's
// waits overlap.
#define EACH_ITEM_ROW(row)                                                                                             \
    UNROLL                                                                                                             \
    for (int row = 0; row < ITEM_ROWS; row++)
#define ITEM_TOP ((int)get_global_id(1) * ITEM_ROWS)

// Where the current frame and its neighbours start in the ring, nearest first.
typedef struct {
    ulong current, neighbours[MAX_NEIGHBOURS];
    int count;
} Window;

// For each neighbour, one vector for each square cell of a plane: where that cell is found in the neighbour.
typedef struct {
    ulong start;
    int columns, rows;
    int log2_cell;
} Field;

// variance = unit^2 * max(1 + slope * (level - pivot) / unit, least). Dividing by the unit first keeps the squares of
// any float in range.
typedef struct {
    float unit, pivot, slope, least;
} Noise;

INLINE float unit_range(float value) {
    return value > 1.0f ? 1.0f : value > 0.0f ? value : 0.0f;
}

INLINE float relative_variance(Noise noise, float level) {
    const float variance = 1.0f + noise.slope * ((level - noise.pivot) * (1.0f / noise.unit));
    return variance > noise.least ? variance : noise.least;
}

INLINE ulong vector_index(Field field, int neighbour, int2 cell) {
    const int2 inside = min(max(cell, (int2)0), (int2)(field.columns, field.rows) - 1);
    return field.start + ((ulong)neighbour * field.rows + inside.y) * field.columns + inside.x;
}

// The corner in a neighbour of the block at `corner`. The field is that of the first plane, which has 2^`subsampling`
// times the samples of this one.
INLINE int2 follow(global const int2 *vectors, Field field, int neighbour, Grid grid, int2 subsampling, int2 corner) {
    const int2 vector =
        vectors[vector_index(field, neighbour, ((corner + SIDE / 2) << subsampling) >> field.log2_cell)];
    // Halves round towards zero.
    const int2 rounding = (((int2)1 << subsampling) + (vector > 0)) >> 1;
    return keep_within(grid, corner + ((vector + rounding) >> subsampling));
}
