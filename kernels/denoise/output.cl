// The denoiser's way out: from a stage's float planes to the caller's format. Needs balance.cl and seen.cl.
//
// SOURCE     encoding of the frames
// HAS_ALPHA  1 if RGB has a fourth plane that is alpha

#define DITHER_NONE 0
#define DITHER_ALL 1
// Where the result is so smooth that rounding would leave bands. The pattern stays, and so adds no flicker.
#define DITHER_SMOOTH 2
// The rise across an item's rows, along both diagonals, in code values.
#define MOST_SMOOTH_RISE 1.2f
// The pattern there leaves out this much at each end, so that flat areas get no scattered dots.
#define DEAD_ZONE 0.1f

// From 0 to 1, spread evenly in every small area: the fractions of a lattice with irrational steps. The frame's balance
// is as good as a random number, and shifts the pattern, so that it is even over time too.
INLINE float dither_at(int2 at, float balance) {
    const uint mixed = as_uint(balance) * 2654435761u, phase = (mixed ^ mixed >> 15) * 2246822519u;
    return ((uint)at.x * 3242174889u + (uint)at.y * 2447445414u + phase >> 8) * 0x1p-24f;
}

// The dither for an item's rows.
INLINE int choose_dither(global const float *result, PaddedPlane plane, int x, int dither) {
    if (WRITES_FLOATS(SOURCE) || dither != DITHER_SMOOTH)
        return dither;
    global const float *upper = result + plane.start + index_of(plane, 0, ITEM_TOP);
    global const float *lower =
        result + plane.start + index_of(plane, 0, fold(ITEM_TOP + 3, plane.height, BORDER_CLAMP));
    const int left = fold(x - 2, plane.width, BORDER_CLAMP), right = fold(x + 2, plane.width, BORDER_CLAMP);
    return fabs(lower[right] - upper[left]) + fabs(lower[left] - upper[right]) < MOST_SMOOTH_RISE ? dither
                                                                                                  : DITHER_NONE;
}

#define SHOW_SPLIT 1
#define SHOW_NOISE 2

typedef struct {
    float keep, mid_grey;
    int show, dither;
    float to_units; // A factor that keeps the square of a change in range.
} Finish;

// Writes a sample less what was removed. Returns the square of what the result loses, times `to_units`.
INLINE float write_result(global uchar *target, Plane plane, int2 at, float stored, float removed, float balance,
                          Finish options, int dither) {
    removed *= 1.0f - options.keep;
    if (!WRITES_FLOATS(SOURCE) && dither == DITHER_ALL)
        removed = -floor(dither_at(at, balance) - removed);
    if (!WRITES_FLOATS(SOURCE) && dither == DITHER_SMOOTH)
        removed += (1.0f - 2.0f * DEAD_ZONE) * (0.5f - dither_at(at, 0.0f));
    const float result = stored - removed;
    const float shown = options.show == SHOW_NOISE                             ? options.mid_grey + removed
                        : options.show == SHOW_SPLIT && at.x < plane.width / 2 ? stored
                                                                               : result;
    write_sample(target, SOURCE, plane, at.x, at.y, stored, shown);
    const float loss = (stored - (WRITES_FLOATS(SOURCE) ? result : (int)rounded_up(plane, result))) * options.to_units;
    return is_finite(loss) ? loss * loss : 0.0f;
}

// Writes one sum of squared losses for each work-group.
INLINE void add_losses(local float *items, float loss, bool is_wanted, global float *losses) {
    const int item = get_local_id(1) * get_local_size(0) + get_local_id(0);
    items[item] = loss;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item == 0 && is_wanted) {
        float4 total = 0.0f;
        UNROLL
        for (int index = 0; index < GROUP_ITEMS / 4; index++)
            total += vload4(index, items);
        losses[get_group_id(1) * get_num_groups(0) + get_group_id(0)] = (total.x + total.y) + (total.z + total.w);
    }
}

#define OUTPUT_PARAMS                                                                                                  \
    global const uchar *source, ulong source_offset, constant Plane *planes, int mask, global uchar *target,           \
        global const float *ring, global const float *frames, ulong frame, constant PaddedPlane *padded,               \
        global const float *result, global const float *removed, global const float4 *squares, int stride,             \
        Balancings balancings, Finish options, global float *losses, int losses_stride
#define BALANCED_AT(index, how, at)                                                                                    \
    balanced_at(ring, frames, frame, padded[index], removed, squares + (index)*stride, how, at)

// Those that are in the mask, by dimension 2.
kernel void write_planes(OUTPUT_PARAMS) {
    local float items[GROUP_ITEMS];
    const int x = get_global_id(0), index = get_global_id(2);
    const Plane plane = planes[index];
    const bool is_wanted = mask >> index & 1;
    float loss = 0.0f;
    if (is_wanted && x < plane.width && ITEM_TOP < plane.height) {
        PICK(Balancing, how, balancings.balancing, index);
        const int dither = choose_dither(result, padded[index], x, options.dither);
        float stored[ITEM_ROWS], taken[ITEM_ROWS];
        EACH_ITEM_ROW(row) {
            const int y = min(ITEM_TOP + row, plane.height - 1);
            stored[row] = stored_sample(source + source_offset, SOURCE, plane, x, y);
            taken[row] = BALANCED_AT(index, how, ((int2)(x, y)));
        }
        EACH_ITEM_ROW(row)
            if (ITEM_TOP + row < plane.height)
                loss += write_result(target, plane, (int2)(x, ITEM_TOP + row), stored[row], taken[row],
                                     squares[index * stride].x, options, dither);
    }
    add_losses(items, loss, is_wanted, losses + index * losses_stride);
}

// Whether a sample of RGB that is 0 shows nothing: it is transparent, or its plane is 0 all round it.
INLINE bool is_empty(global const uchar *frame, constant Plane *planes, int index, int2 at) {
    if (HAS_ALPHA && stored_sample(frame, SOURCE, planes[3], at.x, at.y) == 0.0f)
        return true;
    bool all_zero = true;
    NO_UNROLL
    for (int near = 0; near < 9 && all_zero; near++)
        all_zero = extended_sample(frame, SOURCE, planes[index], BORDER_CLAMP, at.x + near % 3 - 1,
                                   at.y + near / 3 - 1) == 0.0f;
    return all_zero;
}

// The planes G, B and R that are in the mask, from the opponents. Only the change is converted, so where there is none
// a sample keeps its bits.
kernel void write_rgb(OUTPUT_PARAMS, float4 green, float4 blue, float4 red, float white) {
    local float items[3][GROUP_ITEMS];
    const int x = get_global_id(0);
    float loss[3] = {0.0f, 0.0f, 0.0f};
    const bool is_wanted = x < planes[0].width && ITEM_TOP < planes[0].height;
    const int dither = is_wanted ? choose_dither(result, padded[0], x, options.dither) : DITHER_NONE;
    for (int y = ITEM_TOP; y < min(ITEM_TOP + ITEM_ROWS, planes[0].height) && x < planes[0].width; y++) {
        const int2 at = (int2)(x, y);
        const float4 taken =
            (float4)(BALANCED_AT(0, balancings.balancing[0], at), BALANCED_AT(1, balancings.balancing[1], at),
                     BALANCED_AT(2, balancings.balancing[2], at), 0.0f);
        UNROLL
        for (int index = 0; index < 3; index++) {
            const float4 parts = taken * (index == 0 ? green : index == 1 ? blue : red);
            if (!(mask >> index & 1))
                continue;
            const float stored = stored_sample(source + source_offset, SOURCE, planes[index], x, y);
            const bool stays = stored == 0.0f && is_empty(source + source_offset, planes, index, at);
            const float own = stays ? 0.0f : light_removed(stored, parts.x + parts.y + parts.z, white);
            loss[index] += write_result(target, planes[index], at, stored, own, squares[0].x, options, dither);
        }
    }
    UNROLL
    for (int index = 0; index < 3; index++)
        add_losses(items[index], loss[index], true, losses + index * losses_stride);
}
