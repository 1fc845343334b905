// Gives each place of a long window's mean the brightness that it has in the frame. Needs places.cl.
//
// Where a place varies over the window by more than noise would, a line is fitted to the frame's
// residual against the mean, over a Gaussian of 2.4 samples round it:
//
//     frame - mean = slope * (mean - its local level) + step.
//
// So the mean gives the shapes, and the frame's own photons give their brightness. Whether a place is fitted depends on
// the whole window and not on the frame, which favours no moment and no sign.

// In deviations of chance. A place is half fitted if its variance exceeds the noise's by this much.
#define VARIES 4.0f
// A region needs less, as following its mean adds little noise.
#define REGION_VARIES 1.5f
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

INLINE float fitted_share(float evidence) {
    return unit_range(evidence - VARIES + 0.5f);
}

INLINE float share_beyond(float value, float limit) {
    return unit_range(2.0f * value / limit - 1.5f);
}

// One item for each place. Writes its line times a weight, and that weight; and the three gates for events.cl, with how far something moves there.
kernel void fit_places(global const Place *places, int2 size, global float4 *lines, global const float *totals,
                       global float4 *gates) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (at.x >= size.x || at.y >= size.y)
        return;
    const Place own = places[at.y * size.x + at.x];
    float ground = own.darkest, beside = 1.0f, nearby = 0.0f, least = INFINITY, region = 0.0f;
    float top = own.moments.x, restless = 0.0f;
    float2 active = (float2)(0.0f, 1e-3f), quiet = active; // Sums of levels above this one's, and of their weights.
    UNROLL
    for (int near = 0; near < 25; near++) {
        const int2 step = (int2)(near % 5 - 2, near / 5 - 2);
        global const Place *other = &ENTRY(places, size, at + step);
        ground = min(ground, other->darkest);
        nearby = max(nearby, other->evidence);
        top = max(top, other->moments.x);
        const float2 level = (float2)(other->moments.x - own.moments.x, 1.0f);
        active += fitted_share(other->evidence) * level;
        quiet += (1.0f - fitted_share(other->evidence)) * level;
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
    // It is free where all round varies too, as with bleaching; where the mean shows no shape; and where what varies is darker than what does not.
    const Moments moments = own.moments;
    const float height = moments.x - ground, faint = FAINT * own.variance, shape = height * height + moments.z;
    const float is_dark = share_beyond((quiet.x / quiet.y - active.x / active.y) * to_deviations, PLAIN) * fitted_share(nearby);
    const float tied = (1.0f - max(fitted_share(least), is_dark)) * shape / (shape + faint);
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
