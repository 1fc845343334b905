// What is put back of a stage's change, because it was signal: the mean, samples too far out to be noise, and the tops
// of bright spots.
//
// SQUARE_SIDE, SQUARE_ITEMS_DOWN  the work-group of measure_changes

#define SQUARE_ITEMS (SQUARE_SIDE * SQUARE_ITEMS_DOWN)

// Adds up one value from each item of the work-group, for its first item.
INLINE float4 add_over_group(local float4 *values, int item, float4 value) {
    values[item] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    float8 total = 0.0f;
    if (item == 0) {
        UNROLL
        for (int index = 0; index < SQUARE_ITEMS; index += 2)
            total += (float8)(values[index], values[index + 1]);
    }
    return total.lo + total.hi;
}

// Integers are clipped at 0, which would brighten sparse counts. So where `to_room` is not 0, the result is clipped
// before its mean is put right, and that is done by samples that have room: from 0 to 1, the result times `to_room`.
INLINE float clipped(float result, float to_room) {
    return to_room > 0.0f && result < 0.0f ? 0.0f : result;
}

INLINE float room_of(float result, float to_room) {
    return to_room > 0.0f ? unit_range(result * to_room) : 1.0f;
}

INLINE int2 count_squares(PaddedPlane plane) {
    return ((int2)(plane.width, plane.height) + SQUARE_SIDE - 1) / SQUARE_SIDE;
}

// For each square of each plane (dimension 2): the mean change, the square's parts of the whole plane's mean change and
// mean absolute change, and the mean room. A plane has `stride` entries, of which the first is for measure_balance.
kernel void measure_changes(global const float *frames, ulong frame, constant PaddedPlane *planes, int mask,
                            global const float *result, float4 to_rooms, global float4 *changes, int stride) {
    local float4 values[SQUARE_ITEMS];
    const int index = get_global_id(2);
    const PaddedPlane plane = planes[index];
    const int2 square = (int2)(get_group_id(0), get_group_id(1)), corner = square * SQUARE_SIDE;
    const int2 size = min((int2)(plane.width, plane.height) - corner, (int2)SQUARE_SIDE);
    const bool exists = (mask >> index & 1) && size.x > 0 && size.y > 0;
    const int x = get_local_id(0), item = get_local_id(1) * SQUARE_SIDE + x;
    const float to_room = lane_of(to_rooms, index);
    float4 sum = 0.0f;
    if (exists) {
        UNROLL
        for (int top = 0; top < SQUARE_SIDE; top += SQUARE_ITEMS_DOWN) {
            const int y = top + get_local_id(1);
            const long at = plane.start + index_of(plane, corner.x + x, corner.y + y);
            const float change = clipped(result[at], to_room) - frames[frame + at];
            sum += x < size.x && y < size.y && is_finite(change)
                       ? (float4)(change, fabs(change), room_of(result[at], to_room), 0.0f)
                       : (float4)0.0f;
        }
    }
    sum = add_over_group(values, item, sum);
    // A sliver at the edge counts for as little as it holds, as its mean is mostly noise.
    const int count = max(size.x * size.y, min(plane.width * plane.height, SQUARE_SIDE * SIDE));
    if (exists && item == 0)
        changes[index * stride + 1 + square.y * count_squares(plane).x + square.x] =
            (float4)(sum.x / count, sum.xy / ((float)plane.width * plane.height), sum.z / (size.x * size.y));
}

// One work-group for each plane. The balance is the share of its size by which each change must fall for their mean to
// be 0. Unlike an offset, that leaves unchanged samples as they are.
kernel void measure_balance(constant PaddedPlane *planes, int mask, global float4 *changes, int stride) {
    local float4 values[SQUARE_ITEMS];
    const int index = get_group_id(0), item = get_local_id(0);
    const int2 squares = mask >> index & 1 ? count_squares(planes[index]) : (int2)0;
    float4 sum = 0.0f;
    for (int square = item; square < squares.x * squares.y; square += SQUARE_ITEMS)
        sum += changes[index * stride + 1 + square].yzzz;
    sum = add_over_group(values, item, sum);
    if (item == 0)
        changes[index * stride].x = sum.y > 0.0f ? sum.x / sum.y : 0.0f;
}

// The mean change round a sample over the mean room, from those of the squares.
INLINE float mean_change_at(global const float4 *changes, int2 squares, int2 at) {
    const int2 shifted = max(at - SQUARE_SIDE / 2, (int2)0);
    const int2 first = shifted / SQUARE_SIDE, second = min(first + 1, squares - 1);
    const float2 share = convert_float2(shifted - first * SQUARE_SIDE) * (1.0f / SQUARE_SIDE);
    global const float4 *upper = changes + first.y * squares.x, *lower = changes + second.y * squares.x;
    const float2 above = upper[first.x].xw + share.x * (upper[second.x].xw - upper[first.x].xw);
    const float2 below = lower[first.x].xw + share.x * (lower[second.x].xw - lower[first.x].xw);
    const float2 means = above + share.y * (below - above);
    return means.y > 0.0f ? means.x / means.y : 0.0f;
}

// Noise hardly ever reaches this many deviations, so what does is a real spot or flash, and is put back.
#define SURPRISING 4.5f

// The share of what was `removed` that is no noise. The variance is taken a third of the way from the result to the
// sample, which makes the long tail of photon counts about as unlikely as a Gaussian's.
INLINE float real_share(Noise noise, float strength, float level, float removed) {
    const float relative = removed * (1.0f / (noise.unit * strength));
    if (relative * relative <= SURPRISING * SURPRISING * least_variance(noise, level, level + fabs(removed)))
        return 0.0f;
    const float variance =
        relative_variance(noise, level + (removed > 0.0f && !noise.by_brightness ? removed / 3.0f : 0.0f));
    return unit_range((relative * relative / variance - SURPRISING * SURPRISING) / (2.0f * SURPRISING + 1.0f));
}

// Shrinking lowers a small bright spot, whose height may be what is measured. So where the result stands this many
// deviations above all of a circle round it, most of what was removed is put back.
#define SPOT_RISE 2.5f
#define SPOT_SHARE 0.7f

// Squared, and relative to SPOT_RISE deviations of the typical noise.
INLINE float rise_over(Noise noise, float strength, float peak, float ground) {
    const float rise = (peak - ground) * (1.0f / (noise.unit * strength * SPOT_RISE));
    return rise > 0.0f ? rise * rise : 0.0f;
}

INLINE float spot_share(Noise noise, float strength, float level, global const float *centre, int pitch) {
    const int2 circle[8] = {{4, 0}, {3, 3}, {0, 4}, {-3, 3}, {-4, 0}, {-3, -3}, {0, -4}, {3, -3}};
    // The first sample of the circle rules out nearly all.
    float highest = centre[circle[0].x];
    level = noise.by_brightness ? level : highest;
    if (rise_over(noise, strength, *centre, highest) <= least_variance(noise, level, level))
        return 0.0f;
    UNROLL
    for (int index = 1; index < 8; index++) {
        const float ground = centre[circle[index].y * pitch + circle[index].x];
        highest = ground > highest ? ground : highest;
    }
    return SPOT_SHARE * unit_range(rise_over(noise, strength, *centre, highest) /
                                       relative_variance(noise, noise.by_brightness ? level : highest) -
                                   1.0f);
}

// How one plane of a stage's result is to be taken.
typedef struct {
    PaddedPlane plane;
    int2 subsampling;
    Noise noise;
    float strength; // Of a stage that may have removed spots. 0 puts none back.
    float to_room;
    int local_mean;  // Keep the mean of every region, and not only that of the plane.
    int spots;       // Put back the tops of lasting spots too.
    int first_entry; // Of its changes.
    int unused;
} Component;

// What is to be taken from the frame's sample at (x, y). `frames` are those of the `ring`, or a copy without spikes.
INLINE float removed_at(global const float *ring, global const float *frames, ulong frame, PaddedPlane brightness,
                        global const float *result, global const float4 *changes, Component component, int2 at) {
    const long index = component.plane.start + index_of(component.plane, at.x, at.y);
    const float sample = frames[frame + index];
    changes += component.first_entry;
    float removed = sample - clipped(result[index], component.to_room);
    removed += component.local_mean ? room_of(result[index], component.to_room) *
                                          mean_change_at(changes + 1, count_squares(component.plane), at)
                                    : changes[0].x * fabs(removed);
    if (component.strength > 0.0f) {
        const Noise noise = component.noise;
        const float level = noise.by_brightness ? brightness_at(ring, brightness, component.subsampling, at - SIDE / 2)
                                                : sample - removed;
        removed *= 1.0f - real_share(noise, component.strength, level, removed);
        if (component.spots)
            removed *= 1.0f - spot_share(noise, component.strength, level, result + index, component.plane.pitch);
    }
    removed += ring[frame + index] - sample;
    return is_finite(removed) ? removed : 0.0f;
}
