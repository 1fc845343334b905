// shrink_cubes (cubes.cl) for GPUs: a work-group of 32 x 8 items takes four cubes along x. Each item holds eight values
// along one axis, and the group changes that axis through local memory.

#define WIDTH 32
// One float of padding puts the lines along x into different banks.
#define ROW (WIDTH + 1)
#define SLICE (8 * ROW)

// This item's values in local memory: the first, and the step between them.
INLINE int2 along_z(void) {
    return (int2)(get_local_id(1) * ROW + get_local_id(0), SLICE);
}

INLINE int2 along_y(void) {
    return (int2)(get_local_id(1) * SLICE + get_local_id(0), ROW);
}

INLINE int2 along_x(void) {
    return (int2)(get_local_id(1) * SLICE + get_local_id(0) % 8 * ROW + get_local_id(0) / 8 * 8, 1);
}

// An item writes only where it has read last, so one barrier is enough, as long as each call goes `from` the last `to`.
INLINE void change_axis(float *values, local float *held, int2 from, int2 to) {
    UNROLL
    for (int n = 0; n < 8; n++)
        held[from.x + n * from.y] = values[n];
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL
    for (int n = 0; n < 8; n++)
        values[n] = held[to.x + n * to.y];
}

INLINE void transform_cubes(float *values, local float *held) {
    to_terms(values, 1);
    change_axis(values, held, along_z(), along_y());
    to_terms(values, 1);
    change_axis(values, held, along_y(), along_x());
    to_terms(values, 1);
}

// Over the 64 items of this one's cube. `parts` is two rows of the group's size, and serves one call.
INLINE float sum_over_cube(float value, local float *parts) {
    const int x = get_local_id(0), y = get_local_id(1);
    parts[y * WIDTH + x] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    float column = 0.0f, sum = 0.0f;
    UNROLL
    for (int n = 0; n < 8; n++)
        column += parts[n * WIDTH + x];
    parts[(8 + y) * WIDTH + x] = column;
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL
    for (int n = 0; n < 8; n++)
        sum += parts[(8 + y) * WIDTH + x / 8 * 8 + n];
    return sum;
}

kernel __attribute__((reqd_work_group_size(WIDTH, 8, 1))) void shrink_cubes(SHRINK_PARAMS) {
    local float held[8 * SLICE], held_guide[8 * SLICE], parts[2][16 * WIDTH];
    const int x = get_global_id(0) - offset.x, y = get_global_id(1) - offset.y, front = get_global_id(2) * 8 - offset.z;
    // A canvas has under 2^31 samples.
    const int column = fold(y, size.y, BORDER_MIRROR) * size.x + fold(x, size.x, BORDER_MIRROR),
              slice = size.x * size.y;
    float values[8], guide[8], total = 0.0f;
    UNROLL
    for (int z = 0; z < 8; z++) {
        const int index = fold(front + z, size.z, BORDER_MIRROR) * slice + column;
        values[z] = source[index];
        guide[z] = by_pilot ? pilot[index] : values[z];
        total += variances[index];
    }
    const float variance = fmax(sum_over_cube(total, parts[0]) / 512.0f, least);
    transform_cubes(values, held);
    transform_cubes(guide, held_guide); // For a threshold too, so that no barrier is under a condition.

    const int down = get_local_id(0) % 8;
    float passed = 0.0f;
    UNROLL
    for (int across = 0; across < 8; across++) {
        const float share = shares[8 * down + across];
        const bool is_mean = across == 0 && down == 0 && get_local_id(1) == 0;
        const float gain = is_mean ? 1.0f : gain_of(guide[across], wariness * variance * share, by_pilot);
        values[across] *= gain;
        passed += gain * gain * share;
    }
    const float left = variance * sum_over_cube(passed, parts[1]), weight = keeps_light ? 1.0f : 1.0f / left;

    from_terms(values, 1);
    change_axis(values, held, along_x(), along_y());
    from_terms(values, 1);
    change_axis(values, held, along_y(), along_z());
    from_terms(values, 1);

    // All are read before any is written, so that the reads wait for memory together.
    const bool is_in_slice = is_inside(x, size.x) && is_inside(y, size.y);
    float new_weights[8];
    UNROLL
    for (int z = 0; z < 8; z++) {
        const bool adds = !is_first && is_in_slice && is_inside(front + z, size.z);
        values[z] = weight * values[z] + (adds ? sums[(front + z) * slice + column] : 0.0f);
        new_weights[z] = weight + (adds ? weights[(front + z) * slice + column] : 0.0f);
    }
    UNROLL
    for (int z = 0; z < 8; z++) {
        if (is_in_slice && is_inside(front + z, size.z)) {
            sums[(front + z) * slice + column] = values[z];
            weights[(front + z) * slice + column] = new_weights[z];
        }
    }
}
