// The gains of the frequency-domain filters (see spectra.cl), and the kernels that they are made from.

// The sum, over a kernel's samples, of each times a tent round where it falls in the plane. That keeps the kernel's sum
// and its centre of mass. `spacing` is that of the kernel's samples, in the plane's.
INLINE float resampled(global const float *samples, int2 size, int2 centre, float2 spacing, int2 at) {
    const float2 width = fmax(spacing, (float2)1.0f), position = convert_float2(at);
    const int2 first = max(convert_int2(floor((position - width) / spacing)) + 1 + centre, (int2)0);
    const int2 end = min(convert_int2(ceil((position + width) / spacing)) + centre, size);
    float sum = 0.0f;
    for (int y = first.y; y < end.y; y++) {
        for (int x = first.x; x < end.x; x++) {
            const float2 tent =
                (width - fabs(convert_float2((int2)(x, y) - centre) * spacing - position)) / (width * width);
            sum += tent.x * tent.y * samples[(size_t)y * size.x + x];
        }
    }
    return sum;
}

// Writes a kernel times `factor` round (0, 0), wrapping at the edges. It ends `reach` from its `centre`.
kernel void place_kernel(global float *placed, int2 size, global const uchar *frame, Plane plane, float2 spacing,
                         float factor, int2 reach, int2 centre) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (at.x >= size.x || at.y >= size.y)
        return;
    float sum = 0.0f;
    for (int y = (at.y + reach.y) % size.y - reach.y; y <= reach.y; y += size.y)
        for (int x = (at.x + reach.x) % size.x - reach.x; x <= reach.x; x += size.x)
            sum += resampled((global const float *)(frame + plane.offset), (int2)(plane.width, plane.height), centre,
                             spacing, (int2)(x, y));
    placed[real_at(size, at.x, at.y)] = sum * factor;
}

// The same for a kernel of `extent` samples, on a canvas whose rows are those of `slices` slices.
kernel void place_volume(global float *placed, int2 size, int slices, global const float *samples, int4 extent,
                         int4 centre) {
    const int column = get_global_id(0), row = get_global_id(1), height = size.y / slices;
    if (column >= size.x || row >= size.y)
        return;
    float sum = 0.0f;
    for (int z = (row / height + centre.z) % slices; z < extent.z; z += slices)
        for (int y = (row % height + centre.y) % height; y < extent.y; y += height)
            for (int x = (column + centre.x) % size.x; x < extent.x; x += size.x)
                sum += samples[((size_t)z * extent.y + y) * extent.x + x];
    placed[real_at(size, column, row)] = sum;
}

// A picture of a gain has frequency 0 at its centre, and one cycle a sample across it, after which it repeats.
INLINE float pictured_gain(global const float *samples, int2 size, float2 frequency) {
    const float2 position = clamp(frequency, -0.5f, 0.5f) * convert_float2(size), below = floor(position);
    const int2 first = (convert_int2(below) + size / 2 + size) % size, second = (first + 1) % size;
    const float2 share = position - below;
    global const float *top = samples + (size_t)first.y * size.x, *bottom = samples + (size_t)second.y * size.x;
    return mix(mix(top[first.x], top[second.x], share.x), mix(bottom[first.x], bottom[second.x], share.x), share.y);
}

kernel void sample_gain(global float2 *gain, int2 size, global const uchar *frame, Plane plane, float2 spacing,
                        float factor) {
    size_t term;
    float2 frequency;
    if (!find_term(size, &term, &frequency))
        return;
    global const float *samples = (global const float *)(frame + plane.offset);
    const int2 own_size = (int2)(plane.width, plane.height);
    gain[term] = (float2)(0.5f * factor * pictured_gain(samples, own_size, frequency * spacing) +
                              0.5f * factor * pictured_gain(samples, own_size, -frequency * spacing),
                          0.0f);
}

// Below this power a PSF's spectrum is only the transform's rounding.
#define LEAST_POWER 1e-12f

kernel void wiener_gain(global float2 *gain, int2 size, global const float2 *psf, float noise) {
    size_t term;
    float2 frequency;
    if (find_term(size, &term, &frequency))
        gain[term] =
            psf[term] * (float2)(1.0f, -1.0f) * ((1.0f + noise) / max(dot(psf[term], psf[term]) + noise, LEAST_POWER));
}

// What Richardson-Lucy does to a faint change of a flat picture: conj(H) (1 - (1 - |H|^2)^n) / |H|^2.
kernel void lucy_gain(global float2 *gain, int2 size, global const float2 *psf, float iterations) {
    size_t term;
    float2 frequency;
    if (!find_term(size, &term, &frequency))
        return;
    const float power = clamp(dot(psf[term], psf[term]), LEAST_POWER, 1.0f - FLT_EPSILON);
    gain[term] = psf[term] * (float2)(1.0f, -1.0f) * (-expm1(iterations * log1p(-power)) / power);
}

// exp(-(2 size f)^2), for a size along each axis.
INLINE float bell(float2 size, float2 frequency) {
    const float2 scaled = 2.0f * size * frequency;
    return exp(-dot(scaled, scaled));
}

// Sizes are for each axis, and a stripe's is 0 along the other one.
kernel void bandpass_gain(global float2 *gain, int2 size, float2 smallest, float2 largest, float2 stripe_length,
                          float2 stripe_width) {
    size_t term;
    float2 frequency;
    if (!find_term(size, &term, &frequency))
        return;
    const float band = bell(smallest, frequency) * (largest.x > 0.0f ? 1.0f - bell(largest, frequency) : 1.0f);
    gain[term] =
        (float2)(band * (1.0f - bell(stripe_length, frequency) * (1.0f - bell(stripe_width, frequency))), 0.0f);
}
