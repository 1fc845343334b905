// Two small cells that touch make a waist in a denoised picture: it is bright along one axis, and dark across it. Their
// answers are often too dim to show that there are two. A membrane is such a waist all along, and varies wherever it
// slips. So a contact is a waist that is no line: it widens both ways, or it ends.

// A waist is this deep, as a share of the height along it, and in deviations of the noise.
#define WAIST 0.25f
#define FAINTEST_WAIST 0.8f
// In a neck, the flanks of both cells lie this share of the height above the waist's sides.
#define NECK 0.3f
// Cells no wider than a cross have no flanks to show. Beyond a pair of them, less than this share of their height is
// left.
#define BEYOND_PAIR 0.15f

// Levels above a ground. They lie `step` floats apart in a row, and `pitch` from row to row.
typedef struct {
    global const float *first;
    int2 size;
    int step, pitch;
    float to_units, ground;
} Relief;

INLINE Relief relief_of(global const float *mean, PaddedPlane plane, Noise noise, float ground) {
    global const float *first = mean + plane.start + index_of(plane, 0, 0);
    const Relief relief = {first, size_of(plane), 1, plane.pitch, 1.0f / noise.unit, noise.pivot + noise.unit * ground};
    return relief;
}

// Of one float in each float4 of a copy at half the size.
INLINE Relief halved_relief(global const float *first, int2 size, float to_units, float ground) {
    return (Relief){first, size, 4, 4 * size.x, to_units, ground};
}

INLINE float rise_at(Relief relief, int2 at) {
    const int2 inside = clamped(at, relief.size);
    return (relief.first[(long)inside.y * relief.pitch + inside.x * relief.step] - relief.ground) * relief.to_units;
}

INLINE float height_at(Relief relief, int2 at) {
    const float rise = rise_at(relief, at);
    return rise > 0.0f ? rise : 0.0f;
}

// The samples a `step` ahead and behind.
INLINE float2 heights_at(Relief relief, int2 at, int2 step) {
    return (float2)(height_at(relief, at + step), height_at(relief, at - step));
}

INLINE float higher_of(float2 heights) {
    return max(heights.x, heights.y);
}

// A sample, and its neighbours on two axes at right angles.
typedef struct {
    int2 along, across;
    float2 sides;
    float end, top; // The lower of the two along, and the highest of all.
    float waist;    // From 0 to 1.
} Cross;

// Three turns cover twelve samples on a circle with a radius of about 2.
INLINE int2 axis_of(int turn) {
    return (int2)(turn < 2 ? 2 : 1, turn);
}

INLINE Cross cross_at(Relief relief, int2 at, int turn, float deviation) {
    const int2 first = axis_of(turn), second = (int2)(-first.y, first.x);
    const float2 on_first = heights_at(relief, at, first), on_second = heights_at(relief, at, second);
    const bool is_first = higher_of(on_first) > higher_of(on_second);
    const float2 ends = is_first ? on_first : on_second, sides = is_first ? on_second : on_first;
    const float own = height_at(relief, at), end = min(ends.x, ends.y), top = max(own, higher_of(ends));
    const float depth = min(own, end) - higher_of(sides);
    const float waist =
        depth > 0.0f ? share_beyond(depth / top, WAIST) * share_beyond(depth / deviation, FAINTEST_WAIST) : 0.0f;
    return (Cross){is_first ? first : second, is_first ? second : first, sides, end, top, waist};
}

// A branch of a membrane widens too, but is bright off the axis.
INLINE float is_neck(Relief relief, int2 at, Cross axes) {
    const float2 ahead = heights_at(relief, at + axes.along, axes.across);
    const float2 behind = heights_at(relief, at - axes.along, axes.across);
    const float widening = 0.5f * (min(ahead.x + ahead.y, behind.x + behind.y) - axes.sides.x - axes.sides.y);
    const float top = max(axes.top, higher_of(fmax(ahead, behind)));
    return share_beyond((widening / top) * (axes.end / top), NECK);
}

// A line may bend, so it is sought to either side too.
INLINE float is_short(Relief relief, int2 at, Cross axes) {
    float beyond = 0.0f;
    EACH_LONG(3, side)
        beyond = max(beyond, higher_of(heights_at(relief, at, 3 * axes.along + (side - 1) * axes.across)));
    return 1.0f - share_beyond(beyond / axes.end, BEYOND_PAIR);
}

// From 0 to 1.
INLINE float contact_at(Relief relief, int2 at, float deviation) {
    float most = 0.0f;
    EACH_LONG(3, turn) {
        const Cross axes = cross_at(relief, at, turn, deviation);
        if (axes.waist > most)
            most = max(most, axes.waist * max(is_neck(relief, at, axes), is_short(relief, at, axes)));
    }
    return most;
}
