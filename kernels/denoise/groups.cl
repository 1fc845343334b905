// A long window as a few groups of frames. A group holds the mean of its registered frames' planes and scales, and for
// each scale their scatter: the root mean square of their deviations from that mean. Needs shifts.cl and scales.cl.
//
// MAX_MEMBERS  groups in a window

// Groups and the window's mean have this many samples of their padding filled in.
#define GROUP_MARGIN 16
#define MEAN_MARGIN 8

// A group as a part of one frame's window.
typedef struct {
    ulong start;
    float count;               // Of its frames that lie in the window.
    int distance;              // In groups, from the frame's own.
    int first_mark, last_mark; // The slots of its first and last frame.
} Member;

typedef struct {
    Member members[MAX_MEMBERS];
} Members;

// Whether this item has a block, and its corner.
INLINE bool find_block(int2 *corner, PaddedPlane plane, int margin) {
    *corner = (int2)(BLOCK_NUMBER, get_global_id(1)) * SIDE - margin;
    return corner->x < plane.width + margin && corner->y < plane.height + margin;
}

// The samples of the first plane that each of a scale's stands for.
INLINE float2 step_of(Scale scale) {
    return convert_float2((int2)1 << scale.subsampling);
}

// In samples of the first plane.
INLINE float2 centre_of(int2 corner, Scale scale) {
    return convert_float2(corner + SIDE / 2) * step_of(scale) - 0.5f;
}

INLINE Warp in_scale(Warp warp, Scale scale) {
    const float2 step = step_of(scale), back = 1.0f / step;
    return (Warp){warp.shift * back, warp.across * step.x * back, warp.down * step.y * back};
}

// sqrt(a^2 + b^2) for any floats that are not negative.
INLINE Row length_of(Row a, Row b) {
    const Row most = larger(larger(a, b), (Row)FLT_MIN), ratio = (a > b ? b : a) / most;
    return most * sqrt(1.0f + ratio * ratio);
}

// Adds the planes of a frame that are in the table `scales` (dimension 2) to a group, of which it is this `share`.
// Their scatters lie `scatter_start` further on, or there are none if that is 0.
kernel void add_to_group(global const float *frame, constant Scale *scales, int first_scale,
                         global const float2 *fields, ulong field_start, int2 patches, global const float *doubt,
                         global float *groups, ulong start, ulong scatter_start, float share) {
    const Scale scale = scales[first_scale + get_global_id(2)];
    const PaddedPlane plane = scale.plane;
    int2 corner;
    if (!find_block(&corner, plane, GROUP_MARGIN))
        return;
    global const float2 *field = fields + field_start;
    const float2 centre = centre_of(corner, scale);
    const Warp there = warp_at(field, patches, centre - warp_at(field, patches, centre).shift);
    const Warp back = {-settled(there.shift, *doubt), -there.across, -there.down};
    Row rows[SIDE];
    load_warped(rows, frame + plane.start, plane, corner, in_scale(back, scale));
    global float *first = groups + start + plane.start + index_of(plane, corner.x, corner.y);
    Row before[SIDE], scatters[SIDE]; // All reads first, so that their waits overlap.
    EACH_ROW(row) {
        before[row] = share == 1.0f ? rows[row] : ROW_AT(first + row * plane.pitch);
        scatters[row] = share == 1.0f || !scatter_start ? (Row)0.0f : ROW_AT(first + scatter_start + row * plane.pitch);
    }
    EACH_ROW(row) {
        const Row step = rows[row] - before[row];
        ROW_AT(first + row * plane.pitch) = before[row] + share * step;
        if (scatter_start)
            ROW_AT(first + scatter_start + row * plane.pitch) =
                sqrt(1.0f - share) * length_of(scatters[row], sqrt(share) * magnitude(step));
    }
}

INLINE float count_in_scene(Member member, global const int2 *marks, int own_mark) {
    const int scene = marks[own_mark].x;
    return marks[member.first_mark].x == scene && marks[member.last_mark].x == scene ? member.count : 0.0f;
}

// One item for each patch and each member (dimension 2). Writes the fields d with frame(p) = group(p + d(p)), and the
// members, which count for nothing beyond a cut. `totals` gets the window's frames, its groups, whether it heaves,
// and the mean and the variance of the members' numbers over those frames.
kernel void place_members(Members all, global const float2 *fields, ulong field_start, int2 patches,
                          global const float *doubt, global const float2 *links, int own_link, global const int2 *marks,
                          int own_mark, global float2 *placings, global Member *members, global float *totals) {
    const int2 patch = (int2)(get_global_id(0), get_global_id(1));
    if (patch.x >= patches.x || patch.y >= patches.y)
        return;
    const int index = get_global_id(2), number = patch.y * patches.x + patch.x, size = patches.x * patches.y;
    PICK(Member, member, all.members, index);
    const float2 centre = (convert_float2(patch) + 0.5f) * PATCH_SIDE - 0.5f;
    float2 shift = fields[field_start + number];
    for (int step = 0; step < abs(member.distance); step++) {
        const int link = (own_link + MAX_MEMBERS + (member.distance < 0 ? -1 - step : step)) % MAX_MEMBERS;
        shift +=
            (member.distance < 0 ? 1.0f : -1.0f) * warp_at(links + (long)link * size, patches, centre + shift).shift;
    }
    placings[(long)index * size + number] = settled(shift, *doubt);
    if (number > 0)
        return;
    members[index].start = member.start;
    members[index].count = count_in_scene(member, marks, own_mark);
    if (index > 0)
        return;
    float3 sum = 0.0f;
    float2 times = 0.0f;
    UNROLL
    for (int other = 0; other < MAX_MEMBERS; other++) {
        const float count = count_in_scene(all.members[other], marks, own_mark);
        sum += count > 0.0f ? (float3)(count, 1.0f, marks[all.members[other].last_mark].y) : (float3)0.0f;
        times += count * (float2)(other, other * other);
    }
    totals[0] = max(sum.x, 1.0f);
    totals[1] = max(sum.y, 1.0f);
    totals[2] = 4.0f * sum.z > sum.y ? 1.0f : 0.0f;
    times /= totals[0];
    totals[3] = times.x;
    totals[4] = times.y - times.x * times.x;
}

#define WINDOW_PARAMS                                                                                                  \
    global const float *groups, global const Member *members, int member_count, global const float2 *placings,         \
        int2 patches

// Whether what is shown `offset` from a corner, or at the nearest place in the plane, was in view of a group. The shift
// is added first, or a loop over groups would hold each row's place in a register. A blur that has this `reach` takes
// in the mirror image along the edge, which differs from group to group as far as they are shifted.
#define IS_IN_VIEW(corner, offset, size, shift, reach)                                                                 \
    (fabs(clamp((corner) + (shift) + (offset), shift, (shift) + ((size)-1.0f)) - 0.5f * ((size)-1.0f)) <               \
     0.5f * (size) + 0.25f - min(fabs(shift), reach))

// `weight` for the samples of a block that were in view, and 0 for the others.
INLINE void weigh_view(Row weights[SIDE], float weight, PaddedPlane plane, int2 corner, float2 shift, float reach) {
    const Row columns = IS_IN_VIEW(corner.x, COLUMN_NUMBERS, plane.width, shift.x, reach) ? (Row)weight : (Row)0.0f;
    EACH_ROW(row)
        weights[row] = IS_IN_VIEW(corner.y, row, plane.height, shift.y, reach) ? columns : (Row)0.0f;
}

// Loads a member's block of the plane that lies `start` into each group, and the frames that each sample counts for.
// Returns the shift that leads to it.
INLINE float2 load_member(Row rows[SIDE], Row weights[SIDE], int index, ulong start, Scale scale, float reach,
                          int2 corner, WINDOW_PARAMS) {
    const Warp warp =
        in_scale(warp_at(placings + (long)index * patches.x * patches.y, patches, centre_of(corner, scale)), scale);
    load_warped(rows, groups + members[index].start + start, scale.plane, corner, warp);
    weigh_view(weights, members[index].count, scale.plane, corner, warp.shift, reach);
    return warp.shift;
}
#define WINDOW_ARGS groups, members, member_count, placings, patches

// The window's mean of one plane. Where no group has a view, it is the frame itself.
kernel void average_members(WINDOW_PARAMS, Scale scale, global const float *frames, ulong frame, global float *mean) {
    const PaddedPlane plane = scale.plane;
    int2 corner;
    if (!find_block(&corner, plane, MEAN_MARGIN))
        return;
    Row origin[SIDE], sums[SIDE], counts[SIDE];
    load_block(origin, frames + frame + plane.start, plane, corner);
    EACH_ROW(row)
        sums[row] = counts[row] = 0.0f;
    NO_UNROLL
    for (int index = 0; index < member_count; index++) {
        Row rows[SIDE], weights[SIDE];
        load_member(rows, weights, index, plane.start, scale, 0.0f, corner, WINDOW_ARGS);
        EACH_ROW(row) {
            counts[row] += weights[row];
            sums[row] += weights[row] > 0.0f ? 0x1p-10f * weights[row] * (rows[row] - origin[row]) : (Row)0.0f;
        }
    }
    EACH_ROW(row) // The factor keeps the sum of any floats in range.
        ROW_AT(mean + plane.start + index_of(plane, corner.x, corner.y + row)) =
            origin[row] + 0x1p10f * (sums[row] / larger(counts[row], (Row)1.0f));
}

// A few flashes do not make a place one that keeps changing. Leaves the two largest values so far in `largest`.
INLINE void keep_largest(Row largest[2], Row value) {
    largest[1] = larger(largest[1], value > largest[0] ? largest[0] : value);
    largest[0] = larger(largest[0], value);
}

// For each scale (dimension 2), two variances over the window, times `to_units`^2. Noise alone makes both that of one
// frame. The first is of the frames. The second lies `size` further on, and is from the means of the groups, which show
// slow change more clearly. For DETAIL it is that of the frames again, without the two most restless groups, and for
// SMOOTH without a steady trend, such as bleaching gives. SMOOTH has a third plane, of the frames that were in view.
// `means` holds the scales of the window's mean.
kernel void measure_variation(WINDOW_PARAMS, constant Scale *scales, int first_scale, ulong scales_start, ulong size,
                              global const float *means, global const float *totals, float to_units,
                              global float *variances) {
    const Scale scale = scales[first_scale + get_global_id(2)];
    const PaddedPlane plane = scale.plane;
    int2 corner;
    if (!find_block(&corner, plane, 0))
        return;
    const bool is_detail = get_global_id(2) == DETAIL, is_smooth = get_global_id(2) == SMOOTH;
    // The squares of the two most restless groups, the sum of products with time, or the squares between the groups.
    Row origin[SIDE], sums[SIDE], squares[SIDE], frames[SIDE], parts[SIDE][2];
    load_block(origin, means + plane.start, plane, corner);
    EACH_ROW(row)
        sums[row] = squares[row] = frames[row] = parts[row][0] = parts[row][1] = 0.0f;
    NO_UNROLL
    for (int index = 0; index < member_count; index++) {
        Row rows[SIDE], scatters[SIDE], weights[SIDE];
        const float2 shift =
            load_member(rows, weights, index, scales_start + plane.start, scale, SCALE_REACH, corner, WINDOW_ARGS);
        load_block(scatters, groups + members[index].start + scales_start + plane.start + size, plane,
                   keep_within(plane, corner + convert_int2(rint(shift))));
        EACH_ROW(row) {
            const Row weight = weights[row], step = weight > 0.0f ? to_units * (rows[row] - origin[row]) : (Row)0.0f;
            const Row scatter = weight > 0.0f ? to_units * scatters[row] : (Row)0.0f;
            frames[row] += weight;
            sums[row] += weight * step;
            const Row between = weight * step * step, square = between + weight * scatter * scatter;
            squares[row] += square;
            if (is_detail)
                keep_largest(parts[row], square);
            else
                parts[row][0] += is_smooth ? weight * step * (index - totals[3]) : between;
        }
    }
    const float group_frames = totals[0] / totals[1];
    EACH_ROW(row) {
        const Row count = larger(frames[row], (Row)1.0f), of_mean = sums[row] * sums[row] / count;
        const Row usual = squares[row] - parts[row][0] - parts[row][1], slow = parts[row][0] - of_mean;
        const Row of_trend = parts[row][0] * parts[row][0] / larger(count * totals[4], (Row)1.0f);
        global float *first = variances + plane.start + index_of(plane, corner.x, corner.y + row);
        if (is_smooth)
            ROW_AT(first + 2 * size) = count;
        ROW_AT(first) = (squares[row] - of_mean) / larger(count - 1.0f, (Row)1.0f);
        ROW_AT(first + size) = is_detail   ? usual / larger(count - 2.0f * group_frames, (Row)1.0f)
                               : is_smooth ? (squares[row] - of_mean - of_trend) / larger(count - 2.0f, (Row)1.0f)
                                           : slow / larger(count / group_frames - 1.0f, (Row)1.0f);
    }
}
