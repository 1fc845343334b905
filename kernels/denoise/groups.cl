// Means of shifted planes: of a few frames in a group, and of the parts of a long window. Needs parts.cl.

#define TAPS 5
#define REACH (TAPS / 2)
// Groups and means have this many samples of their padding filled in.
#define GROUP_MARGIN 16
#define MEAN_MARGIN 8

typedef struct {
    float across[TAPS], down[TAPS];
} Taps;

// Catmull and Rom's cubic.
INLINE float sharp_tap(float distance) {
    const float d = fabs(distance);
    return d < 1.0f ? (1.5f * d - 2.5f) * d * d + 1.0f : d < 2.0f ? ((2.5f - 0.5f * d) * d - 4.0f) * d + 2.0f : 0.0f;
}

// A quadratic B-spline, widened by 1 2 1 to about the blur that events.cl looks for spots with.
INLINE float spline(float distance) {
    const float d = fabs(distance), outer = max(1.5f - d, 0.0f);
    return d < 0.5f ? 0.75f - d * d : 0.5f * outer * outer;
}

INLINE float smooth_tap(float distance) {
    return 0.25f * (spline(distance - 1.0f) + spline(distance + 1.0f)) + 0.5f * spline(distance);
}
#define SMOOTH_SAMPLES 9.8f

INLINE Taps taps_for(float2 shift, bool smooth) {
    const float2 fraction = shift - rint(shift);
    Taps taps;
    UNROLL
    for (int tap = 0; tap < TAPS; tap++) {
        const float2 distance = tap - REACH - fraction;
        taps.across[tap] = smooth ? smooth_tap(distance.x) : sharp_tap(distance.x);
        taps.down[tap] = smooth ? smooth_tap(distance.y) : sharp_tap(distance.y);
    }
    return taps;
}

// The block at `corner` + `shift`, interpolated and also blurred. A caller that uses one does not pay for the other.
INLINE void load_shifted(Row sharp[SIDE], Row smooth[SIDE], global const float *frame, PaddedPlane plane, int2 corner,
                         float2 shift) {
    const Taps sharp_taps = taps_for(shift, false), smooth_taps = taps_for(shift, true);
    const int2 last = (int2)(plane.width, plane.height) + PAD - SIDE - 2 * REACH;
    const int2 first = min(max(corner + convert_int2(rint(shift)) - REACH, (int2)(-PAD)), last);
    EACH_ROW(row)
        sharp[row] = smooth[row] = 0.0f;
    UNROLL
    for (int y = 0; y < SIDE + 2 * REACH; y++) {
        global const float *line = frame + plane.start + index_of(plane, first.x, first.y + y);
        Row sharp_line = 0.0f, smooth_line = 0.0f;
        UNROLL
        for (int tap = 0; tap < TAPS; tap++) {
            sharp_line += sharp_taps.across[tap] * ROW_AT(line + tap);
            smooth_line += smooth_taps.across[tap] * ROW_AT(line + tap);
        }
        UNROLL
        for (int tap = 0; tap < TAPS; tap++) {
            if (y - tap >= 0 && y - tap < SIDE) {
                sharp[y - tap] += sharp_taps.down[tap] * sharp_line;
                smooth[y - tap] += smooth_taps.down[tap] * smooth_line;
            }
        }
    }
}

// Whether this item has a block, and its corner.
INLINE bool find_block(int2 *corner, PaddedPlane plane, int margin) {
    *corner = (int2)(BLOCK_NUMBER, get_global_id(1)) * SIDE - margin;
    return corner->x < plane.width + margin && corner->y < plane.height + margin;
}

INLINE float2 in_plane(float2 shift, int2 subsampling) {
    return shift / convert_float2((int2)1 << subsampling);
}

// Moves a plane of a group towards the frame's, with its drift undone, by `share`.
kernel void add_to_group(global const float *frame, PaddedPlane plane, int2 subsampling, global const float2 *shifts,
                         int shift_slot, global float *groups, ulong start, float share) {
    int2 corner;
    if (!find_block(&corner, plane, GROUP_MARGIN))
        return;
    Row rows[SIDE], unused[SIDE];
    load_shifted(rows, unused, frame, plane, corner, -in_plane(shifts[shift_slot], subsampling));
    global float *first = groups + start + plane.start + index_of(plane, corner.x, corner.y);
    EACH_ROW(row) {
        const Row before = share == 1.0f ? rows[row] : ROW_AT(first + row * plane.pitch);
        ROW_AT(first + row * plane.pitch) = before + share * (rows[row] - before);
    }
}

// Whether what is shown at a position, or at the nearest one in the plane, was in view of a part.
#define IS_IN_VIEW(position, size, shift)                                                                              \
    (fabs(clamp(position, 0.0f, (size)-1.0f) + (shift)-0.5f * ((size)-1.0f)) < 0.5f * (size) + 0.25f)

#define AVERAGE_PARAMS                                                                                                 \
    global float *scatter, global float *totals, global const float *parts, global const Fit *fits, int first_fit,     \
        int end_fit, PaddedPlane plane, int2 subsampling, Noise noise, global const float *fallback,                   \
        ulong fallback_start, global float *mean

// The weighted mean of some parts; where none has a view, the fallback. If it `scatters`, `scatter` gets the weighted
// sum of the blurred parts' squared deviations, in units of the noise.
INLINE void average(AVERAGE_PARAMS, bool scatters) {
    int2 corner;
    if (!find_block(&corner, plane, MEAN_MARGIN))
        return;
    Row origin[SIDE], sums[SIDE], weights[SIDE], smooth_sums[SIDE], squares[SIDE];
    load_block(origin, fallback + fallback_start + plane.start, plane, corner);
    EACH_ROW(row) {
        sums[row] = smooth_sums[row] = squares[row] = 0.0f;
        weights[row] = 1e-6f;
    }
    const float scale = 1.0f / noise.unit;
    NO_UNROLL
    for (int index = first_fit; index < end_fit; index++) {
        const Fit fit = fits[index];
        if (fit.weight == 0.0f)
            continue;
        const float2 shift = in_plane(fit.shift, subsampling);
        const float gain = noise.by_brightness ? 1.0f : fit.gain, offset = noise.by_brightness ? 0.0f : fit.offset;
        Row sharp[SIDE], smooth[SIDE];
        load_shifted(sharp, smooth, parts + fit.start, plane, corner, shift);
        const Row in_columns =
            IS_IN_VIEW(COLUMN_NUMBERS + corner.x, plane.width, shift.x) ? (Row)fit.weight : (Row)0.0f;
        EACH_ROW(row) {
            const Row weight = IS_IN_VIEW((float)(corner.y + row), plane.height, shift.y) ? in_columns : (Row)0.0f;
            const Row deviation = scale * (gain * smooth[row] + offset - origin[row]);
            weights[row] += weight;
            sums[row] += weight > 0.0f ? weight * scale * (gain * sharp[row] + offset - origin[row]) : (Row)0.0f;
            smooth_sums[row] += weight > 0.0f ? weight * deviation : (Row)0.0f;
            squares[row] += weight > 0.0f ? weight * deviation * deviation : (Row)0.0f;
        }
    }
    EACH_ROW(row) {
        const long index = plane.start + index_of(plane, corner.x, corner.y + row);
        ROW_AT(mean + index) = origin[row] + noise.unit * (sums[row] / weights[row]);
        if (scatters)
            ROW_AT(scatter + index) =
                SMOOTH_SAMPLES * (squares[row] - smooth_sums[row] * smooth_sums[row] / weights[row]);
    }
}
#define AVERAGE_ARGS                                                                                                   \
    scatter, totals, parts, fits, first_fit, end_fit, plane, subsampling, noise, fallback, fallback_start, mean

kernel void average_side(AVERAGE_PARAMS) {
    average(AVERAGE_ARGS, false);
}

// `totals` gets the number of frames that the mean is as good as, and the scatter's degrees of freedom.
kernel void average_groups(AVERAGE_PARAMS) {
    average(AVERAGE_ARGS, true);
    if (get_global_id(0) > 0 || get_global_id(1) > 0)
        return;
    float2 sum = 0.0f;
    for (int index = first_fit; index < end_fit; index++)
        sum += (float2)(fits[index].weight, fits[index].trust);
    totals[0] = max(sum.x, 1.0f);
    totals[1] = max(sum.y - 1.0f, 1.0f);
}
