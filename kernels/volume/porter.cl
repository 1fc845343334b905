// Moves a tile between a box of packed samples and a canvas of floats, whose rows are `pitch` floats apart.
//
// ENCODING  of the box's samples

// canvas = max(sample * scale.x + scale.y, scale.z), or scale.w outside the volume. `places` has the place in the box
// of each of the canvas's columns, then of each row, then of each slice, or -1.
kernel void load_tile(global float *canvas, int4 size, int pitch, global const uchar *box, int4 sides,
                      global const int *places, float4 scale) {
    const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x >= pitch || y >= size.y)
        return;
    const int column = x < size.x ? places[x] : -1, row = places[size.x + y], slice = places[size.x + size.y + z];
    float value = scale.w;
    if (column >= 0 && row >= 0 && slice >= 0) {
        const int row_bytes = sides.x * BYTES_OF(ENCODING);
        const Plane plane = {(ulong)slice * sides.y * row_bytes, row_bytes, BYTES_OF(ENCODING), sides.x, sides.y};
        value = fmax(finite_sample(box, ENCODING, plane, column, row) * scale.x + scale.y, scale.z);
    }
    canvas[((size_t)z * size.y + y) * pitch + x] = value;
}

// From 0 to 1, spread evenly in every small area and along each axis: the fractions of a lattice with irrational steps.
INLINE float dither_in_volume(int4 at, uint pattern) {
    const uint mixed = pattern * 2654435761u, phase = (mixed ^ mixed >> 15) * 2246822519u;
    return ((uint)at.x * 3518319155u + (uint)at.y * 2882110345u + (uint)at.z * 2360945575u + phase >> 8) * 0x1p-24f;
}

// sample = canvas * scale.x + scale.y, from the canvas's sample `first` on, which is at `origin` in the volume.
kernel void store_tile(global const float *canvas, int4 size, int pitch, global uchar *box, int4 sides, int4 first,
                       int4 origin, float2 scale, int dithers, uint pattern) {
    const int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0), from = first + at;
    if (at.x >= sides.x || at.y >= sides.y)
        return;
    float value = canvas[((size_t)from.z * size.y + from.y) * pitch + from.x] * scale.x + scale.y;
    if (!IS_FLOAT(ENCODING)) {
        const float whole = floor(value), threshold = dithers ? dither_in_volume(origin + at, pattern) : 0.5f;
        value = clamp(value - whole > threshold ? whole + 1.0f : whole, 0.0f, unit_of(ENCODING));
    }
    encode(box + (((size_t)at.z * sides.y + at.y) * sides.x + at.x) * BYTES_OF(ENCODING), ENCODING, 0, value);
}
