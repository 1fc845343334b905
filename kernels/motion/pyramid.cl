// The smaller levels of a frame's pyramid. Needs lanes.cl.
//
// SMALL_SIDE  of halve_again's work-group

#define MEAN_OF_FOUR(four) ((0.25f * (four)[0] + 0.25f * (four)[1]) + (0.25f * (four)[2] + 0.25f * (four)[3]))

// Each sample of `to` is the mean of four of `from`. Both are in one frame; the padding repeats the edge.
kernel void halve(global float *ring, ulong frame, PaddedPlane from, PaddedPlane to) {
    const int x = ITEM_LEFT - PAD;
    if (x >= to.width + PAD)
        return;
    const bool is_inner = LANES > 1 && x >= 0 && x + LANES <= to.width;
    Floats means[ITEM_ROWS];
    EACH_LONG(ITEM_ROWS, row) {
        const int y = fold(ITEM_TOP + row - PAD, to.height, BORDER_CLAMP);
        global const float *upper = ring + frame + from.start + index_of(from, 0, 2 * y);
        Floats four[4];
        if (is_inner) {
            EACH_OF(4, corner)
                four[corner] = every_other(upper + corner / 2 * from.pitch + 2 * x, corner % 2);
        } else {
            EACH_LANE(lane)
                EACH_OF(4, corner)
                    FLOAT_IN(four[corner], lane) =
                        upper[corner / 2 * from.pitch + 2 * fold(x + lane, to.width, BORDER_CLAMP) + corner % 2];
        }
        means[row] = MEAN_OF_FOUR(four);
    }
    EACH_ITEM_ROW(row) {
        const int y = ITEM_TOP + row - PAD;
        if (y < to.height + PAD)
            FLOATS_AT(ring + frame + to.start + index_of(to, x, y)) = means[row];
    }
}

// Writes a level's part of a work-group's square, which is `side` wide, and the padding beside it.
INLINE void write_square(global float *ring, PaddedPlane plane, local const float *square, int side) {
    const int2 group = (int2)(get_group_id(0), get_group_id(1)), corner = group * side;
    const int2 size = (int2)(plane.width, plane.height);
    const int2 first = group == 0 ? (int2)(-PAD) : corner, end = corner + side < size ? corner + side : size + PAD;
    for (int y = first.y + get_local_id(1); y < end.y; y += SMALL_SIDE)
        for (int x = first.x + get_local_id(0); x < end.x; x += SMALL_SIDE)
            ring[plane.start + index_of(plane, x, y)] = square[(fold(y, size.y, BORDER_CLAMP) - corner.y) * SMALL_SIDE +
                                                               fold(x, size.x, BORDER_CLAMP) - corner.x];
}

// The same for the levels from `first` to `end`. An item takes one sample of the first.
kernel void halve_again(global float *ring, ulong frame, constant PaddedPlane *levels, int first, int end) {
    local float squares[2][SMALL_SIDE * SMALL_SIDE];
    const int2 item = (int2)(get_local_id(0), get_local_id(1)), group = (int2)(get_group_id(0), get_group_id(1));
    ring += frame;
    for (int level = first, side = SMALL_SIDE; level < end; level++, side /= 2) {
        const PaddedPlane from = levels[level - 1], to = levels[level];
        const int2 corner = group * side, at = min(item, min((int2)side, (int2)(to.width, to.height) - corner) - 1);
        float four[4];
        EACH_OF(4, part) {
            const int2 finer = 2 * at + (int2)(part % 2, part / 2);
            four[part] = level == first
                             ? ring[from.start + index_of(from, 2 * corner.x + finer.x, 2 * corner.y + finer.y)]
                             : squares[(level - 1) % 2][finer.y * SMALL_SIDE + finer.x];
        }
        squares[level % 2][item.y * SMALL_SIDE + item.x] = MEAN_OF_FOUR(four);
        barrier(CLK_LOCAL_MEM_FENCE);
        write_square(ring, to, squares[level % 2], side);
    }
}
