// Sums of the absolute response to the mask [1 -2 1] x [1 -2 1], over the interior of a plane.
// Each item sums ROWS rows of one column; each work-group writes the total of its items, divided by 16.
//
// SOURCE  encoding of the frame
// ITEMS   in a work-group, a power of two
// ROWS

INLINE float curvature(global const uchar *frame, Plane plane, int x, int y IMAGE_PARAMS) {
    const float centre = 0.0625f * finite_sample(frame, SOURCE, plane, x, y IMAGE_ARGS);
    return (0.0625f * finite_sample(frame, SOURCE, plane, x - 1, y IMAGE_ARGS) - centre) +
           (0.0625f * finite_sample(frame, SOURCE, plane, x + 1, y IMAGE_ARGS) - centre);
}

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void add_responses(global const uchar *frames, ulong offset,
                                                                             constant Plane *planes, int index,
                                                                             global float *totals IMAGE_PARAMS) {
    local float sums[ITEMS];
    const Plane plane = planes[index];
    const int item = get_local_id(0), x = get_global_id(0) + 1, top = get_global_id(1) * ROWS + 1;
    float sum = 0.0f;
    if (x < plane.width - 1) {
        float above = curvature(frames + offset, plane, x, top - 1 IMAGE_ARGS);
        float here = curvature(frames + offset, plane, x, top IMAGE_ARGS);
        for (int y = top; y < min(top + ROWS, plane.height - 1); y++) {
            const float below = curvature(frames + offset, plane, x, y + 1 IMAGE_ARGS);
            sum += fabs((above - here) + (below - here));
            above = here;
            here = below;
        }
    }
    sums[item] = sum;
    for (int reach = ITEMS / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < reach)
            sums[item] += sums[item + reach];
    }
    if (item == 0)
        totals[get_group_id(1) * get_num_groups(0) + get_group_id(0)] = sums[0];
}
