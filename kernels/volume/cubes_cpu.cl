// shrink_cubes (cubes.cl) for CPUs: each item takes a row of cubes along x. A cube is 64 Lines, at 8 z + y.

INLINE float sum_of(Line line) {
    const float4 four = line.lo + line.hi;
    return four.x + four.y + (four.z + four.w);
}

// Three perfect shuffles of eight Lines.
INLINE void transpose(Line *lines) {
    UNROLL
    for (int round = 0; round < 3; round++) {
        Line next[8];
        UNROLL
        for (int n = 0; n < 4; n++) {
            next[n] = (Line)(lines[2 * n].even, lines[2 * n + 1].even);
            next[n + 4] = (Line)(lines[2 * n].odd, lines[2 * n + 1].odd);
        }
        UNROLL
        for (int n = 0; n < 8; n++)
            lines[n] = next[n];
    }
}

INLINE Line line_at(global const float *row, int left, int width) {
    if (left >= 0 && left + 8 <= width)
        return vload8(0, row + left);
    float samples[8];
    for (int x = 0; x < 8; x++)
        samples[x] = row[fold(left + x, width, BORDER_MIRROR)];
    return vload8(0, samples);
}

// Leaves the terms at 8 z + x, with the frequency along y in the lanes.
static void transform_cube(global const float *canvas, const size_t *rows, int left, int width, Line *cube) {
    for (int z = 0; z < 8; z++) {
        Line slice[8];
        UNROLL
        for (int y = 0; y < 8; y++)
            slice[y] = line_at(canvas + rows[8 * z + y], left, width);
        to_terms(slice, 1);
        transpose(slice);
        to_terms(slice, 1);
        UNROLL
        for (int x = 0; x < 8; x++)
            cube[8 * z + x] = slice[x];
    }
    for (int x = 0; x < 8; x++)
        to_terms(cube + x, 8);
}

INLINE void add_line(Line line, global float *row, int left, int width, int is_first) {
    if (left >= 0 && left + 8 <= width) {
        vstore8(is_first ? line : line + vload8(0, row + left), 0, row + left);
        return;
    }
    float samples[8];
    vstore8(line, 0, samples);
    for (int x = max(left, 0); x < min(left + 8, width); x++)
        row[x] = is_first ? samples[x - left] : samples[x - left] + row[x];
}

kernel void shrink_cubes(SHRINK_PARAMS) {
    const int top = get_global_id(1) * 8 - offset.y, front = get_global_id(2) * 8 - offset.z;
    size_t rows[64];
    for (int row = 0; row < 64; row++)
        rows[row] = voxel_at(size, (int4)(0, fold(top + row % 8, size.y, BORDER_MIRROR),
                                          fold(front + row / 8, size.z, BORDER_MIRROR), 0));
    Line own_shares[8];
    for (int y = 0; y < 8; y++)
        own_shares[y] = vload8(y, shares);
    transpose(own_shares);

    for (int left = -offset.x; left < size.x; left += 8) {
        Line cube[64], guide[64], total = 0.0f, passed = 0.0f;
        for (int row = 0; row < 64; row++)
            total += line_at(variances + rows[row], left, size.x);
        const float variance = fmax(sum_of(total) / 512.0f, least);
        transform_cube(source, rows, left, size.x, cube);
        if (by_pilot)
            transform_cube(pilot, rows, left, size.x, guide);
        for (int row = 0; row < 64; row++) {
            Line gain = gain_of(by_pilot ? guide[row] : cube[row], wariness * variance * own_shares[row % 8], by_pilot);
            if (row == 0)
                gain.s0 = 1.0f;
            cube[row] *= gain;
            passed += gain * gain * own_shares[row % 8];
        }
        const float weight = keeps_light ? 1.0f : 1.0f / (variance * sum_of(passed));
        for (int x = 0; x < 8; x++)
            from_terms(cube + x, 8);
        for (int z = max(-front, 0); z < min(size.z - front, 8); z++) {
            Line *const slice = cube + 8 * z;
            from_terms(slice, 1);
            transpose(slice);
            from_terms(slice, 1);
            for (int y = max(-top, 0); y < min(size.y - top, 8); y++) {
                add_line(weight * slice[y], sums + rows[8 * z + y], left, size.x, is_first);
                add_line((Line)weight, weights + rows[8 * z + y], left, size.x, is_first);
            }
        }
    }
}
