// Takes in one plane of a kernel as floats, less its background, and notes what is new or wrong in it.
//
// SOURCE  encoding of the kernel's frame

#define CHANGED 1
#define NOT_FINITE 2

kernel void take_kernel(global const uchar *frame, Plane plane, global uchar *floats, Plane float_plane,
                        float background, volatile global int *findings) {
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= plane.width || y >= plane.height)
        return;
    const float value = stored_sample(frame, SOURCE, plane, x, y) - background;
    global float *held = (global float *)(floats + byte_of(float_plane, x, y));
    const int found = (value != *held ? CHANGED : 0) | (is_finite(value) ? 0 : NOT_FINITE);
    *held = value;
    if (found)
        atomic_or(findings, found);
}
