// What the denoiser's kernels share: a window of frames in the ring, and the motion between them.
//
// COPIES_ARGUMENTS  1 if the compiler copies a kernel's argument to scratch memory when it is indexed by a variable

#define MAX_NEIGHBOURS 8

// Declares `name` as array[index], for an array within a kernel's argument.
#if COPIES_ARGUMENTS
#define PICK(type, name, array, index)                                                                                 \
    type name = (array)[0];                                                                                            \
    UNROLL                                                                                                             \
    for (int each = 1; each < sizeof(array) / sizeof(type); each++) {                                                  \
        name = each == (index) ? (array)[each] : name;                                                                 \
    }
#else
#define PICK(type, name, array, index) const type name = (array)[index]
#endif

// All of a frame's planes, as the caller has them and as the ring does.
typedef struct {
    Plane of[4];
} Planes;

typedef struct {
    PaddedPlane of[4];
} PaddedPlanes;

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
    int later; // In a time-lapse, a bit for each later neighbour that has its like among the earlier ones.
} FrameStarts;

// For each neighbour, one vector for each square cell of a plane: where that cell is found in the neighbour.
typedef struct {
    ulong start;
    int columns, rows;
    int log2_cell;
    int step; // From one neighbour's vectors to the next one's. It may be negative.
} MotionField;

INLINE float unit_range(float value) {
    return value > 1.0f ? 1.0f : value > 0.0f ? value : 0.0f;
}

// From 0 to 1, and a half at the `limit`.
INLINE float share_beyond(float value, float limit) {
    return unit_range(2.0f * value / limit - 1.5f);
}

INLINE int2 clamped(int2 at, int2 size) {
    return min(max(at, (int2)0), size - 1);
}

INLINE int2 size_of(PaddedPlane plane) {
    return (int2)(plane.width, plane.height);
}

// For buffers without padding.
#define ENTRY(buffer, size, at) (buffer)[clamped(at, size).y * (size).x + clamped(at, size).x]

INLINE ulong vector_index(MotionField field, int neighbour, int2 cell) {
    const int2 inside = min(max(cell, (int2)0), (int2)(field.columns, field.rows) - 1);
    return field.start + (long)(neighbour * field.step + inside.y * field.columns + inside.x);
}

// The motion of the block at `corner`. The field is that of the first plane, which has 2^`subsampling` times the
// samples of this one.
INLINE int2 motion_of(global const int2 *vectors, MotionField field, int neighbour, int2 subsampling, int2 corner) {
    const int2 vector =
        vectors[vector_index(field, neighbour, ((corner + SIDE / 2) << subsampling) >> field.log2_cell)];
    // Halves round towards zero.
    const int2 rounding = (((int2)1 << subsampling) + (vector > 0)) >> 1;
    return (vector + rounding) >> subsampling;
}

// The first plane's mean round the block at `corner`, from a plane of `means` with one for each block's area.
INLINE float brightness_at(global const float *ring, PaddedPlane means, int2 subsampling, int2 corner) {
    const int2 at = min(max(((corner + SIDE / 2) << subsampling) >> 3, (int2)0), (int2)(means.width, means.height) - 1);
    return ring[means.start + index_of(means, at.x, at.y)];
}
