// Plain local measures of a frame, which set the level and the unit that the networks see each place in. Blocks of 8x8
// samples are measured first. A cell is 2x2 blocks, and takes the medians of the 4x4 round it, so that neither an edge
// nor a bright point sways it. training/scale.py has the same formulas: a change here needs new weights.
//
// JUDGES  the items of measure_cells's work-group

// A unit is the mean step between samples, and this share of white more...
#define FAINT_UNIT (2.0f / 255)
// ...but no more than this many steps more, for a picture that uses little of its range.
#define MOST_LIFT 3.0f
// Steps of over EDGE_STEP times a block's mean are an edge. The block counts for at most MOST_FROM_EDGE times the rest.
#define EDGE_STEP 4.0f
#define MOST_FROM_EDGE 16.0f
// As shares of white: a step that only noise, ringing or shading makes, and the mean step of a block with a sharp edge.
#define FAINT_STEP (2.5f / 255)
#define SHARP_BLOCK (3.0f / 255)
// Strong noise has few faint steps, and they are no evidence.
#define FEW_STEPS 12.0f
// Footage has a purity of 0.2 to 0.35, and up to 0.55 after the coarsest encoding. Drawings have 0.65 to 1.
#define PURITY_OF_FOOTAGE 0.55f
#define PURITY_OF_DRAWING 0.63f

typedef struct {
    float4 medians;      // The mean of each plane, and the larger of the next two, less any high edge.
    float light, colour; // The mean steps between samples of the first plane, and between quads of the others.
    float repeats;       // The share of the first plane's steps that are 0.
    float purity;        // The share of its faint steps that are 0, over two samples, as enlarging repeats each once.
} Block;

INLINE float8 count(int8 holds) {
    return as_float8(holds & as_int(1.0f));
}

INLINE float sum_of_four(float4 values) {
    const float2 pair = values.lo + values.hi;
    return pair.x + pair.y;
}

INLINE float sum_of_eight(float8 values) {
    return sum_of_four(values.lo + values.hi);
}

INLINE float8 sizes_of_eight(float8 values) {
    return as_float8(as_uint8(values) & 0x7fffffffu);
}

// NaN becomes -FLT_MAX.
INLINE float4 nearest_finite(float4 values) {
    const float4 raised = values > -FLT_MAX ? values : (float4)(-FLT_MAX);
    return raised < FLT_MAX ? raised : (float4)FLT_MAX;
}

// Returns the mean of a block of a colour plane, and the mean step between its quads.
INLINE float2 measure_colour(global const float *frame, PaddedPlane plane, int2 block) {
    const int left = 4 * block.x, top = 4 * block.y;
    float4 row = read_means(frame, plane, left, top), sum = 0.0f;
    float8 steps = 0.0f;
    UNROLL
    for (int y = 0; y < 4; y++) {
        const float4 below = read_means(frame, plane, left, top + y + 1);
        fetch_soon(quad_in(frame, plane, 1, left + 8 * SIDE, top + y));
        steps += sizes_of_eight((float8)(read_means(frame, plane, left + 1, top + y) - row, below - row));
        sum += row * (1.0f / 16);
        row = below;
    }
    return (float2)(sum_of_four(sum), sum_of_eight(steps) * (1.0f / 32));
}

// A row of a block, moved right by up to 2. A GPU reads many samples at once only from a multiple of that many on.
INLINE float8 row_at(global const float *first, int right) {
    if (SIDE_ITEMS == 1)
        return eight_at(first + right);
    global const float4 *fours = (global const float4 *)first;
    const float8 row = (float8)(fours[0], fours[1]);
    return right == 0   ? row
           : right == 1 ? (float8)(row.s1234, row.s567, fours[2].x)
                        : (float8)(row.s2345, row.s67, fours[2].xy);
}

// Higher steps count as 0.
INLINE float mean_step_below(global const float *first, int pitch, float limit) {
    float8 sum = 0.0f;
    NO_UNROLL // Or the whole block would wait in registers for `limit`, and AMD's GPUs have too few.
    for (int top = 0; top < SIDE; top += 4) {
        EACH_LONG(4, y) {
            global const float *start = first + (top + y) * pitch;
            const float8 row = row_at(start, 0);
            const float8 right = sizes_of_eight(row_at(start, 1) - row),
                         down = sizes_of_eight(row_at(start + pitch, 0) - row);
            sum += (right < limit ? right : (float8)0.0f) + (down < limit ? down : (float8)0.0f);
        }
    }
    return sum_of_eight(sum) * (0.5f / AREA);
}

kernel void measure_blocks(global const float *restrict ring, ulong frame, Colours planes, Range range,
                           global Block *restrict blocks, int2 block_count) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (at.x >= block_count.x || at.y >= block_count.y)
        return;
    const PaddedPlane plane = planes.of[0];
    global const float *first = ring + frame + plane.start + index_of(plane, SIDE * at.x, SIDE * at.y);
    // Floats may lie far above white.
    const float size = fabs(first[0]) + fabs(first[(SIDE - 1) * (plane.pitch + 1)]);
    const float faint_step = FAINT_STEP * (size > 4.0f * range.white ? 2.0f * size : range.white);
    float8 sum = 0.0f, steps = 0.0f, repeats = 0.0f, level = 0.0f, faint = 0.0f;
    EACH_LONG(SIDE, y) {
        global const float *start = first + y * plane.pitch;
        const float8 row = row_at(start, 0);
        fetch_soon(start + 8 * SIDE);
        sum += row * (1.0f / AREA);
        UNROLL
        for (int axis = 0; axis < 2; axis++) {
            const int down = axis * plane.pitch, right = 1 - axis;
            const float8 near = sizes_of_eight(row_at(start + down, right) - row),
                         far = sizes_of_eight(row_at(start + 2 * down, 2 * right) - row);
            steps += near;
            repeats += count(near == 0.0f);
            level += count(far <= 0.5f * range.quantum);
            faint += count(far < faint_step);
        }
    }
    const float2 u = COLOURS > 1 ? measure_colour(ring + frame, planes.of[1], at) : (float2)0.0f;
    const float2 v = COLOURS > 1 ? measure_colour(ring + frame, planes.of[2], at) : (float2)0.0f;
    Block block;
    block.light = sum_of_eight(steps) * (0.5f / AREA);
    block.colour = u.y > v.y ? u.y : v.y;
    block.repeats = sum_of_eight(repeats) * (0.5f / AREA);
    const float most = MOST_FROM_EDGE * mean_step_below(first, plane.pitch, EDGE_STEP * block.light);
    const float larger = block.light > block.colour ? block.light : block.colour, step = larger < most ? larger : most;
    block.medians = nearest_finite((float4)(sum_of_eight(sum), u.x, v.x, step));
    const float faint_count = sum_of_eight(faint);
    block.purity = sum_of_eight(level) / (faint_count > FEW_STEPS ? faint_count : FEW_STEPS);
    blocks[at.y * block_count.x + at.x] = block;
}

// Of the `count` least values, in each lane. It takes out the least until half are gone.
INLINE float4 lower_median(float4 values[16], int count) {
    float4 least;
    NO_UNROLL
    for (int taken = 0; 2 * taken < count; taken++) {
        least = INFINITY;
        EACH_OF(16, index) {
            const float4 value = values[index];
            values[index] = value > least ? value : least;
            least = value < least ? value : least;
        }
    }
    return least;
}

INLINE Block block_round(global const Block *blocks, int2 count, int2 cell, int index) {
    const int x = fold(2 * cell.x - 1 + index % 4, count.x, BORDER_CLAMP);
    return blocks[fold(2 * cell.y - 1 + index / 4, count.y, BORDER_CLAMP) * count.x + x];
}

// Of the blocks round a cell whose first plane lies within `reach` of the level. Flat ones, such as those of bars,
// count only where no others are `varied`.
OUT_OF_LINE float4 median_round(global const Block *blocks, int2 block_count, int2 cell, bool varied, float level,
                                float reach) {
    float4 values[16];
    int count = 0;
    EACH_LONG(16, index) {
        const float4 own = block_round(blocks, block_count, cell, index).medians;
        const bool counts = (!varied || own.w > 0.0f) && fabs(own.x - level) <= reach;
        values[index] = counts ? own : (float4)INFINITY;
        count += counts;
    }
    return lower_median(values, count);
}

// Writes the share of the networks' change that a frame gets: 1, but 0 for a drawing. Noise and encoders leave faint
// steps beside sharp edges, and renders and screens have none there.
INLINE void judge_frame(global const Block *blocks, int count, int stride, Range range, global float *share,
                        local float2 *sums) {
    const int item = get_local_id(1) * get_local_size(0) + get_local_id(0);
    float2 sum = 0.0f;
    for (int index = item * stride; index < count; index += JUDGES * stride) {
        const float sharpness = unit_range(blocks[index].light / (SHARP_BLOCK * range.white));
        sum += sharpness * (float2)(sharpness * blocks[index].purity, 1.0f);
    }
    sums[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item != 0 || get_group_id(0) + get_group_id(1) > 0)
        return;
    for (int other = 1; other < JUDGES; other++)
        sum += sums[other];
    // Sparse photon counts look like a drawing, and they are grey.
    const float purity = COLOURS > 1 && sum.y > 0.0f ? sum.x / sum.y : 0.0f;
    *share = 1.0f - unit_range((purity - PURITY_OF_FOOTAGE) / (PURITY_OF_DRAWING - PURITY_OF_FOOTAGE));
}

// A cell holds three levels and the unit; then the logarithm of its mean step, its repeats, and whether the first plane
// and the others vary at all. One row of work-groups comes before the cells, and the first of them judges the frame.
kernel void measure_cells(ulong start, int slot, global const Block *restrict blocks, int2 block_count, Range range,
                          global float8 *restrict cells, int2 cell_count, int judged, int stride,
                          global float *shares) {
    local float2 sums[JUDGES];
    judge_frame(blocks, get_group_id(0) + get_group_id(1) == 0 ? judged : 0, stride, range, shares + slot, sums);
    const int2 at = (int2)(get_global_id(0), get_global_id(1) - get_local_size(1));
    if (at.y < 0 || at.x >= cell_count.x || at.y >= cell_count.y)
        return;
    float light = 0.0f, colour = 0.0f, repeats = 0.0f, lowest = INFINITY, highest = -INFINITY;
    bool varied = false;
    EACH_LONG(16, index) {
        const Block block = block_round(blocks, block_count, at, index);
        varied |= block.medians.w > 0.0f;
        lowest = block.medians.x < lowest ? block.medians.x : lowest;
        highest = block.medians.x > highest ? block.medians.x : highest;
        light += block.light;
        colour += block.colour;
        repeats += block.light * block.repeats;
    }
    float4 median = median_round(blocks, block_count, at, varied, 0.0f, INFINITY);
    const float step = fmax(median.w, 0.0f), faint = FAINT_UNIT * range.white;
    const float unit = clamp(step + fmin(faint, MOST_LIFT * (step + range.quantum)), 1e-30f, 1e30f);
    // The colours are those of the surface that the level and the unit are of.
    if (COLOURS > 1 && highest - lowest > OTHER_SURFACE * unit)
        median.yz = median_round(blocks, block_count, at, varied, median.x, OTHER_SURFACE * unit).yz;
    const float size = clamp(log2((step + 0.25f * range.quantum) / faint), -6.0f, 6.0f) / 3.0f;
    cells[start + at.y * cell_count.x + at.x] =
        (float8)(median.xyz, unit, size, unit_range(repeats / light) * 2.0f, light != 0.0f, colour != 0.0f);
}
