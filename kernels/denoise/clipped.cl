// Keeps rows that a flash of light has saturated out of a long window, whose mean would show them in every frame. Such
// a sample lies in a run of one value, which noise does not give, and far above the same sample of the frame before.
// That one takes its place. In a first frame, the nearest darker sample above or below it does.

#define LEAST_RUN 9
// In differences between neighbours in the frame before.
#define FAR_ABOVE 4.0f
#define MOST_ROWS 24

INLINE bool lies_in_run(global const float *centre) {
    int left = 0, right = 0;
    while (left < LEAST_RUN && centre[-1 - left] == *centre)
        left++;
    while (right < LEAST_RUN && centre[1 + right] == *centre)
        right++;
    return left + 1 + right >= LEAST_RUN;
}

INLINE float darker_in_column(global const float *centre, int pitch) {
    float found = *centre;
    for (int distance = 1; distance <= MOST_ROWS && found == *centre; distance++)
        found = min(found, min(centre[-distance * pitch], centre[distance * pitch]));
    return found;
}

// Writes the plane to `mended`, and as it came to `kept`, which is the next frame's `previous`.
kernel void mend_clipped_rows(global const float *frame, global const float *previous, int has_previous,
                              PaddedPlane plane, global float *mended, global float *kept) {
    const int x = get_global_id(0) - PAD;
    for (int y = ITEM_TOP - PAD; y < min(ITEM_TOP + ITEM_ROWS - PAD, plane.height + PAD) && x < plane.width + PAD;
         y++) {
        const long inside =
            plane.start + index_of(plane, fold(x, plane.width, BORDER_MIRROR), fold(y, plane.height, BORDER_MIRROR));
        const float own = frame[inside];
        float value = own;
        if (!has_previous) {
            value = lies_in_run(frame + inside) ? darker_in_column(frame + inside, plane.pitch) : own;
        } else {
            const float before = previous[inside];
            const float step = max(fabs(previous[inside - 1] - before), fabs(previous[inside + 1] - before));
            value = own - before > FAR_ABOVE * step && lies_in_run(frame + inside) ? before : own;
        }
        mended[plane.start + index_of(plane, x, y)] = value;
        kept[plane.start + index_of(plane, x, y)] = own;
    }
}
