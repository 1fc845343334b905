// The lowest and highest sample of a plane, its mean and the mean of its magnitudes, as the lanes of a float4.
//
// SOURCE  encoding of the frame
// ITEMS   in a work-group, a power of two
// ROWS    for each item

#define NOTHING (float4)(FLT_MAX, -FLT_MAX, 0.0f, 0.0f)

INLINE float4 merged(float4 a, float4 b) {
    return (float4)(min(a.x, b.x), max(a.y, b.y), a.zw + b.zw);
}

INLINE void merge_group(local float4 *shared, float4 own, global float4 *result) {
    const int item = get_local_id(0);
    shared[item] = own;
    for (int partner = ITEMS / 2; partner > 0; partner /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < partner)
            shared[item] = merged(shared[item], shared[item + partner]);
    }
    if (item == 0)
        *result = shared[0];
}

kernel void measure_tiles(global const uchar *frame, constant Plane *planes, int index,
                          global float4 *tiles IMAGE_PARAMS) {
    local float4 shared[ITEMS];
    Plane plane = planes[index];
    const int x = get_global_id(0), top = get_global_id(1) * ROWS;
    float4 own = NOTHING;
    WITH_FIXED_ARRAY(plane, SOURCE)
        _Pragma("unroll 8") for (int y = top; y < top + ROWS; y++) {
            const float value = extended_sample(frame, SOURCE, plane, BORDER_CLAMP, x, y IMAGE_ARGS);
            const float part =
                x < plane.width && y < plane.height ? value * (1.0f / ROWS) : 0.0f; // No sum can overflow.
            own = merged(own, (float4)(value, value, part, fabs(part)));
        }
    own.zw *= (float)ROWS / plane.width / plane.height;
    merge_group(shared, own, tiles + get_group_id(1) * get_num_groups(0) + get_group_id(0));
}

kernel void merge_tiles(global const float4 *tiles, int count, global float4 *extents, int index) {
    local float4 shared[ITEMS];
    float4 own = NOTHING;
    for (int tile = get_local_id(0); tile < count; tile += ITEMS)
        own = merged(own, tiles[tile]);
    merge_group(shared, own, extents + index);
}
