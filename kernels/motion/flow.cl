// Flow: motion to a fraction of a sample, for each block of the first plane. Each vector comes with the mismatch, the
// deviation of the differences that it leaves. comparison.cl measures each block at a whole vector, refining.cl makes a
// guess from that, pooling.cl steadies the guesses, and reverse.cl turns the flow round. training/motion.py has the
// same formulas. Needs lanes.cl.
//
// PARTS_MARGIN  the floats that may be read beyond a row of parts

// The fields of flow lie as [offset][slot of the ring][row][column].
typedef struct {
    int columns, rows, slots;
    int backward, forward; // The places among the offsets of -1 and +1.
    int unused;
} FlowFields;

// From the frame in a slot of the ring to that at an offset, which has a place among the offsets.
typedef struct {
    ulong from, to; // Where both start.
    int slot, offset, place;
    int unused;
} Way;

// Those of a launch.
typedef struct {
    Way of[MAX_NEIGHBOURS];
} Ways;

INLINE ulong flow_index(FlowFields fields, int place, int slot, int2 cell) {
    const int x = fold(cell.x, fields.columns, BORDER_CLAMP), y = fold(cell.y, fields.rows, BORDER_CLAMP);
    return (((ulong)place * fields.slots + slot) * fields.rows + y) * fields.columns + x;
}

// What the kernels hand on lies as [way][part][row][column], between two margins. The way is dimension 2.
#define PARTS_OF(buffer, fields, parts) ((buffer) + PARTS_MARGIN + part_index(fields, (parts)*get_global_id(2), 0, 0))

INLINE int part_index(FlowFields fields, int part, int x, int y) {
    return (part * fields.rows + y) * fields.columns + x;
}

// A part of the lanes' cells from (x, y) on. Rows beyond the edge repeat it, and columns there hold anything.
INLINE Floats part_at(global const float *parts, FlowFields fields, int part, int x, int y) {
    return FLOATS_AT(parts + part_index(fields, part, x, fold(y, fields.rows, BORDER_CLAMP)));
}

INLINE Ints are_columns(FlowFields fields, int x) {
    return x + LANE_NUMBERS >= 0 && x + LANE_NUMBERS < fields.columns;
}

INLINE int2 nearest_whole(float2 values) {
    return (int2)((int)(values.x + 8192.5f), (int)(values.y + 8192.5f)) - 8192;
}
