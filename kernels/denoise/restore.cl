// What is put back of a stage's change, because it was signal: samples too far out to be noise, and the tops of bright
// spots. Needs outliers.cl.
//
// RESTORES  0 if every strength is 0

// After a long window, a false outlier would stand out from a far cleaner picture, and the limit is this much higher.
#define LONG_WINDOW_MARGIN 1.12f

// Shrinking lowers a small bright spot, whose height may be what is measured. So where the result stands this many
// deviations above all of a circle round it, most of what was removed is put back.
#define SPOT_RISE 2.5f
#define SPOT_SHARE 0.7f
// Shrinking takes about as much from any spot, which matters little to one that is this many times as high again.
#define HIGH_SPOT 4.0f

// Squared, and relative to SPOT_RISE deviations of the typical noise.
INLINE float rise_over(Noise noise, float strength, float peak, float ground) {
    const float rise = (peak - ground) * (1.0f / (noise.unit * strength * SPOT_RISE));
    return rise > 0.0f ? rise * rise : 0.0f;
}

INLINE float spot_share(Noise noise, float strength, float level, global const float *centre, int pitch) {
    const int2 circle[8] = {{4, 0}, {3, 3}, {0, 4}, {-3, 3}, {-4, 0}, {-3, -3}, {0, -4}, {3, -3}};
    // The first sample of the circle rules out nearly all.
    float highest = centre[circle[0].x], lowest = highest;
    level = noise.by_brightness ? level : highest;
    if (rise_over(noise, strength, *centre, highest) <= least_variance(noise, level, level))
        return 0.0f;
    UNROLL
    for (int index = 1; index < 8; index++) {
        const float ground = centre[circle[index].y * pitch + circle[index].x];
        highest = ground > highest ? ground : highest;
        lowest = ground < lowest ? ground : lowest;
    }
    const float rise =
        rise_over(noise, strength, *centre, highest) / relative_variance(noise, noise.by_brightness ? level : highest);
    const float height =
        rise_over(noise, strength, *centre, lowest) / relative_variance(noise, noise.by_brightness ? level : lowest);
    return SPOT_SHARE * unit_range(min(rise - 1.0f, HIGH_SPOT * HIGH_SPOT / height));
}

// How one plane of a stage's result is to be taken.
typedef struct {
    int2 subsampling;
    Noise noise;
    float strength; // Of a stage that may have removed spots. 0 puts none back.
    int spots;      // Put back the tops of lasting spots too, which a long window keeps by itself.
} Restoring;

// What is to be taken from a row's samples, given the stage's `result` for them.
INLINE Floats removed_from(Floats samples, global const float *result, int pitch, int2 at, Restoring how,
                           global const float *ring, PaddedPlane brightness) {
    if (!RESTORES || !(how.strength > 0.0f))
        return finite_or_zero(samples - FLOATS_AT(result));
    Floats removed = samples - FLOATS_AT(result);
    EACH_LANE(lane) {
        const float level = how.noise.by_brightness
                                ? brightness_at(ring, brightness, how.subsampling, at + (int2)(lane, 0) - SIDE / 2)
                                : result[lane];
        const float margin = how.spots ? 1.0f : LONG_WINDOW_MARGIN;
        float own = FLOAT_IN(removed, lane);
        own *= 1.0f - real_share(how.noise, margin * how.strength, level, own);
        if (how.spots)
            own *= 1.0f - spot_share(how.noise, how.strength, level, result + lane, pitch);
        FLOAT_IN(removed, lane) = own;
    }
    return finite_or_zero(removed);
}
