// The parts of a long window, which are groups of frames and the nearest single frames: how each must be shifted and
// scaled to show the current frame, and whether it shows the same scene at all. Needs team.cl.

#define MAX_PARTS 21

typedef struct {
    ulong start;    // Of its planes: in the ring if it is a single frame, else among the groups.
    float count;    // Of the frames with noise of their own that it stands for.
    int group;      // Counted from the current frame's.
    int shift_slot; // Of a single frame; else -1.
    int unused;
} Part;

typedef struct {
    Part parts[MAX_PARTS];
} Parts;

// frame(p) = gain * part(p + shift) + offset
typedef struct {
    ulong start;
    float2 shift;
    float gain, offset;
    float weight; // 1 / the variance of its noise, which is 1 for the frame.
    float trust;  // 0 for another scene.
} Fit;

#define CELLS_ACROSS 32
#define CELLS_FOR_ITEM (CELLS_ACROSS * CELLS_ACROSS / TEAM_ITEMS)
// A picture with less contrast than this many variances of the noise says little of its gain.
#define LEAST_CONTRAST 4.0f
// A cell that is off by this many variances disagrees. Noise alone then makes a share of 0.11 disagree.
#define DISAGREES 9.0f
#define NOISE_DISAGREEMENT 0.11f
// Beyond that share, a blank picture would disagree on some more. A part that disagrees on this much of those is
// another scene, and one with half as much is trusted. A frame that is nearly blank itself counts as having the least.
#define OTHER_SCENE 0.44f
#define LEAST_AT_STAKE 0.45f

// Each group's `link` says where the next one's origin lies in it.
INLINE float2 shift_to(Part part, global const float2 *shifts, int own_slot, global const float2 *links, int own_link,
                       int link_count) {
    float2 shift = shifts[own_slot] - (part.shift_slot < 0 ? (float2)0.0f : shifts[part.shift_slot]);
    for (int group = min(part.group, 0); group < max(part.group, 0); group++)
        shift += (group < 0 ? 1.0f : -1.0f) * links[(own_link + group + link_count) % link_count];
    return shift;
}

// The means of the four quarters of a block.
INLINE float4 quarters_at(global const float *first, int pitch) {
    float4 means = 0.0f;
    NO_UNROLL
    for (int y = 0; y < SIDE / 2; y++) {
        global const float *upper = first + y * pitch, *lower = upper + SIDE / 2 * pitch;
        UNROLL
        for (int x = 0; x < SIDE / 2; x++)
            means += (4.0f / AREA) * (float4)(upper[x], upper[x + SIDE / 2], lower[x], lower[x + SIDE / 2]);
    }
    return means;
}

// One work-group for each part. It fits a line to the means of blocks, and ever less to those that an event has moved.
kernel void fit_parts(global const float *ring, PaddedPlane means, PaddedPlane plane, global const float *groups,
                      Parts all, global const float2 *shifts, int own_slot, global const float2 *links, int own_link,
                      int link_count, Noise noise, float coarseness, global Fit *fits) {
    local float8 sums[TEAM_SUMS];
    PICK(Part, part, all.parts, get_group_id(0));
    const float2 shift = shift_to(part, shifts, own_slot, links, own_link, link_count);
    global const float *frame = ring + means.start,
                       *other = (part.shift_slot < 0 ? groups : ring) + part.start + plane.start;
    const int2 size = (int2)(means.width, means.height), count = min(size, (int2)CELLS_ACROSS);
    const float origin = frame[index_of(means, size.x / 2, size.y / 2)], scale = 1.0f / noise.unit;

    // The part's level, the frame's, the variance of the frame's noise, and the part's squared spread in the block.
    float4 cells[CELLS_FOR_ITEM];
    UNROLL
    for (int index = 0; index < CELLS_FOR_ITEM; index++) {
        const int number = index * TEAM_ITEMS + get_local_id(0);
        const int2 at = lattice_point(min(number, count.x * count.y - 1), count, size);
        const int2 there = at * SIDE + convert_int2(rint(shift));
        const int2 inside = min(max(there, (int2)0), (size - 1) * SIDE);
        const float4 quarters = quarters_at(other + index_of(plane, inside.x, inside.y), plane.pitch);
        const float own = frame[index_of(means, at.x, at.y)], level = dot(quarters, (float4)0.25f);
        const float2 slopes = scale * (quarters.wz - quarters.xy);
        const bool counts = number < count.x * count.y && there.x == inside.x && there.y == inside.y;
        const float variance = relative_variance(noise, 0.5f * own + 0.5f * level) * (coarseness / AREA);
        cells[index] = (float4)(scale * (level - origin), scale * (own - origin), counts ? variance : 0.0f,
                                slopes.x * slopes.x + slopes.y * slopes.y);
    }

    float gain = 1.0f, offset = 0.0f, blank = 0.0f;
    float8 votes; // Against the part, against a blank picture, and in all.
    for (int turn = 0; turn < 5; turn++) {
        float8 own = 0.0f;
        votes = 0.0f;
        UNROLL
        for (int index = 0; index < CELLS_FOR_ITEM; index++) {
            const float4 cell = cells[index];
            // The shift is rounded, which costs a share of the spread.
            const float variance = cell.z * (1.0f + gain * gain / part.count) + gain * gain * cell.w * (1.0f / 64.0f);
            const float2 errors = cell.y - (float2)(gain * cell.x + offset, blank);
            const float2 scores = errors * errors / ((float2)(variance, cell.z) * DISAGREES);
            // Blank cells agree with any scene.
            const float vote = 0.1f + unit_range(cell.w / cell.z * (min(part.count, 4.0f) / 32.0f) - 1.0f);
            if (cell.z > 0.0f && is_finite(scores.x + cell.w + cell.x * cell.x)) {
                // A cosmic ray has a large spread, which must not excuse it.
                const float weight = 1.0f / (1.0f + scores.x + cell.w / cell.z * (1.0f / 4096.0f));
                own += weight * (float8)(1.0f, cell.xyz, cell.x * cell.x, cell.x * (cell.y - cell.x), 0.0f, 0.0f);
                votes.s012 += vote * (float3)(unit_range(scores.x), unit_range(scores.y), 1.0f);
            }
        }
        const float8 total = add_over_team(sums, own), mean = total / total.s0;
        const float own_noise = mean.s3 / max(part.count, 1.0f);
        const float contrast = max(mean.s4 - mean.s1 * mean.s1 - own_noise, 0.0f);
        gain = 1.0f + (mean.s5 - mean.s1 * (mean.s2 - mean.s1) + own_noise) / (contrast + LEAST_CONTRAST * mean.s3);
        gain = clamp(gain, 0.125f, 8.0f);
        offset = mean.s2 - gain * mean.s1;
        blank = mean.s2;
    }
    votes = add_over_team(sums, votes);
    const float2 excess = votes.s01 / votes.s2 - NOISE_DISAGREEMENT;
    const float trust =
        is_finite(offset) ? unit_range(2.0f - 2.0f * excess.x / (OTHER_SCENE * max(excess.y, LEAST_AT_STAKE))) : 0.0f;
    if (get_local_id(0) == 0)
        fits[get_group_id(0)] = (Fit){part.start,
                                      shift,
                                      gain,
                                      noise.unit * offset + (1.0f - gain) * origin,
                                      trust * part.count / max(gain * gain, 1.0f),
                                      trust};
}
