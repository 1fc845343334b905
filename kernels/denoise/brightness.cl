// Gives each place of a long window's mean the brightness that it has in the frame. Needs contacts.cl.
//
// Where a place varies over the window by more than noise would, a line is fitted to the frame's
// residual against the mean, over a Gaussian of 2.4 samples round it:
//
//     frame - mean = slope * (mean - its local level) + step.
//
// So the mean gives the shapes, and the frame's own photons give their brightness. Whether a place is fitted depends on
// the whole window and not on the frame, which favours no moment and no sign.

// A place that shows under this share of the evidence beside it has only the blur of its neighbour's activity.
#define BLURRED_SHARE 0.55f
// A line explains most of a change, but not all. From these variances, in those of the noise, the rest exceeds the
// noise too: on the middle scale, and in the detail.
#define STRONG 6.0f
#define RESTLESS 2.6f
// The rim of a cell shows too little evidence of its own. It gets this share of a fit if the cell is alone, which it is
// if what does not vary round it has under ALONE of its height.
#define RIM_SHARE 0.1f
#define ALONE 0.4f
// Where footprints would lend, the frame's own detail passes instead. It counts twice, which takes back what its blur
// moves across an edge.
#define SHARPENED 2.0f
// Tiny cells need the detail of the full size. So do those that touch in heave, if they are this sharp: the mean is
// then too blurred to show their cores.
#define SHARP_IN_HEAVE 0.4f
// Beside ANSWERS a place needs this many deviations less, or a large dim cell would be fitted only in parts.
#define ANSWER_DISCOUNT 2.0f
// Restless detail is mostly something small that moves, which the mean would hold back. But tissue that heaves is never
// quite still, and needs this much.
#define MOVING_IN_HEAVE 24.0f
// In deviations of the noise. A cell that is this bright on the coarsest scale shows changes of a few percent in single
// frames, which may be too rare for the window to notice. Less contrast than PLAIN outlines no cell at all.
#define PROMINENT 5.0f
#define PLAIN 0.6f
// Denoising a mean of fewer frames than this dims its cells by several percent, so all of them are fitted.
#define FEW_FRAMES 8.0f

// The slope, and the value at a level of 0. A line that is wholly `tied` is 0 at the ground, and a free one has the
// mean residual at the mean level.
INLINE float2 fit_line(Moments moments, float ground, float tied, float faint) {
    const float height = moments.x - ground;
    const float slope =
        (moments.w + tied * height * moments.y) / (moments.z + tied * height * height + (1.0f - tied) * faint);
    return (float2)(slope, moments.y + tied * (slope * height - moments.y) - slope * moments.x);
}

// One item for each place. Writes its line times a weight, that weight, and the share of the line that is to be added.
// `gates` are for residuals.cl, and `moving` is whether something small moves. The next two are for footprints.cl, and
// the last for cores.cl.
kernel void fit_places(global const Place *places, global const float *contacts, int2 size, global float4 *lines,
                       global const float *totals, global float4 *gates, global float *moving, global float2 *ties,
                       global float *followed, global float2 *apart) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (at.x >= size.x || at.y >= size.y)
        return;
    const int entry = at.y * size.x + at.x;
    const Place own = places[entry];
    const Surroundings around = look_round(places, size, at);
    const float to_deviations = rsqrt(own.variance), faint = FAINT * own.variance;
    const float few = unit_range(2.0f - totals[0] / FEW_FRAMES);

    // A cell changes and its ground does not, so the line is tied to the ground, and one number less is fitted. It is
    // free where all round varies too, where the mean shows no shape, and where what varies is darker than the rest.
    const float height = own.moments.x - around.ground, shape = height * height + own.moments.z;
    const float loose =
        max(fitted_share(around.least), share_beyond(around.darker, PLAIN) * fitted_share(around.nearby));
    const float tied = (1.0f - loose) * shape / (shape + faint);
    // Bleaching and exposure are fitted over all the surroundings, which adds less noise. Cells keep their own line.
    const float wide = around.alike * (1.0f - share_beyond((own.moments.x - around.moments.x) * to_deviations, PLAIN));
    const float2 narrow_line = fit_line(own.moments, around.ground, tied, faint);
    const float2 line = narrow_line + wide * (fit_line(around.moments, 0.0f, 0.0f, faint) - narrow_line);

    const float is_answering = answering(around.answers, ANSWERS);
    // Among cells, the coarsest scale counts only where the finer ones do not say more exactly which it is that varies.
    const float is_source = unit_range((own.evidence / around.beside - BLURRED_SHARE) * 3.0f + 0.5f);
    const float has_cells = share_beyond((around.top - around.ground) * to_deviations, PLAIN);
    const float varies = max(fitted_share(own.evidence + ANSWER_DISCOUNT * is_answering) * is_source,
                             fitted_share(own.wide_evidence) * (1.0f - has_cells * fitted_share(around.nearby)));
    const float prominent = share_beyond((own.wide_level - around.ground) * to_deviations, PROMINENT) *
                            (1.0f - share_beyond(around.nearby, 2.0f * VARIES));
    const float contact = contacts_beside(contacts, size, at);
    const float by_shape = is_sparse(around) * contact;
    const float is_touched = max(share_beyond(around.quiet_height, ALONE), contact);
    const float fitted_alone = fitted_share(around.beside) * (1.0f - is_touched), rim = RIM_SHARE * fitted_alone;
    const float share = max(max(varies, prominent), max(around.alike, tied * max(rim, few))), weight = share + 1e-3f;
    lines[entry] = (float4)(is_finite(line.x + line.y) ? weight * line : (float2)0.0f, weight, share);

    const float strong = is_source * max(share_beyond(own.strong, STRONG), is_sudden(own));
    const float region = max(region_varies(around), few);
    // Cells of one brightness with no gaps do not show in the mean. Unlike flashes, they make their whole region vary.
    const float hidden = (1.0f - has_cells) * answering(around.region, ANSWERS);
    // Tiny cells may answer so evenly that all places vary alike.
    const float may_lend = lending(around, faint) * (1.0f - by_shape);
    const float unlike = 1.0f - around.alike, lends = unlike * may_lend,
                among_cells = (has_cells * (1.0f - fitted_alone) + hidden) * unlike;
    const float follows = among_cells * (1.0f - lends) * answering(around.far_answers, ANSWERS);
    followed[entry] = follows;
    apart[entry] = (float2)(around.ground, unlike * by_shape);
    ties[entry] = (float2)(around.ground, tied);
    const float slips = HEAVES(totals) ? unlike * by_shape * share_beyond(sharpness_of(around), SHARP_IN_HEAVE) : 0.0f;
    gates[entry] =
        (float4)(max(unlike * share_beyond(own.restless, RESTLESS), SHARPENED * lends), max(unlike * strong, lends),
                 (1.0f - follows) * region * (1.0f - unlike * has_cells * fitted_share(around.beside)),
                 max(may_lend * has_tiny_cells(around), slips));
    moving[entry] = unlike * share_beyond(around.restless, HEAVES(totals) ? MOVING_IN_HEAVE : RESTLESS);
}

// Linear interpolation of `values`, at a sample of twice their size.
INLINE float doubled(global const float *values, int2 size, int2 at) {
    const int2 near = at >> 1, far = near + 2 * (at & 1) - 1;
    return 0.5625f * ENTRY(values, size, near) + 0.0625f * ENTRY(values, size, far) +
           0.1875f * (ENTRY(values, size, (int2)(far.x, near.y)) + ENTRY(values, size, (int2)(near.x, far.y)));
}

// The lines reach this much further than their shares do, so that a small cell is fitted in full.
#define WIDENING 1.7f

// Adds the lines and the footprints' changes, both interpolated, to the mean and to a block's width of its padding.
kernel void add_lines(global const float *mean, PaddedPlane plane, Noise noise, global const float4 *lines, int2 size,
                      global const float *changes, int2 halves, global float *fitted) {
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
        fitted[index] =
            mean[index] + noise.unit * (doubled(changes, halves, (int2)(x, y)) + (line.w > 0.0f ? change : 0.0f));
    }
}
