// Drift: the one shift d for which frame(p) = template(p + d), found on their pyramids from the coarsest level to the
// one of half the size. Needs team.cl and steps.cl.
//
// A frame that is suddenly unlike the template begins another scene.
//
// FINE_TEAMS  the work-groups that share the finest level

// Of the samples that are compared on the finest level, and on the coarser ones, which have less noise.
#define FINE_LATTICE 64
#define COARSE_LATTICE 32
// In samples of the frame. A larger shift must stand this many deviations out of the noise to be believed.
#define USUAL_DRIFT 0.25f
#define BELIEVED 3.0f
// A squared difference, in units of the usual one between neighbouring samples.
#define UNEXPLAINED 16.0f

// A cut leaves less than this share of the likeness, whose fall must be this many times what noise gives one sample.
#define CUT_SHARE 0.3f
#define CUT_FALL 8.0f

// What is known of the latest frame.
typedef struct {
    float2 shift;
    float likeness; // The mean cosine between its gradients and the template's, which no brightness changes.
    float heave;    // The variance of the patches' own steps, from patches.cl.
} Drift;

// What the launches for one frame hand on.
typedef struct {
    float8 parts[FINE_TEAMS]; // Each team's sums of compare_level.
    float2 shift;
    float scale;
} Search;

INLINE float spline_at(global const float *first, int pitch, float4 across, float4 down) {
    const float4 columns = across * (down.x * four_at(first - pitch - 1) + down.y * four_at(first - 1) +
                                     down.z * four_at(first + pitch - 1) + down.w * four_at(first + 2 * pitch - 1));
    return (columns.x + columns.y) + (columns.z + columns.w);
}

// The smoothed plane's gradient and value, at a `share` of the way from a sample to the next.
INLINE float3 read_smoothed(global const float *first, int pitch, float2 share) {
    const float4 across = spline_weights(share.x), down = spline_weights(share.y);
    return (float3)(0.5f * (spline_at(first + 1, pitch, across, down) - spline_at(first - 1, pitch, across, down)),
                    0.5f *
                        (spline_at(first + pitch, pitch, across, down) - spline_at(first - pitch, pitch, across, down)),
                    spline_at(first, pitch, across, down));
}

// The smoothed plane's true gradient at a sample. The one above has less noise, but understates fine detail, and steps
// that were scaled by it would overshoot, on a fine regular pattern ever more.
INLINE float2 true_gradient(global const float *first, int pitch) {
    const float4 values = spline_weights(0.0f), slopes = (float4)(-0.5f, 0.0f, 0.5f, 0.0f);
    return (float2)(spline_at(first, pitch, slopes, values), spline_at(first, pitch, values, slopes));
}

// An item's part of b, of H (xx, yy, xy), of V, of the cosines between the gradients, and of their number. Samples are
// taken times `scale`.
INLINE float8 compare_level(global const float *frame, global const float *template, PaddedPlane plane, float2 shift,
                            float scale, int lattice) {
    const int2 whole = convert_int2(floor(shift)), size = (int2)(plane.width, plane.height);
    const int2 first = max(-whole, (int2)0) + 1, room = max(size - first - max(whole + 1, (int2)0) - 1, (int2)0);
    const int2 count = min(room, (int2)lattice);
    float8 sums = 0.0f;
    for (int number = get_global_id(0); number < count.x * count.y; number += get_global_size(0)) {
        const int2 at = first + lattice_point(number, count, room);
        global const float *own = frame + index_of(plane, at.x, at.y);
        const float3 f = scale * read_smoothed(own, plane.pitch, (float2)0.0f);
        const float2 rise = scale * true_gradient(own, plane.pitch);
        const float3 g = scale * read_smoothed(template + index_of(plane, at.x + whole.x, at.y + whole.y), plane.pitch,
                                               shift - floor(shift));
        // A difference that neither noise nor a shift explains is a change of brightness, and counts for little.
        const float error = f.z - g.z;
        const float2 pull = g.xy / (1.0f + error * error / (UNEXPLAINED + 2.0f * (g.x * g.x + g.y * g.y))),
                     b = pull * error;
        const float cosine = (g.x * f.x + g.y * f.y) * rsqrt((g.x * g.x + g.y * g.y) * (f.x * f.x + f.y * f.y));
        sums += (float8)(b, pull * rise, 0.5f * (pull.x * rise.y + pull.y * rise.x), b.x * b.x + b.y * b.y,
                         is_finite(cosine) ? cosine : 0.0f, 1.0f);
    }
    return sums;
}

// The shift, or else one of the eight whole ones round it that fits clearly better. A gradient leads only about a
// sample.
INLINE float2 search_level(local float8 *sums, global const float *frame, global const float *template,
                           PaddedPlane plane, float2 shift, float scale, int lattice) {
    const int2 whole = convert_int2(rint(shift)), first = max(1 - whole, (int2)0);
    const int2 room = max((int2)(plane.width, plane.height) - first - max(whole + 1, (int2)0), (int2)0);
    const int2 count = min(room, (int2)lattice);
    const int pitch = plane.pitch;
    float8 around = 0.0f;
    float middle = 0.0f;
    for (int number = get_local_id(0); number < count.x * count.y; number += TEAM_ITEMS) {
        const int2 at = first + lattice_point(number, count, room);
        const float own = frame[index_of(plane, at.x, at.y)];
        global const float *other = template + index_of(plane, at.x + whole.x, at.y + whole.y);
        const float8 errors = scale * (own - (float8)(other[-pitch - 1], other[-pitch], other[-pitch + 1], other[-1],
                                                      other[1], other[pitch - 1], other[pitch], other[pitch + 1]));
        around += errors * errors;
        middle += (scale * (own - *other)) * (scale * (own - *other));
    }
    around = add_over_team(sums, around);
    // The difference of two sums of n squares of noise has a deviation of about 2 / sqrt(n) of either.
    float least = add_over_team(sums, (float8)middle).s0 * (1.0f - 2.0f * BELIEVED * rsqrt(1.0f + count.x * count.y));
    UNROLL
    for (int near = 0; near < 8; near++) {
        const float cost = lane_of(near < 4 ? around.lo : around.hi, near % 4);
        const int place = near + (near >= 4);
        shift = cost < least && is_finite(least) ? convert_float2(whole + (int2)(place % 3, place / 3) - 1) : shift;
        least = cost < least ? cost : least;
    }
    return shift;
}

// A factor that keeps fourth powers of the plane's differences in range: 1 over their geometric mean.
INLINE float find_scale(local float8 *sums, global const float *frame, PaddedPlane plane) {
    float8 own = 0.0f;
    for (int number = get_local_id(0); number < 256; number += TEAM_ITEMS) {
        const int2 at = lattice_point(number, (int2)16, (int2)(plane.width, plane.height));
        global const float *centre = frame + index_of(plane, at.x, at.y);
        const int exponent = as_int(centre[1] - centre[-plane.pitch]) >> 23 & 255;
        own.s01 += exponent ? (float2)(127 - exponent, 1.0f) : (float2)0.0f;
    }
    const float8 total = add_over_team(sums, own);
    return exp2(total.s0 / max(total.s1, 1.0f));
}

// The shift after one step, and the variance that noise gives it. `total` is the sum of compare_level on a level whose
// samples have this `size`.
INLINE float3 step_drift(float2 shift, float8 total, float size) {
    // With H scaled to a trace of 2, and all in samples of the frame.
    const float half_trace = 0.5f * (total.s2 + total.s3);
    const float2 b = total.s01 * (size / half_trace);
    const float3 h = total.s234 / half_trace;
    const float variance = total.s5 * (size / half_trace) * (size / half_trace);
    const float prior = USUAL_DRIFT * USUAL_DRIFT + max(b.x * b.x + b.y * b.y - BELIEVED * BELIEVED * variance, 0.0f);
    // A little more damping keeps stripes from sliding along themselves.
    const float2 step = damped_step(b, h, variance / prior + 0.01f);
    if (half_trace > 0.0f && is_finite(step.x + step.y))
        shift += clamp(step, -0.5f * size, 0.5f * size);
    return (float3)(shift, variance);
}

// One work-group: all but the steps on the finest level. `levels[0]` is the full size, and `template_start` is where
// that would lie.
kernel void begin_drift(global const float *frame, global const float *templates, long template_start,
                        constant PaddedPlane *levels, int coarsest, global Search *search) {
    local float8 sums[TEAM_SUMS];
    const float scale = find_scale(sums, frame + levels[1].start, levels[1]);
    float2 shift = 0.0f;
    for (int level = coarsest; level >= 1; level--) {
        const PaddedPlane plane = levels[level];
        const float size = 1 << level;
        global const float *own = frame + plane.start, *template = templates + (template_start + plane.start);
        const int lattice = level > 1 ? COARSE_LATTICE : FINE_LATTICE;
        shift = size * search_level(sums, own, template, plane, shift / size, scale, lattice);
        // A lattice without points gives no step.
        const float8 part = compare_level(own, template, plane, shift / size, scale, level > 1 ? lattice : 0);
        shift = step_drift(shift, add_over_team(sums, part), size).xy;
    }
    if (get_local_id(0) > 0)
        return;
    search->shift = shift;
    search->scale = scale;
}

// FINE_TEAMS work-groups, on the finest level.
kernel void compare_drift(global const float *frame, global const float *templates, long template_start,
                          PaddedPlane plane, global Search *search) {
    local float8 sums[TEAM_SUMS];
    const float8 part =
        add_over_team(sums, compare_level(frame + plane.start, templates + (template_start + plane.start), plane,
                                          0.5f * search->shift, search->scale, FINE_LATTICE));
    if (get_local_id(0) == 0)
        search->parts[get_group_id(0)] = part;
}

// One item then takes the step. After the last, `marks` gets the number of the frame's scene, and `doubt` the squared
// shift that noise alone may give. A frame that `opens` a run is its own template.
kernel void move_drift(global Search *search, global Drift *drift, global int2 *marks, int slot, int previous_slot,
                       int opens, global float *doubt, int is_last) {
    float8 total = 0.0f;
    EACH_OF(FINE_TEAMS, team)
        total += search->parts[team];
    const float3 moved = step_drift(search->shift, total, 2.0f);
    search->shift = moved.xy;
    if (!is_last)
        return;
    const float count = max(total.s7, 1.0f), likeness = total.s6 / count, before = drift->likeness;
    const bool is_cut = likeness < CUT_SHARE * before && before - likeness > CUT_FALL * rsqrt(count);
    marks[slot].x = marks[previous_slot].x + (opens || is_cut);
    *doubt = fmin(BELIEVED * BELIEVED * moved.z, USUAL_DRIFT * USUAL_DRIFT);
    drift->shift = moved.xy;
    drift->likeness = opens ? 0.0f : likeness;
}

// Moves a template towards the frame's pyramid by `share`.
kernel void add_to_template(global const float *frame, ulong first, global float *templates, ulong start, ulong count,
                            float share) {
    const size_t index = get_global_id(0);
    if (index < count)
        templates[start + index] = share == 1.0f
                                       ? frame[first + index]
                                       : (1.0f - share) * templates[start + index] + share * frame[first + index];
}
