// Kernels on samples whose item takes LANES neighbouring columns: a vector on a CPU, and one scalar on a GPU.
// Code that uses Floats and Ints is the same for both. It chooses with ?: and not with `if`, and a test gives Ints.
//
// LANES  1, or where SIDE_ITEMS is 1, 8 or 16

#if LANES == 1

typedef float Floats;
typedef int Ints;
typedef uint Uints;
#define LANE_NUMBERS 0
#define FLOATS_AT(pointer) (*(pointer))
#define as_floats as_float
#define as_uints as_uint
#define CONVERTED(values, type) ((type)(values))

#elif LANES == 8

typedef float8 Floats;
typedef int8 Ints;
typedef uint8 Uints;
#define LANE_NUMBERS ((int8)(0, 1, 2, 3, 4, 5, 6, 7))
#define FLOATS_AT ROW_AT
#define as_floats as_float8
#define as_uints as_uint8

#else

typedef float16 Floats;
typedef int16 Ints;
typedef uint16 Uints;
#define LANE_NUMBERS ((int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
#define FLOATS_AT WIDE_AT
#define as_floats as_float16
#define as_uints as_uint16

#endif

// PoCL does not always inline convert_float8 and the like.
#if LANES > 1
#define CONVERTED __builtin_convertvector
#endif

#define EACH_LANE(lane)                                                                                                \
    NO_UNROLL                                                                                                          \
    for (int lane = 0; lane < LANES; lane++)
// One lane of a variable.
#define FLOAT_IN(values, lane) (((float *)&(values))[lane])
#define INT_IN(values, lane) (((int *)&(values))[lane])
// The first of an item's columns.
#define ITEM_LEFT ((int)get_global_id(0) * LANES)
// What a CPU fetches for a kernel that does little with each sample.
#define COLUMNS_AHEAD 128

INLINE Floats sizes_of(Floats values) {
#if SIDE_ITEMS > 1
    return fabs(values);
#else
    return as_floats(as_uints(values) & 0x7fffffffu);
#endif
}

INLINE Floats lesser(Floats a, Floats b) {
    return a < b ? a : b;
}

// For values from 1e-37 to 1e37.
INLINE Floats inverse(Floats values) {
#if PTX && SIDE_ITEMS > 1
    return divide(1.0f, values);
#else
    return 1.0f / values;
#endif
}

// NaN becomes `least`.
INLINE Floats limited(Floats values, Floats least, Floats most) {
    return lesser(values > least ? values : least, most);
}

INLINE Ints are_finite(Floats values) {
    return sizes_of(values) < INFINITY;
}

INLINE Floats finite_or_zero(Floats values) {
    return are_finite(values) ? values : (Floats)0.0f;
}

INLINE float sum_of_lanes(Floats values) {
#if LANES == 1
    return values;
#elif LANES == 8
    return add_across(values, 0);
#else
    return add_across(values.lo + values.hi, 0);
#endif
}

// Every other sample from `first` on, or from the one after it.
INLINE Floats every_other(global const float *first, int odd) {
#if LANES == 1
    return first[odd];
#else
    const Floats low = FLOATS_AT(first), high = FLOATS_AT(first + LANES);
    return odd ? (Floats)(low.odd, high.odd) : (Floats)(low.even, high.even);
#endif
}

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

// From eight values for each lane to the lanes of each value, and back.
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

// Whether the lanes from `x` on lie in the plane and side by side in memory, so that they are read as one vector.
INLINE bool is_solid(int encoding, Plane plane, int x) {
    return LANES > 1 && plane.step == BYTES_OF(encoding) && x >= 0 && x + LANES <= plane.width;
}

// As stored_sample. Lanes past the plane's edge repeat it.
INLINE Floats stored_samples(global const uchar *frame, int encoding, Plane plane, int x, int y) {
    if (is_solid(encoding, plane, x)) {
        Floats values;
        EACH_OF(LANES, lane)
            FLOAT_IN(values, lane) =
                decode(frame + byte_of(plane, x, y) + lane * BYTES_OF(encoding), encoding, plane.shift);
        return values;
    }
    Floats values;
    EACH_LANE(lane)
        FLOAT_IN(values, lane) = stored_sample(frame, encoding, plane, fold(x + lane, plane.width, BORDER_CLAMP), y);
    return values;
}

// As extended_sample.
INLINE Floats extended_samples(global const uchar *frame, int encoding, Plane plane, int border, int x, int y) {
    if (LANES > 1 && x >= 0 && x + LANES <= plane.width && (border != BORDER_ZERO || is_inside(y, plane.height))) {
        const Floats values = stored_samples(frame, encoding, plane, x, fold(y, plane.height, border));
        if (!IS_FLOAT(encoding) || is_finite(sum_of_lanes(values)))
            return values;
    }
    Floats values;
    EACH_LANE(lane)
        FLOAT_IN(values, lane) = extended_sample(frame, encoding, plane, border, x + lane, y);
    return values;
}

// As write_sample, for the lanes that lie in the plane.
INLINE void write_samples(global uchar *frame, int encoding, Plane plane, int x, int y, Floats stored, Floats values) {
    if (is_solid(encoding, plane, x)) {
        plane.offset = byte_of(plane, x, y);
        plane.step = BYTES_OF(encoding);
        EACH_OF(LANES, lane)
            write_sample(frame, encoding, plane, lane, 0, FLOAT_IN(stored, lane), FLOAT_IN(values, lane));
        return;
    }
    Floats kept[2] = {stored, values};
    EACH_LANE(lane)
        if (x + lane < plane.width)
            write_sample(frame, encoding, plane, x + lane, y, FLOAT_IN(kept[0], lane), FLOAT_IN(kept[1], lane));
}
