// The noise of a plane. With z = (level - pivot) / unit, which keeps the squares of any float in range,
//
//     variance = unit^2 * max(1 + slope * z, least) * bend(z).

#define RAMPS 13

// A function that is `first` up to the first knot, and has each slope from its knot to the next.
typedef struct {
    float first, knots[RAMPS + 1], slopes[RAMPS];
} Ramps;

typedef struct {
    float unit, pivot, slope, least;
    float steepest; // The slope may be as much as this.
    float black;    // The level of no light, or a lower one.
    Ramps bend;
    float least_bend;  // 0 if there is no bend.
    int by_brightness; // The level is the first plane's.
} Noise;

INLINE float ramps_at(Ramps ramps, float z) {
    float value = ramps.first;
    UNROLL
    for (int index = 0; index < RAMPS; index++) {
        const float low = ramps.knots[index], high = ramps.knots[index + 1];
        value += ramps.slopes[index] * ((z > low ? (z < high ? z : high) : low) - low);
    }
    return value;
}

INLINE float from_pivot(Noise noise, float level) {
    return (level - noise.pivot) * (1.0f / noise.unit);
}

INLINE float line_at(Noise noise, float z) {
    const float variance = 1.0f + noise.slope * z;
    return variance > noise.least ? variance : noise.least;
}

// In units of unit^2.
INLINE float relative_variance(Noise noise, float level) {
    const float z = from_pivot(noise, level);
    return line_at(noise, z) * (noise.least_bend > 0.0f ? ramps_at(noise.bend, z) : 1.0f);
}

// A cheap lower bound on it between two levels.
INLINE float least_variance(Noise noise, float low, float high) {
    return line_at(noise, from_pivot(noise, noise.slope < 0.0f ? high : low)) *
           (noise.least_bend > 0.0f ? noise.least_bend : 1.0f);
}

// From 0 to 1: whether photons may make a third of a level's relative `variance`, as under a microscope. What keeps the
// answers of cells true would cost fine patterns in other video up to 0.6 dB.
INLINE float counts_photons(Noise noise, float level, float variance) {
    return share_beyond(noise.steepest * ((level - noise.black) / noise.unit) / variance, 1.0f / 3.0f);
}
