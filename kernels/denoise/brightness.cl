// Gives each place of a long window's mean the brightness that it has in the frame. Needs scales.cl.
//
// A place is 4x4 samples. Where one varies over the window by more than noise would, a line is fitted to the frame's
// residual against the mean, over a Gaussian of 2.4 samples round it:
//
//     frame - mean = slope * (mean - its local level) + step.
//
// So the mean gives the shapes, and the frame's own photons give their brightness. Whether a place is fitted depends on
// the whole window and not on the frame, which favours no moment and no sign. Levels are in the units of from_pivot().

// Means over a Gaussian: of the window's mean m and the residual r, the variance of m, and their covariance.
typedef float4 Moments;

// In deviations of chance. A place is half fitted if its variance exceeds the noise's by this much.
#define VARIES 4.0f
// A spot that the mean shows needs less, as such places are few, and a fit there makes no new shape.
#define SPOT_DISCOUNT 2.0f
// A region needs less still, as following its mean adds little noise.
#define REGION_VARIES 1.5f
// A change that a whole region shares is left to that mean, up to this share of the noise's variance.
#define COMMON 0.05f
// It is taken as this much larger, since chance adds to it.
#define COMMON_MARGIN 1.4f
// The share of the noise's variance by which its estimate may be off.
#define MODEL_ERROR 0.06f
// The share of the noise's variance that the denoised mean has left. Fainter shapes are no guide.
#define FAINT 0.01f
// A place that shows under this share of the evidence beside it has only the blur of its neighbour's activity.
#define BLURRED_SHARE 0.55f
// A line explains most of a change, but not all. From these variances, in those of the noise, the rest exceeds the
// noise too: on the middle scale, and in the detail.
#define STRONG 6.0f
#define RESTLESS 2.8f
// Restless detail is mostly something small that moves, which the mean would hold back. But tissue that heaves is never
// quite still, and needs this much.
#define MOVING_IN_HEAVE 12.0f
// In deviations of the noise. A cell that is this bright on the coarsest scale shows changes of a few percent in single
// frames, which may be too rare for the window to notice. Less contrast than PLAIN outlines no cell at all.
#define PROMINENT 5.0f
#define PLAIN 0.6f
// Denoising a mean of fewer frames than this dims its cells by several percent, so all of them are fitted.
#define FEW_FRAMES 8.0f

INLINE int2 clamped(int2 at, int2 size) {
    return min(max(at, (int2)0), size - 1);
}

INLINE int2 size_of(PaddedPlane plane) {
    return (int2)(plane.width, plane.height);
}

// For buffers without padding.
#define ENTRY(buffer, size, at) (buffer)[clamped(at, size).y * (size).x + clamped(at, size).x]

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

// A scale's two variances, over that of its noise.
INLINE float2 ratios_at(int index, int2 at, VARIATION_PARAMS) {
    const Scale scale = scales[variation.first_scale + index];
    const PaddedPlane plane = scale.plane, lit = scales[variation.first_scale + index % DETAIL].plane;
    at = clamped(at, size_of(plane));
    const long entry = index_of(plane, at.x, at.y);
    const float level = noise.by_brightness ? brightness_at(ring, brightness, scale.subsampling, at - SIDE / 2)
                                            : means[lit.start + entry];
    // One photon more in each group tames the long tail of sparse counts.
    const float share = variation.noise_shares[index];
    const float variance = relative_variance(noise, level) + noise.slope * noise.slope * share * totals[1] / totals[0];
    // Along an edge, a blur meets the same samples twice.
    const float folds =
        (at.x == 0 || at.x == plane.width - 1 ? 2 : 1) * (at.y == 0 || at.y == plane.height - 1 ? 2 : 1);
    const float2 ratios = (float2)(variances[plane.start + entry], variances[plane.start + variation.size + entry]) /
                          (share * variance * folds);
    return is_finite(ratios.x + ratios.y) ? ratios : (float2)1e6f;
}

// How far a ratio of variances lies above 1, in deviations of chance: Wilson and Hilferty's rule for chi-square.
INLINE float surprise_of(float ratio, float freedom) {
    const float spread = (2.0f / max(freedom, 1.0f) + MODEL_ERROR * MODEL_ERROR) / 9.0f;
    return ratio > 1.0f ? (exp2(log2(ratio) / 3.0f) - 1.0f + spread) * rsqrt(spread) : 0.0f;
}

INLINE float evidence_of(float2 ratios, float persistence, global const float *totals) {
    const float frames = totals[0] / persistence;
    return max(surprise_of(ratios.x, frames - 1.0f),
               surprise_of(ratios.y / min(persistence, totals[0] / totals[1]), min(totals[1], frames) - 1.0f));
}

INLINE float fitted_share(float evidence) {
    return unit_range(evidence - VARIES + 0.5f);
}

INLINE float share_beyond(float value, float limit) {
    return unit_range(2.0f * value / limit - 1.5f);
}

typedef struct {
    Moments moments;
    float evidence, wide_evidence; // That it varies more than its region: on the two finer scales, and on the coarsest.
    float region_evidence;         // That it varies at all on the coarsest.
    float restless, strong;        // The variances of its detail and of the middle scale, in those of the noise.
    float darkest;
    float variance; // Of the noise.
    float wide_level;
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
    float restless = 0.0f, brightest = origin.x, ring_top = -INFINITY;
    NO_UNROLL
    for (int quarter = 0; quarter < 4; quarter++) {
        const int2 side = (int2)(quarter % 2, quarter / 2), fine = 2 * at + side;
        finest = fmax(finest, ratios_at(0, fine, VARIATION_ARGS));
        around += 0.25f * ratios_at(2, (at >> 1) + 2 * side - 1, VARIATION_ARGS);
        restless = max(restless, ratios_at(DETAIL, fine, VARIATION_ARGS).y);
        place.darkest = min(place.darkest, ENTRY(moments, half_size, fine).x);
        brightest = max(brightest, ENTRY(moments, half_size, fine).x);
        ring_top = max(ring_top, ENTRY(moments, half_size, fine + 3 * (2 * side - 1)).x);
    }
    const float spot = unit_range((brightest - ring_top) * rsqrt(FAINT * place.variance) - 2.0f);
    const float2 own = ratios_at(1, at, VARIATION_ARGS), wide = ratios_at(2, at >> 1, VARIATION_ARGS);
    const float2 common = clamp(COMMON_MARGIN * (around - 1.0f) * variation.noise_shares[2], 0.0f, COMMON);
    const float2 finer = fmax(finest - common / variation.noise_shares[0], own - common / variation.noise_shares[1]);
    place.evidence = evidence_of(finer, variation.persistence, totals) + SPOT_DISCOUNT * spot;
    place.wide_evidence = evidence_of(wide - common / variation.noise_shares[2], variation.persistence, totals);
    place.region_evidence = evidence_of(wide, variation.persistence, totals);
    place.restless = restless;
    place.strong = own.x;
    const PaddedPlane coarsest = scales[variation.first_scale + 2].plane;
    place.wide_level = from_pivot(noise, means[coarsest.start + index_of(coarsest, at.x / 2, at.y / 2)]);
    places[at.y * size.x + at.x] = place;
}

// One item for each place. Writes its line times a weight, and that weight; and the gates for events.cl.
kernel void fit_places(global const Place *places, int2 size, global float4 *lines, global const float *totals,
                       global float4 *gates) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (at.x >= size.x || at.y >= size.y)
        return;
    const Place own = places[at.y * size.x + at.x];
    float ground = own.darkest, beside = 1.0f, nearby = 0.0f, least = INFINITY, region = 0.0f;
    float top = own.moments.x, restless = 0.0f;
    UNROLL
    for (int near = 0; near < 25; near++) {
        const int2 step = (int2)(near % 5 - 2, near / 5 - 2);
        global const Place *other = &ENTRY(places, size, at + step);
        ground = min(ground, other->darkest);
        nearby = max(nearby, other->evidence);
        top = max(top, other->moments.x);
        if (step.x * step.x + step.y * step.y <= 2) {
            beside = max(beside, other->evidence);
            restless = max(restless, other->restless);
        }
        least = min(least, max(other->evidence, other->region_evidence));
        region += other->region_evidence / 25.0f;
    }
    // Among cells, the coarsest scale counts only where the finer ones do not say more exactly which it is that varies.
    const float to_deviations = rsqrt(own.variance), has_cells = share_beyond((top - ground) * to_deviations, PLAIN);
    const float prominent = share_beyond((own.wide_level - ground) * to_deviations, PROMINENT) *
                            (1.0f - share_beyond(nearby, 2.0f * VARIES));
    const float is_source = unit_range((own.evidence / beside - BLURRED_SHARE) * 3.0f + 0.5f);
    const float varies = max(fitted_share(own.evidence) * is_source,
                             fitted_share(own.wide_evidence) * (1.0f - has_cells * fitted_share(nearby)));

    // A cell changes and its ground does not, so the line is tied to the ground, and one number less is fitted.
    // It is free where all round varies too, as with bleaching, and where the mean shows no shape.
    const Moments moments = own.moments;
    const float height = moments.x - ground, faint = FAINT * own.variance, shape = height * height + moments.z;
    const float tied = (1.0f - fitted_share(least)) * shape / (shape + faint);
    const float slope =
        (moments.w + tied * height * moments.y) / (moments.z + tied * height * height + (1.0f - tied) * faint);
    const float share = max(max(varies, prominent), tied * unit_range(2.0f - totals[0] / FEW_FRAMES));
    const float step = moments.y + tied * (slope * height - moments.y), weight = share + 1e-3f;
    const float2 line = (float2)(slope, step - slope * moments.x);
    const int entry = at.y * size.x + at.x;
    lines[entry] = (float4)(is_finite(line.x + line.y) ? weight * line : (float2)0.0f, weight, share);
    gates[entry] = (float4)(share_beyond(own.restless, RESTLESS), share_beyond(own.strong, STRONG) * is_source,
                            unit_range(region - REGION_VARIES + 0.5f) * (1.0f - tied * fitted_share(beside)),
                            share_beyond(restless, totals[2] > 0.0f ? MOVING_IN_HEAVE : RESTLESS));
}

// The lines reach this much further than their shares do, so that a small cell is fitted in full.
#define WIDENING 1.7f

// Adds the lines, interpolated between the places, to the mean and to a block's width of its padding.
kernel void add_lines(global const float *mean, PaddedPlane plane, Noise noise, global const float4 *lines, int2 size,
                      global float *fitted) {
    const int x = get_global_id(0);
    if (x >= plane.width + SIDE)
        return;
    for (int y = ITEM_TOP; y < min(ITEM_TOP + ITEM_ROWS, plane.height + SIDE); y++) {
        const int2 eighths = 2 * (int2)(x, y) + 5, first = (eighths >> 3) - 1;
        const float2 share = convert_float2(eighths & 7) * 0.125f;
        const float4 left = ENTRY(lines, size, first), right = ENTRY(lines, size, first + (int2)(1, 0));
        const float4 below = ENTRY(lines, size, first + (int2)(0, 1)), across = ENTRY(lines, size, first + 1);
        const float4 upper = left + share.x * (right - left), lower = below + share.x * (across - below);
        const float4 line = upper + share.y * (lower - upper);
        const long index = plane.start + index_of(plane, x, y);
        const float change =
            unit_range(WIDENING * line.w) * (line.x * from_pivot(noise, mean[index]) + line.y) / line.z;
        fitted[index] = mean[index] + (line.w > 0.0f ? noise.unit * change : 0.0f);
    }
}
