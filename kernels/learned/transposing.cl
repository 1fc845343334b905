// From eight values for each lane to the lanes of each value, and back. Needs motion/lanes.cl, with 1, 8 or 16 lanes.

#if LANES == 16
// Two squares of 8x8 side by side. Each round moves the highest bit of a row's number to the lowest of a column's.
INLINE void transpose_halves(Floats rows[8]) {
    EACH_OF(3, round) {
        Floats mixed[8];
        EACH_OF(4, row) {
            const Floats a = rows[row], b = rows[row + 4];
            mixed[2 * row] = __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 8, 24, 9, 25, 10, 26, 11, 27);
            mixed[2 * row + 1] =
                __builtin_shufflevector(a, b, 4, 20, 5, 21, 6, 22, 7, 23, 12, 28, 13, 29, 14, 30, 15, 31);
        }
        EACH_OF(8, row)
            rows[row] = mixed[row];
    }
}
#endif

INLINE void to_lanes(Floats values[8], const float8 own[LANES]) {
#if LANES == 1
    EACH_OF(8, index)
        values[index] = lane_of(index < 4 ? own[0].lo : own[0].hi, index % 4);
#elif LANES == 8
    EACH_OF(8, index)
        values[index] = own[index];
    transpose(values, 0);
#else
    EACH_OF(8, index)
        values[index] = (Floats)(own[index], own[index + 8]);
    transpose_halves(values);
#endif
}

INLINE void from_lanes(float8 own[LANES], const Floats values[8]) {
#if LANES == 1
    own[0] = (float8)(values[0], values[1], values[2], values[3], values[4], values[5], values[6], values[7]);
#elif LANES == 8
    to_lanes(own, values);
#else
    Floats both[8];
    EACH_OF(8, index)
        both[index] = values[index];
    transpose_halves(both);
    EACH_OF(16, lane)
        own[lane] = lane < 8 ? both[lane].lo : both[lane - 8].hi;
#endif
}
