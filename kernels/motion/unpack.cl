// The denoiser's way in: from the caller's format to padded float planes. Needs lanes.cl and seen.cl.
//
// SOURCE     encoding of the frames
// BORDER     what the padding holds
// OPPONENTS  1 to turn the first three planes from G, B and R into brightness and colour differences

// Dimension 2 is the plane. One that the ring does not hold has no width.
kernel void unpack(global const uchar *source, ulong source_offset, Planes planes, global float *ring, ulong frame,
                   PaddedPlanes padded_planes, float4 green, float4 blue, float4 red, float white) {
    const int x = ITEM_LEFT - PAD, top = ITEM_TOP - PAD, index = get_global_id(2);
    PICK(PaddedPlane, padded, padded_planes.of, index);
    if (padded.width == 0 || x >= padded.width + PAD || top >= padded.height + PAD)
        return;
    source += source_offset;
    Floats values[ITEM_ROWS];
    if (OPPONENTS && index < 3) {
        const float3 shares = (float3)(lane_of(green, index), lane_of(blue, index), lane_of(red, index)) / 3.0f;
        EACH_LONG(ITEM_ROWS, row) {
            Floats seen[3];
            EACH_OF(3, colour)
                seen[colour] =
                    as_seen(extended_samples(source, SOURCE, planes.of[colour], BORDER, x, top + row), white);
            // Measured from green, grey has differences of exactly 0. Halves cannot overflow.
            values[row] = (index == 0 ? seen[0] : (Floats)0.0f) + 2.0f * (shares.y * (0.5f * seen[1] - 0.5f * seen[0]) +
                                                                          shares.z * (0.5f * seen[2] - 0.5f * seen[0]));
        }
    } else {
        PICK(Plane, plane, planes.of, index);
        EACH_LONG(ITEM_ROWS, row) {
            fetch_soon(source + byte_of(plane, x + COLUMNS_AHEAD, top + row));
            fetch_soon(ring + frame + padded.start + index_of(padded, x + COLUMNS_AHEAD, top + row));
            values[row] = extended_samples(source, SOURCE, plane, BORDER, x, top + row);
        }
    }
    EACH_ITEM_ROW(row)
        if (top + row < padded.height + PAD)
            FLOATS_AT(ring + frame + padded.start + index_of(padded, x, top + row)) = values[row];
}
