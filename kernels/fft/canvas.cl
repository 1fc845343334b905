// Moves a plane onto the padded canvas that is transformed (see spectra.cl), and back. The plane lies at (0, 0), with
// half of the padding after it and half, wrapped round, before it.
//
// SOURCE    encoding of the frame
// BORDER
// ROWS      for each item
// MEASURED  1 if `extents` (extent.cl) are known. Samples then lie on the canvas scaled to about 1, so that sums of any
//           floats stay finite, and less their mean, so that a faint picture on a large offset keeps its precision.
// POSITIVE  1 to keep the mean, and read negative samples as 0

// The canvas holds (sample - black - level) / unit. Returns the last two.
INLINE float2 level_and_unit(constant float4 *extents, int index, float black) {
    if (!MEASURED)
        return (float2)(0.0f, 1.0f);
    const float largest = POSITIVE ? extents[index].y - black : max(extents[index].y - black, black - extents[index].x);
    const float power_of_two = as_float(as_uint(clamp(largest, FLT_MIN, 0x1p126f)) & 0x7f800000u);
    return (float2)(POSITIVE ? 0.0f : extents[index].z - black, power_of_two);
}

INLINE int unwrapped(int position, int plane_size, int canvas_size) {
    return 2 * position < plane_size + canvas_size ? position : position - canvas_size;
}

kernel void extend(global float *canvas, int2 size, global const uchar *source, constant Plane *planes, int index,
                   constant float4 *extents, float black IMAGE_PARAMS) {
    const int x = get_global_id(0), top = get_global_id(1) * ROWS;
    if (x >= size.x + 2)
        return;
    Plane plane = planes[index];
    float values[ROWS];
    WITH_FIXED_ARRAY(plane, SOURCE)
        UNROLL
    for (int row = 0; row < ROWS; row++)
        values[row] = extended_sample(source, SOURCE, plane, BORDER, unwrapped(x, plane.width, size.x),
                                      unwrapped(top + row, plane.height, size.y) IMAGE_ARGS);
    UNROLL
    for (int row = 0; row < ROWS; row++) // A border of zeros is black already.
        values[row] -= BORDER != BORDER_ZERO || (x < plane.width && top + row < plane.height) ? black : 0.0f;
    const float2 scale = level_and_unit(extents, index, black);
    const float inverse = 1.0f / scale.y;
    UNROLL
    for (int row = 0; row < ROWS; row++)
        if (top + row < size.y)
            canvas[real_at(size, x, top + row)] =
                (POSITIVE ? max(values[row], 0.0f) : values[row]) * inverse - scale.x * inverse;
}

// The result is times `factor`. The level comes back times the first term of `gain`.
kernel void crop(global const float *canvas, int2 size, global const uchar *source, constant Plane *planes, int index,
                 constant float4 *extents, float black, global uchar *target, float factor,
                 global const float *gain IMAGE_PARAMS) {
    const int x = get_global_id(0), top = get_global_id(1) * ROWS;
    const Plane plane = planes[index];
    if (x >= plane.width)
        return;
    const float2 scale = level_and_unit(extents, index, black);
    const float level = MEASURED ? scale.x * *gain : scale.x;
    float values[ROWS], stored[ROWS];
    UNROLL
    for (int row = 0; row < ROWS; row++) {
        const int y = min(top + row, plane.height - 1);
        values[row] = (canvas[real_at(size, x, y)] * scale.y + level) * factor + black;
        stored[row] = IS_FLOAT(SOURCE) ? stored_sample(source, SOURCE, plane, x, y IMAGE_ARGS) : 0.0f;
    }
    UNROLL
    for (int row = 0; row < ROWS; row++)
        if (top + row < plane.height)
            write_sample(target, SOURCE, plane, x, top + row, stored[row], values[row]);
}
