// The smaller levels of a frame's pyramid. Needs lanes.cl.
//
// SMALL_SIDE  of the square that a work-group of halve_again makes of its first level. An item makes 2x2 samples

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

#define SMALL_ITEMS (SMALL_SIDE / 2)

// Writes a level's part of a work-group's square, which is `side` wide, and the padding beside it.
INLINE void write_square(global float *ring, PaddedPlane plane, local const float *square, int side) {
    const int2 group = (int2)(get_group_id(0), get_group_id(1)), corner = group * side;
    const int2 size = (int2)(plane.width, plane.height);
    const int2 first = group == 0 ? (int2)(-PAD) : corner, end = corner + side < size ? corner + side : size + PAD;
    for (int y = first.y + get_local_id(1); y < end.y; y += SMALL_ITEMS)
        for (int x = first.x + get_local_id(0); x < end.x; x += SMALL_ITEMS)
            ring[plane.start + index_of(plane, x, y)] = square[(fold(y, size.y, BORDER_CLAMP) - corner.y) * SMALL_SIDE +
                                                               fold(x, size.x, BORDER_CLAMP) - corner.x];
}

// The sample of a square that stands for `wanted`: the last one that lies in the plane, if that does not.
INLINE int2 in_square(int2 wanted, PaddedPlane plane, int side) {
    const int2 corner = (int2)(get_group_id(0), get_group_id(1)) * side;
    return min(wanted, min((int2)side, (int2)(plane.width, plane.height) - corner) - 1);
}

// The same for the levels from `first` to `end`.
kernel void halve_again(global float *ring, ulong frame, constant PaddedPlane *levels, int first, int end) {
    local float squares[2][SMALL_SIDE * SMALL_SIDE];
    const int2 item = (int2)(get_local_id(0), get_local_id(1)), group = (int2)(get_group_id(0), get_group_id(1));
    ring += frame;
    const PaddedPlane from = levels[first - 1];
    EACH_OF(4, part) {
        const int2 own = item + SMALL_ITEMS * (int2)(part % 2, part / 2);
        const int2 at = 2 * (group * SMALL_SIDE + in_square(own, levels[first], SMALL_SIDE));
        global const float2 *pairs = (global const float2 *)(ring + from.start + index_of(from, at.x, at.y));
        const float2 upper = pairs[0], lower = pairs[from.pitch / 2];
        const float four[4] = {upper.x, upper.y, lower.x, lower.y};
        squares[0][own.y * SMALL_SIDE + own.x] = MEAN_OF_FOUR(four);
    }
    for (int made = 0, side = SMALL_SIDE; made < end - first; made++, side /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        write_square(ring, levels[first + made], squares[made % 2], side);
        if (made + 1 == end - first || max(item.x, item.y) >= side / 2)
            continue;
        const int2 at = 2 * in_square(item, levels[first + made + 1], side / 2);
        float four[4];
        EACH_OF(4, part)
            four[part] = squares[made % 2][(at.y + part / 2) * SMALL_SIDE + at.x + part % 2];
        squares[1 - made % 2][item.y * SMALL_SIDE + item.x] = MEAN_OF_FOUR(four);
    }
}
