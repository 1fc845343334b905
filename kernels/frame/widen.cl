// Copies a frame as floats. Dimension 2 is the plane.
//
// SOURCE  encoding of the frames

kernel void widen(global const uchar *source, ulong offset, constant Plane *planes, global uchar *target) {
    const int x = get_global_id(0), y = get_global_id(1);
    const Plane plane = planes[get_global_id(2)];
    if (x >= plane.width || y >= plane.height)
        return;
    const float stored = stored_sample(source + offset, SOURCE, plane, x, y);
    write_sample(target, SOURCE, plane, x, y, stored, stored);
}
