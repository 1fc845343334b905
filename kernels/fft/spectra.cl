// Arithmetic on spectra. One of a transform of `size` has size.y rows of size.x / 2 + 1 complex numbers, and the same
// buffer holds real samples in rows of size.x + 2 floats. The slices of a volume follow each other as further rows.

INLINE size_t real_at(int2 size, int x, int y) {
    return (size_t)y * (size.x + 2) + x;
}

// The term of this item, and its frequency in cycles a sample if the spectrum is a plane's. False past the spectrum.
INLINE bool find_term(int2 size, size_t *term, float2 *frequency) {
    const int x = get_global_id(0), y = get_global_id(1);
    *term = (size_t)y * (size.x / 2 + 1) + x;
    *frequency = (float2)(x, 2 * y <= size.y ? y : y - size.y) / convert_float2(size);
    return 2 * x <= size.x && y < size.y;
}

// Two terms for each item. `sign` is -1 for the conjugate of b.
kernel void multiply(global const float4 *a, global const float4 *b, global float4 *product, ulong pairs, float sign,
                     float factor) {
    const size_t pair = get_global_id(0);
    if (pair >= pairs)
        return;
    const float4 first = a[pair], second = b[pair] * factor;
    product[pair] = first * second.xxzz + first.yxwz * second.yyww * (float4)(-sign, sign, -sign, sign);
}

// For each column (then each row) of an impulse response, its sum and its sum of squares.
kernel void sum_lines(global const float *response, int2 size, global float2 *lines) {
    const int line = get_global_id(0);
    if (line >= size.x + size.y)
        return;
    const bool is_column = line < size.x;
    float2 sums = 0.0f;
    for (int along = 0; along < (is_column ? size.y : size.x); along++) {
        const float value = response[is_column ? real_at(size, line, along) : real_at(size, along, line - size.x)];
        sums += (float2)(value, value * value);
    }
    lines[line] = sums;
}
