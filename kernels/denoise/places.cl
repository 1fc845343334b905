// What a long window and its frame show at each place of 4x4 samples: how far it varies over time beyond what noise
// would give, and how the frame differs from the denoised mean round it. Levels are in the units of from_pivot().
// Needs scales.cl.

// Means over a Gaussian: of the window's mean m and the residual r, the variance of m, and their covariance.
typedef float4 Moments;

// A spot that the mean shows needs this many deviations less evidence, as such places are few, and a fit there makes no
// new shape.
#define SPOT_DISCOUNT 2.0f
// A change that a whole region shares is left to that mean, up to this share of the noise's variance.
#define COMMON 0.05f
// It is taken as this much larger, since chance adds to it.
#define COMMON_MARGIN 1.4f
// The share of the noise's variance by which its estimate may be off.
#define MODEL_ERROR 0.06f
// The share of the noise's variance that the denoised mean has left. Fainter shapes are no guide.
#define FAINT 0.01f
// Where the mean varies within a place's quarters by this many variances of the noise, cells are tiny. SMOOTH would
// blur their answers away, so any change counts as one, unless the tissue heaves.
#define TINY 2.5f
// Tissue that heaves is not registered exactly. This is the variance of what is left of its motion, in samples.
#define SLIP 0.3f

// Sums are taken about `origin`, which keeps them precise. Returns them about their own means.
INLINE Moments centred(Moments sums, float2 origin) {
    return (Moments)(origin + sums.xy, sums.zw - sums.x * sums.xy);
}

// At half the size, by 1 3 3 1.
kernel void find_moments(global const float *mean, global const float *frames, ulong frame, PaddedPlane plane,
                         Noise noise, global Moments *moments, int2 size) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (at.x >= size.x || at.y >= size.y)
        return;
    const long centre = plane.start + index_of(plane, 2 * at.x, 2 * at.y);
    const float to_units = 1.0f / noise.unit;
    Moments sums = 0.0f;
    UNROLL
    for (int tap = 0; tap < 16; tap++) {
        const int2 near = clamped(2 * at - 1 + (int2)(tap % 4, tap / 4), size_of(plane));
        const long index = plane.start + index_of(plane, near.x, near.y);
        const float m = to_units * (mean[index] - mean[centre]), r = to_units * (frames[frame + index] - mean[index]);
        sums += (tap % 4 % 3 ? 0.375f : 0.125f) * (tap / 4 % 3 ? 0.375f : 0.125f) * (Moments)(m, r, m * m, m * r);
    }
    moments[at.y * size.x + at.x] = centred(sums, (float2)(from_pivot(noise, mean[centre]), 0.0f));
}

// What is measured of the window.
typedef struct {
    float noise_shares[SCALES]; // Of a sample's variance, in each scale.
    float persistence;          // Frames that share their noise.
    int first_scale;
    ulong size; // From a scale's first variance to its second.
} Variation;

#define VARIATION_PARAMS                                                                                               \
    constant Scale *scales, Variation variation, global const float *means, global const float *variances,             \
        global const float *totals, Noise noise, global const float *ring, PaddedPlane brightness
#define VARIATION_ARGS scales, variation, means, variances, totals, noise, ring, brightness

// Along an edge, a blur meets the same samples twice, and leaves more of their noise.
INLINE float folds_at(int2 at, int2 size) {
    return (at.x == 0 || at.x == size.x - 1 ? 2 : 1) * (at.y == 0 || at.y == size.y - 1 ? 2 : 1);
}

// The variance over time that a slip gives to a slope of the scale's mean.
INLINE float slip_at(Scale scale, int2 at, global const float *means, Noise noise) {
    global const float *centre = means + scale.plane.start + index_of(scale.plane, at.x, at.y);
    const float2 rise = (float2)(centre[1] - centre[-1], centre[scale.plane.pitch] - centre[-scale.plane.pitch]);
    const float2 slope = rise / (noise.unit * convert_float2((int2)2 << scale.subsampling));
    return SLIP * (slope.x * slope.x + slope.y * slope.y);
}

// A scale's two variances, over that of its noise. In SMOOTH, which shows answers, a slip counts as noise too.
INLINE float2 ratios_at(int index, int2 at, VARIATION_PARAMS) {
    const Scale scale = scales[variation.first_scale + index];
    const PaddedPlane plane = scale.plane, lit = scales[variation.first_scale + (index == DETAIL ? 0 : index)].plane;
    at = clamped(at, size_of(plane));
    const long entry = index_of(plane, at.x, at.y);
    const float level = noise.by_brightness ? brightness_at(ring, brightness, scale.subsampling, at - SIDE / 2)
                                            : means[lit.start + entry];
    // One photon more in each group tames the long tail of sparse counts.
    const float share = variation.noise_shares[index];
    const float variance = relative_variance(noise, level) + noise.slope * noise.slope * share * totals[1] / totals[0];
    const float slip = index == SMOOTH && HEAVES(totals) ? slip_at(scale, at, means, noise) : 0.0f;
    const float2 ratios = (float2)(variances[plane.start + entry], variances[plane.start + variation.size + entry]) /
                          (share * variance * folds_at(at, size_of(plane)) + slip);
    // A sample that is too huge to square is left to the events.
    return is_finite(ratios.x + ratios.y) ? ratios : (float2)0.0f;
}

// How far a ratio of variances lies above 1, in deviations of chance: Wilson and Hilferty's rule for chi-square.
INLINE float surprise_of(float ratio, float freedom) {
    const float spread = (2.0f / max(freedom, 1.0f) + MODEL_ERROR * MODEL_ERROR) / 9.0f;
    return ratio > 1.0f ? (exp2(log2(ratio) / 3.0f) - 1.0f + spread) * rsqrt(spread) : 0.0f;
}

// `seen` has the frames and the groups in which the place was in view.
INLINE float evidence_of(float2 ratios, float persistence, float2 seen) {
    const float frames = seen.x / persistence;
    return max(surprise_of(ratios.x, frames - 1.0f),
               surprise_of(ratios.y / min(persistence, seen.x / seen.y), min(seen.y, frames) - 1.0f));
}

typedef struct {
    Moments moments;
    float evidence, wide_evidence; // That it varies more than its region: on the two finer scales, and on the coarsest.
    float region_evidence;         // That it varies at all on the coarsest.
    float answers;                 // That it varies other than by a steady trend.
    float restless, strong;        // The variances of its detail and of the middle scale, in those of the noise.
    float wide_excess;             // What the coarsest scale shows of (strong - 1) / variance.
    float sudden;                  // How far the frame differs from the mean here, in deviations.
    float darkest;                 // The least mean of its four quarters.
    float variance;                // Of the noise.
    float finest_spread;           // The variance of the mean within its quarters.
    float wide_level;              // The mean on the coarsest scale.
} Place;

// One item for each place.
kernel void judge_places(VARIATION_PARAMS, global const Moments *moments, int2 half_size, global Place *places,
                         int2 size) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (at.x >= size.x || at.y >= size.y)
        return;
    const float2 origin = ENTRY(moments, half_size, 2 * at).xy;
    Moments sums = 0.0f;
    UNROLL
    for (int tap = 0; tap < 36; tap++) {
        const Moments near = ENTRY(moments, half_size, 2 * at - 2 + (int2)(tap % 6, tap / 6));
        const float2 steps = near.xy - origin;
        sums += binomial_weight(tap % 6) * binomial_weight(tap / 6) * (Moments)(steps, near.zw + steps.x * steps);
    }
    Place place = {.moments = centred(sums, origin), .darkest = origin.x};
    const Scale middle = scales[variation.first_scale + 1];
    place.variance = relative_variance(noise, noise.by_brightness
                                                  ? brightness_at(ring, brightness, middle.subsampling, at - SIDE / 2)
                                                  : noise.pivot + noise.unit * place.moments.x);

    float2 finest = 0.0f, around = 0.0f;
    float restless = 0.0f, unsteady = 0.0f, brightest = origin.x, ring_top = -INFINITY;
    NO_UNROLL
    for (int quarter = 0; quarter < 4; quarter++) {
        const int2 side = (int2)(quarter % 2, quarter / 2), fine = 2 * at + side;
        finest = fmax(finest, ratios_at(0, fine, VARIATION_ARGS));
        around += 0.25f * ratios_at(2, (at >> 1) + 2 * side - 1, VARIATION_ARGS);
        restless = max(restless, ratios_at(DETAIL, fine, VARIATION_ARGS).y);
        place.finest_spread += 0.25f * ENTRY(moments, half_size, fine).z;
        unsteady += 0.25f * ratios_at(SMOOTH, fine, VARIATION_ARGS).y;
        place.darkest = min(place.darkest, ENTRY(moments, half_size, fine).x);
        brightest = max(brightest, ENTRY(moments, half_size, fine).x);
        ring_top = max(ring_top, ENTRY(moments, half_size, fine + 3 * (2 * side - 1)).x);
    }
    const PaddedPlane smooth = scales[variation.first_scale + SMOOTH].plane;
    const float2 seen = variances[2 * variation.size + smooth.start + index_of(smooth, 2 * at.x, 2 * at.y)] *
                        (float2)(1.0f, totals[1] / totals[0]);
    const float spot = unit_range((brightest - ring_top) * rsqrt(FAINT * place.variance) - 2.0f);
    const float2 own = ratios_at(1, at, VARIATION_ARGS), wide = ratios_at(2, at >> 1, VARIATION_ARGS);
    const float2 common = clamp(COMMON_MARGIN * (around - 1.0f) * variation.noise_shares[2], 0.0f, COMMON);
    const float2 finer = fmax(finest - common / variation.noise_shares[0], own - common / variation.noise_shares[1]);
    const float evidence = evidence_of(finer, variation.persistence, seen);
    place.evidence = evidence + SPOT_DISCOUNT * spot;
    place.wide_evidence = evidence_of(wide - common / variation.noise_shares[2], variation.persistence, seen);
    place.region_evidence = evidence_of(wide, variation.persistence, seen);
    const float tiny = HEAVES(totals) ? 0.0f : share_beyond(place.finest_spread / place.variance, TINY);
    const float answers = max(surprise_of(unsteady, seen.x / variation.persistence - 2.0f), tiny * evidence);
    // Where groups leave the view, the others hold a strip of their own frames' padding.
    place.answers = answers * unit_range(4.0f * seen.x / totals[0] - 3.0f);
    place.restless = restless;
    place.strong = 1.0f + (own.x - 1.0f) * folds_at(at, size);
    // A third of the way to what was seen, which allows for the long tail of photon counts.
    const float towards = noise.pivot + noise.unit * (place.moments.x + place.moments.y * (1.0f / 3.0f));
    const float variance = noise.by_brightness ? place.variance : relative_variance(noise, towards);
    const float sudden = fabs(place.moments.y) * rsqrt(variance * variation.noise_shares[1] * folds_at(at, size));
    place.sudden = is_finite(place.moments.z) ? sudden : 0.0f; // Too huge to square: left to the events.
    const PaddedPlane coarsest = scales[variation.first_scale + 2].plane;
    place.wide_level = from_pivot(noise, means[coarsest.start + index_of(coarsest, at.x / 2, at.y / 2)]);
    const float wide_variance =
        noise.by_brightness ? place.variance : relative_variance(noise, noise.pivot + noise.unit * place.wide_level);
    place.wide_excess = (wide.x - 1.0f) * folds_at(at >> 1, size_of(coarsest)) *
                        (variation.noise_shares[2] / variation.noise_shares[1]) / wide_variance;
    places[at.y * size.x + at.x] = place;
}
