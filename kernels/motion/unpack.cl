// The denoiser's way in: from the caller's format to padded float planes. Needs seen.cl.
//
// SOURCE     encoding of the frames
// BORDER     what the padding holds
// OPPONENTS  1 to turn the first three planes from G, B and R into brightness and colour differences

// Dimension 2 is the plane. One that the ring does not hold has no width.
kernel void unpack(global const uchar *source, ulong source_offset, constant Plane *planes, global float *ring,
                   ulong frame, constant PaddedPlane *padded_planes, float4 green, float4 blue, float4 red,
                   float white) {
    const int x = get_global_id(0) - PAD, top = ITEM_TOP - PAD, index = get_global_id(2);
    const PaddedPlane padded = padded_planes[index];
    if (padded.width == 0 || x >= padded.width + PAD || top >= padded.height + PAD)
        return;
    source += source_offset;
    float values[ITEM_ROWS];
    if (OPPONENTS && index < 3) {
        const float3 shares = (float3)(lane_of(green, index), lane_of(blue, index), lane_of(red, index)) / 3.0f;
        EACH_ITEM_ROW(row) {
            const float g = as_seen(extended_sample(source, SOURCE, planes[0], BORDER, x, top + row), white);
            const float b = as_seen(extended_sample(source, SOURCE, planes[1], BORDER, x, top + row), white);
            const float r = as_seen(extended_sample(source, SOURCE, planes[2], BORDER, x, top + row), white);
            // Measured from green, grey has differences of exactly 0. Halves cannot overflow.
            values[row] =
                (index == 0 ? g : 0.0f) + 2.0f * (shares.y * (0.5f * b - 0.5f * g) + shares.z * (0.5f * r - 0.5f * g));
        }
    } else {
        const Plane plane = planes[index];
        EACH_ITEM_ROW(row)
            values[row] = extended_sample(source, SOURCE, plane, BORDER, x, top + row);
    }
    EACH_ITEM_ROW(row)
        if (top + row < padded.height + PAD)
            ring[frame + padded.start + index_of(padded, x, top + row)] = values[row];
}
