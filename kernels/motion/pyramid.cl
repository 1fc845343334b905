// The smaller levels of a frame's pyramid. Needs lanes.cl.

INLINE Floats mean_of_four(const Floats four[4]) {
    return (0.25f * four[0] + 0.25f * four[1]) + (0.25f * four[2] + 0.25f * four[3]);
}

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
        means[row] = mean_of_four(four);
    }
    EACH_ITEM_ROW(row) {
        const int y = ITEM_TOP + row - PAD;
        if (y < to.height + PAD)
            FLOATS_AT(ring + frame + to.start + index_of(to, x, y)) = means[row];
    }
}
