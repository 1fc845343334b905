// Copies of padded planes, at the same and at other sizes.

INLINE int2 mirrored(PaddedPlane plane, int x, int y) {
    return (int2)(fold(x, plane.width, BORDER_MIRROR), fold(y, plane.height, BORDER_MIRROR));
}

// Each sample of `small` is the mean of `factor` x `factor` of `plane`. The padding is its mirror image.
kernel void reduce(global const float *from, PaddedPlane plane, int factor, global float *to, PaddedPlane small) {
    const int x = get_global_id(0) - PAD;
    for (int y = ITEM_TOP - PAD; y < min(ITEM_TOP + ITEM_ROWS - PAD, small.height + PAD) && x < small.width + PAD;
         y++) {
        const int2 corner = factor * mirrored(small, x, y);
        global const float *first = from + plane.start + index_of(plane, corner.x, corner.y);
        const float share = 1.0f / (factor * factor);
        float mean = 0.0f;
        for (int down = 0; down < factor; down++)
            for (int across = 0; across < factor; across++)
                mean += share * first[down * plane.pitch + across];
        to[small.start + index_of(small, x, y)] = mean;
    }
}

// Adds `after` - `before`, enlarged by `factor` with linear interpolation, to a plane and its padding.
kernel void add_enlarged_change(global float *to, PaddedPlane plane, int factor, global const float *before,
                                global const float *after, PaddedPlane small) {
    const int x = get_global_id(0) - PAD;
    if (x >= plane.width + PAD)
        return;
    EACH_ITEM_ROW(row) {
        const int y = ITEM_TOP + row - PAD;
        if (y >= plane.height + PAD)
            break;
        // In halves of a sample, from the centre of the small plane's first sample of padding.
        const int2 halves = 2 * ((int2)(x, y) + factor * PAD) + 1 - factor;
        const float2 position = convert_float2(halves) * (0.5f / factor);
        const int2 corner = convert_int2(position);
        const float2 share = position - convert_float2(corner);
        const long upper = small.start + index_of(small, corner.x - PAD, corner.y - PAD), lower = upper + small.pitch;
        const float2 above = two_at(after + upper) - two_at(before + upper);
        const float2 column = above + share.y * (two_at(after + lower) - two_at(before + lower) - above);
        to[plane.start + index_of(plane, x, y)] += column.x + share.x * (column.y - column.x);
    }
}
