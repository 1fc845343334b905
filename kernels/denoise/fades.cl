// Tells a fade from flicker. The frame where a fade begins or ends stands out from those round it, and so the network
// evens it out. But flicker goes back and forth, and a fade goes one way. So a frame's mean may change by no more than
// the means of the frames round it go back and forth.
//
// ITEMS            of the one work-group
// EARLIER, LATER   the most frames on each side that are looked at
// SQUARE_SIDE      as in balance.cl

#define FRAMES (EARLIER + 1 + LATER)
// Flicker goes one way by chance in one of 360 runs of this many frames.
#define RUN (EARLIER + 1)
#define MOST_SQUARES 512

// For each frame in turn: where its means of blocks start in the ring, and its slot, or -1 if it is missing.
typedef struct {
    ulong starts[FRAMES];
    int slots[FRAMES];
} Course;

// Each frame's level, then the terms of a line through the present frame's levels and what is removed there.
enum { SUM_LEVEL = EARLIER, SUM_SQUARED = FRAMES, SUM_REMOVED, SUM_PRODUCT, SUM_COUNT, SUMS };

INLINE float level_of(global const float *means, PaddedPlane plane, int2 square) {
    const int side = SQUARE_SIDE / SIDE;
    float4 sum = 0.0f;
    EACH_OF(SQUARE_SIDE / SIDE, row)
        sum += vload4(0, means + index_of(plane, side * square.x, side * square.y + row));
    return dot(sum, (float4)(1.0f / (side * side)));
}

// How far the levels of the scene's last RUN frames go, beyond the way from the first to the last.
INLINE float back_and_forth(const float levels[FRAMES], Course course, global const int *cuts) {
    float way = 0.0f, rise = 0.0f;
    int steps = 0;
    bool is_joined[FRAMES] = {false}; // To the frame before.
    EACH_OF(FRAMES - 1, at)
        is_joined[at + 1] = course.slots[at] >= 0 && course.slots[at + 1] >= 0 && !cuts[course.slots[at + 1]];
    EACH_OF(2, is_back) {
        bool goes_on = true;
        EACH_OF(is_back ? EARLIER : LATER, count) {
            const int at = is_back ? EARLIER - count : EARLIER + 1 + count;
            goes_on = goes_on && is_joined[at] && steps < RUN - 1;
            const float step = goes_on ? levels[at] - levels[at - 1] : 0.0f;
            way += fabs(step);
            rise += step;
            steps += goes_on;
        }
    }
    return steps == RUN - 1 ? way - fabs(rise) : INFINITY;
}

// `squares` are find_removed's, of the first plane. Their first entry gets what is given back to each sample, as an
// offset and a share of its level. So black bars stay as they are.
kernel void measure_fade(global const float *ring, Course course, PaddedPlane means, int2 size, global const int *cuts,
                         global float4 *squares) {
    local float parts[SUMS][ITEMS];
    const int item = get_local_id(0), pitch = (size.x + SQUARE_SIDE - 1) / SQUARE_SIDE;
    const int2 whole = size / SQUARE_SIDE;
    const int step = whole.x * whole.y / MOST_SQUARES + 1;
    // A pedestal would take the sums' precision.
    const float origin = ring[course.starts[EARLIER] + index_of(means, 0, 0)];
    float sums[SUMS] = {0.0f};
    NO_UNROLL
    for (int index = item * step; index < whole.x * whole.y; index += ITEMS * step) {
        const int2 square = (int2)(index % whole.x, index / whole.x);
        float levels[FRAMES];
        EACH_OF(FRAMES, frame) {
            levels[frame] = level_of(ring + course.starts[frame], means, square) - origin;
            sums[frame] += levels[frame];
        }
        const float level = levels[EARLIER], removed = squares[1 + square.y * pitch + square.x].x;
        sums[SUM_SQUARED] += level * level;
        sums[SUM_REMOVED] += removed;
        sums[SUM_PRODUCT] += level * removed;
        sums[SUM_COUNT] += 1.0f;
    }
    EACH_OF(SUMS, sum)
        parts[sum][item] = sums[sum];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item != 0)
        return;

    NO_UNROLL
    for (int other = 1; other < ITEMS; other++)
        EACH_OF(SUMS, sum)
            sums[sum] += parts[sum][other];
    EACH_OF(SUM_COUNT, sum)
        sums[sum] /= sums[SUM_COUNT];
    const float level = sums[SUM_LEVEL], removed = sums[SUM_REMOVED];
    const float excess = 1.0f - back_and_forth(sums, course, cuts) / fabs(removed);
    // Levels that differ by less than the change does tell no slope.
    const float slope = (sums[SUM_PRODUCT] - level * removed) / (sums[SUM_SQUARED] - level * level + removed * removed);
    const float2 line = excess * (float2)(removed - slope * (level + origin), slope);
    if (excess > 0.0f && all(isfinite(line)))
        squares[0].yz = line;
}
