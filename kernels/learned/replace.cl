// The networks take a hot pixel for a star, and keep it. So where `cleaned` differs from the ring's frame, it replaces
// their result.
kernel void take_over_changes(global const float *ring, global const float *cleaned, ulong frame, PaddedPlane plane,
                              global float *result) {
    const int x = get_global_id(0);
    for (int y = ITEM_TOP; y < min(ITEM_TOP + ITEM_ROWS, plane.height) && x < plane.width; y++) {
        const long at = plane.start + index_of(plane, x, y);
        if (cleaned[frame + at] != ring[frame + at])
            result[at] = cleaned[frame + at];
    }
}
