// Drift: the one shift d for which frame(p) = template(p + d), found on their pyramids from the coarsest level to the
// one of half the size. Needs team.cl.
//
// With g and f the gradients of the template and the frame, and e their difference, each level gives
//
//     b = sum of g e,   H = sum of g f',   V = sum of |g e|^2,
//
// where b is H times the error of d, plus noise of about variance V on each axis. The two pictures' noise is
// independent, so it biases neither sum. A step is damped by V, and in the dark or on a blank picture there is hardly
// any.

// Of the samples that are compared on the finest level, and on the coarser ones, which have less noise.
#define FINE_LATTICE 64
#define COARSE_LATTICE 32
// In samples of the frame. A larger shift must stand this many deviations out of the noise to be believed.
#define USUAL_DRIFT 0.25f
#define BELIEVED 3.0f

// A cubic B-spline's, for the samples at -1 to 2. Unlike interpolation, it moves fine detail as far as coarse.
INLINE float4 spline_weights(float t) {
    const float s = 1.0f - t;
    return (float4)(s * s * s, (3.0f * t - 6.0f) * t * t + 4.0f, (3.0f * s - 6.0f) * s * s + 4.0f, t * t * t) / 6.0f;
}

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

// An item's part of b, of H (xx, yy, xy), and of V. Samples are taken times `scale`.
INLINE float8 compare_level(global const float *frame, global const float *template, PaddedPlane plane, float2 shift,
                            float scale, int lattice) {
    const int2 whole = convert_int2(floor(shift)), size = (int2)(plane.width, plane.height);
    const int2 first = max(-whole, (int2)0) + 1, room = max(size - first - max(whole + 1, (int2)0) - 1, (int2)0);
    const int2 count = min(room, (int2)lattice);
    float8 sums = 0.0f;
    for (int number = get_local_id(0); number < count.x * count.y; number += TEAM_ITEMS) {
        const int2 at = first + lattice_point(number, count, room);
        const float3 f = scale * read_smoothed(frame + index_of(plane, at.x, at.y), plane.pitch, (float2)0.0f);
        const float3 g = scale * read_smoothed(template + index_of(plane, at.x + whole.x, at.y + whole.y), plane.pitch,
                                               shift - floor(shift));
        const float2 b = g.xy * (f.z - g.z);
        sums += (float8)(b, g.xy * f.xy, 0.5f * (g.x * f.y + g.y * f.x), b.x * b.x + b.y * b.y, 0.0f, 0.0f);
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

// One work-group. `levels[0]` is the full size, and `template_start` is where that would lie. Writes the shift, and
// moves `*link` towards it by `link_share`.
kernel void find_drift(global const float *frame, global const float *templates, long template_start,
                       constant PaddedPlane *levels, int coarsest, global float2 *shifts, int shift_slot,
                       global float2 *links, int link_slot, float link_share) {
    local float8 sums[TEAM_SUMS];
    const float scale = find_scale(sums, frame + levels[1].start, levels[1]);
    float2 shift = 0.0f;
    // Central differences understate a fine picture's gradient, so a step overshoots. The finest level has three turns.
    for (int turn = coarsest; turn >= -1; turn--) {
        const PaddedPlane plane = levels[max(turn, 1)];
        const float size = 1 << max(turn, 1);
        global const float *own = frame + plane.start, *template = templates + (template_start + plane.start);
        const int lattice = turn > 1 ? COARSE_LATTICE : FINE_LATTICE;
        if (turn > 0)
            shift = size * search_level(sums, own, template, plane, shift / size, scale, lattice);
        const float8 total = add_over_team(sums, compare_level(own, template, plane, shift / size, scale, lattice));
        // With H scaled to a trace of 2, and all in samples of the frame.
        const float half_trace = 0.5f * (total.s2 + total.s3);
        const float2 b = total.s01 * (size / half_trace);
        const float3 h = total.s234 / half_trace;
        const float variance = total.s5 * (size / half_trace) * (size / half_trace);
        const float prior =
            USUAL_DRIFT * USUAL_DRIFT + max(b.x * b.x + b.y * b.y - BELIEVED * BELIEVED * variance, 0.0f);
        // (H H + V / prior) step = H b. A little more on the diagonal keeps stripes from sliding along themselves.
        const float ridge = variance / prior + 0.01f;
        const float2 diagonal = h.xy * h.xy + h.z * h.z + ridge, pull = h.xy * b + h.z * b.yx;
        const float twist = h.z * (h.x + h.y);
        const float2 step = (diagonal.yx * pull - twist * pull.yx) / (diagonal.x * diagonal.y - twist * twist);
        if (half_trace > 0.0f && is_finite(step.x + step.y))
            shift += clamp(step, -0.5f * size, 0.5f * size);
    }
    if (get_local_id(0) > 0)
        return;
    shifts[shift_slot] = shift;
    links[link_slot] = link_share == 1.0f ? shift : links[link_slot] + link_share * (shift - links[link_slot]);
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
