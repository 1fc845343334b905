// The generalised Anscombe transform, after which noise has a deviation of 1 at every level, and its inverse.
// With z = (level - pivot) / unit and s the noise's slope, the variance is v = 1 + s z, and
//
//     stabilised = 2 (sqrt(v + 3/8 s^2) - 1) / s,   which is written so that s may be 0.
//
// Past the knee at which the variance reaches its floor, the curve goes on as a straight line.
// A bend in the noise is straightened first, by an addition to z.

// The z that is nearest to `z` and not past the knee.
INLINE float before_knee(Noise noise, float z) {
    return 1.0f + noise.slope * z >= noise.least || noise.slope == 0.0f ? z : (noise.least - 1.0f) / noise.slope;
}

INLINE float root_at(Noise noise, float z) {
    return sqrt(fmax(1.0f + noise.slope * z, noise.least) + 0.375f * noise.slope * noise.slope);
}

INLINE float stabilised(Noise noise, float z) {
    const float curved = before_knee(noise, z), root = root_at(noise, curved);
    return (2.0f * curved + 0.75f * noise.slope) / (root + 1.0f) + (z - curved) / root;
}

// The level whose noisy samples have this mean after the transform. The curve's inverse falls short of it by a quarter
// of a photon where photons are many, and by nothing where there are none.
INLINE float unbiased_inverse(Noise noise, float value) {
    if (noise.slope == 0.0f)
        return value;
    const float knee = (noise.least - 1.0f) / noise.slope, past_knee = value - stabilised(noise, knee);
    if (past_knee * noise.slope <= 0.0f)
        return knee + past_knee * root_at(noise, knee);
    const float z = value + noise.slope * (0.25f * value * value - 0.375f);
    const float photons = (z - knee) / noise.slope;
    return z + 0.25f * noise.slope * (1.0f - exp(-2.0f * photons));
}

kernel void stabilise(global const float *ring, ulong frame, PaddedPlane plane, Noise noise, Ramps straightening,
                      global uchar *to, constant Plane *planes, int index) {
    const int x = get_global_id(0);
    if (x >= plane.width)
        return;
    float levels[ITEM_ROWS];
    EACH_ITEM_ROW(row)
        levels[row] = from_pivot(noise, ring[frame + plane.start + index_of(plane, x, ITEM_TOP + row)]);
    EACH_ITEM_ROW(row)
        if (ITEM_TOP + row < plane.height)
            encode(to + byte_of(planes[index], x, ITEM_TOP + row), F32, 0,
                   stabilised(noise, levels[row] + ramps_at(straightening, levels[row])));
}

// The padding of `to` is its mirror image.
kernel void unstabilise(global float *to, PaddedPlane plane, Noise noise, Ramps bending, global const uchar *from,
                        constant Plane *planes, int index) {
    const int x = get_global_id(0) - PAD, top = ITEM_TOP - PAD;
    if (x >= plane.width + PAD)
        return;
    float values[ITEM_ROWS];
    EACH_ITEM_ROW(row)
        values[row] = unbiased_inverse(noise, extended_sample(from, F32, planes[index], BORDER_MIRROR, x, top + row));
    EACH_ITEM_ROW(row)
        if (top + row < plane.height + PAD)
            to[plane.start + index_of(plane, x, top + row)] =
                noise.pivot + noise.unit * (values[row] + ramps_at(bending, values[row]));
}
