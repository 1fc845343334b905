// Mostly, the motions of an item's lanes differ by under a sample. A CPU then reads whole vectors, and each lane weighs
// five samples along each axis, of which the first or the last counts for nothing. Needs follow.cl.

// Those five, for the first lane.
typedef struct {
    int first;
    Floats weights[7]; // With one of 0 at each end.
} Taps;

INLINE bool holds_in_any(Ints tests) {
#if LANES == 8
    return as_ulong(CONVERTED(tests, char8)) != 0;
#else
    const ulong2 halves = as_ulong2(CONVERTED(tests, char16));
    return (halves.x | halves.y) != 0;
#endif
}

// The lanes lie `step` samples apart, and each needs `side` samples. Returns whether the taps serve all, within `size`.
INLINE bool share_taps(Taps *taps, const Place *place, int step, int side, int size) {
    const Ints wholes = place->whole - step * LANE_NUMBERS;
    const int least = wholes.s0 - holds_in_any(wholes < wholes.s0);
    taps->first = least - 1;
    taps->weights[0] = taps->weights[6] = 0.0f;
    EACH_OF(5, tap)
        taps->weights[tap + 1] = wholes > least ? (tap > 0 ? place->weights[(tap + 3) % 4] : (Floats)0.0f)
                                                : (tap < 4 ? place->weights[tap % 4] : (Floats)0.0f);
    return least > 0 && least + step * (LANES - 1) + side <= size && !holds_in_any(as_uints(wholes - least) > 1u);
}

INLINE Floats weigh_taps(const Floats values[5], const Taps *taps) {
    Floats sum = taps->weights[1] * values[0];
    EACH_OF(4, tap)
        sum += taps->weights[tap + 2] * values[tap + 1];
    return sum;
}

// Each lane gets the value that lies `by` further on, and the last ones take theirs from `rest`. That costs less than a
// load across two lines of the cache.
INLINE Floats moved_on(Floats values, float4 rest, int by) {
    Floats moved;
    EACH_OF(LANES, lane)
        moved[lane] = lane + by < LANES ? values[(lane + by) % LANES] : rest[(lane + by) % 4];
    return moved;
}

INLINE bool follow_light_together(Quads seen, global const float *frame, PaddedPlane plane, int2 size,
                                  const Place *across, const Place *down) {
    Taps x, y;
    if (!share_taps(&x, across, 2, 5, size.x) || !share_taps(&y, down, 0, 5, size.y))
        return false;
    Floats sums[2][6] = {{0.0f}};
    NO_UNROLL
    for (int row = 0; row < 6; row++) {
        global const float *first = frame + index_of(plane, x.first, y.first + row);
        const float4 rest = four_at(first + 2 * LANES);
        EACH_OF(6, column) {
            const Floats values =
                moved_on(every_other(first, column % 2), column % 2 ? rest.ywyw : rest.xzxz, column / 2);
            EACH_OF(2, lower)
                sums[lower][column] += y.weights[1 + row - lower] * values;
        }
    }
    EACH_OF(4, sample)
        seen[sample] = weigh_taps(sums[sample / 2] + sample % 2, &x);
    return true;
}

// Only where each quad has one sample of colour.
INLINE bool follow_colours_together(Floats seen[2], global const float *frame, Colours planes, int2 size,
                                    const Place *across, const Place *down) {
    Taps x, y;
    if (SUB_X != 1 || SUB_Y != 1 || !share_taps(&x, across, 1, 4, size.x) || !share_taps(&y, down, 0, 4, size.y))
        return false;
    Floats sums[2][5] = {{0.0f}};
    NO_UNROLL
    for (int row = 0; row < 5; row++) {
        EACH_OF(2, colour) {
            const PaddedPlane plane = planes.of[1 + colour];
            global const float *first = frame + plane.start + index_of(plane, x.first, y.first + row);
            EACH_OF(5, column)
                sums[colour][column] += y.weights[1 + row] * moved_on(FLOATS_AT(first), four_at(first + LANES), column);
        }
    }
    EACH_OF(2, colour)
        seen[colour] = weigh_taps(sums[colour], &x);
    return true;
}
