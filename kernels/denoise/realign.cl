// Where tissue heaves, the errors of the links between groups add up. So each member of a window is compared directly
// with the frame's own group, on the finest scale, where a patch is one block. Needs groups.cl and steps.cl.

// The variance of those errors, in samples.
#define LINK_ERROR 0.6f
// The reference's noise adds to its squared gradients, so a step falls short. This saves a turn.
#define OVERSTEP 1.5f

// A member's block for a patch, moved by `apart`. `weights` are 1 where it was in view.
INLINE void load_patch(Row rows[SIDE], Row weights[SIDE], int index, Scale scale, ulong scales_start, int2 patch,
                       int2 apart, WINDOW_PARAMS) {
    const Warp warp = in_scale(warp_of_patch(placings + (long)index * patches.x * patches.y, patches, patch), scale);
    weigh_view(weights, members[index].count > 0.0f ? 1.0f : 0.0f, scale.plane, patch * SIDE, warp.shift, 0.0f);
    load_warped(rows, groups + members[index].start + scales_start + scale.plane.start, scale.plane,
                patch * SIDE + apart, warp);
}

// Called once for each axis: Intel's compiler would leave a loop over them, and so the gradients, in memory.
INLINE void load_gradient(Row gradient[SIDE], int index, Scale scale, ulong scales_start, int2 patch, int2 way,
                          local float *exchange, WINDOW_PARAMS) {
    Row behind[SIDE], weights[SIDE];
    load_patch(gradient, weights, index, scale, scales_start, patch, way, WINDOW_ARGS);
    load_patch(behind, weights, index, scale, scales_start, patch, -way, WINDOW_ARGS);
    subtract_centred(gradient, behind, 0.25f, exchange);
}

// The reference is the member `own`, which does not move. Each patch has these blocks of it.
enum { SAMPLES, IN_VIEW, ACROSS, DOWN, REFERENCE_BLOCKS };

INLINE long reference_at(int2 patches, int2 patch, int block, int row) {
    return ((((long)patch.y * REFERENCE_BLOCKS + block) * SIDE + row) * patches.x + patch.x) * SIDE;
}

// One block for each patch.
kernel void find_references(WINDOW_PARAMS, int own, Scale scale, ulong scales_start, global float *references) {
    DECLARE_EXCHANGE;
    const int2 patch = min((int2)(BLOCK_NUMBER, get_global_id(1)), patches - 1);
    Row samples[SIDE], in_view[SIDE], across[SIDE], down[SIDE];
    load_gradient(across, own, scale, scales_start, patch, (int2)(1, 0), exchange, WINDOW_ARGS);
    load_gradient(down, own, scale, scales_start, patch, (int2)(0, 1), exchange, WINDOW_ARGS);
    load_patch(samples, in_view, own, scale, scales_start, patch, (int2)0, WINDOW_ARGS);
    if (BLOCK_NUMBER >= patches.x || get_global_id(1) >= patches.y)
        return;
    EACH_ROW(row) {
        ROW_AT(references + reference_at(patches, patch, SAMPLES, row)) = samples[row];
        ROW_AT(references + reference_at(patches, patch, IN_VIEW, row)) = in_view[row];
        ROW_AT(references + reference_at(patches, patch, ACROSS, row)) = across[row];
        ROW_AT(references + reference_at(patches, patch, DOWN, row)) = down[row];
    }
}

// One block for each patch. Writes a comparison for each other member.
kernel void compare_members(WINDOW_PARAMS, int own, Scale scale, ulong scales_start, global const float *references,
                            global const float *totals, global float8 *comparisons) {
    DECLARE_EXCHANGE;
    const int2 patch = min((int2)(BLOCK_NUMBER, get_global_id(1)), patches - 1);
    const int others = HEAVES(totals) ? member_count - 1 : 0;
    Row reference[SIDE], in_view[SIDE], gradients[2][SIDE], rows[SIDE];
    EACH_ROW(row) {
        reference[row] = ROW_AT(references + reference_at(patches, patch, SAMPLES, row));
        in_view[row] = ROW_AT(references + reference_at(patches, patch, IN_VIEW, row));
        gradients[0][row] = ROW_AT(references + reference_at(patches, patch, ACROSS, row));
        gradients[1][row] = ROW_AT(references + reference_at(patches, patch, DOWN, row));
    }
    NO_UNROLL
    for (int other = 0; other < others; other++) {
        const int index = other + (other >= own);
        Row weights[SIDE], errors[SIDE], across[SIDE], down[SIDE];
        load_patch(rows, weights, index, scale, scales_start, patch, (int2)0, WINDOW_ARGS);
        EACH_ROW(row) {
            weights[row] *= in_view[row];
            errors[row] = weights[row] > 0.0f ? reference[row] - rows[row] : (Row)0.0f;
            across[row] = weights[row] > 0.0f ? gradients[0][row] : (Row)0.0f;
            down[row] = weights[row] > 0.0f ? gradients[1][row] : (Row)0.0f;
        }
        const float sum = mean_of(errors, exchange), mean = sum / mean_of(weights, exchange);
        EACH_ROW(row)
            errors[row] -= mean * weights[row];
        const float8 sums = compare_blocks(errors, across, down, across, down, exchange);
        if (IS_FIRST_ITEM && BLOCK_NUMBER < patches.x && get_global_id(1) < patches.y)
            comparisons[((long)index * patches.y + patch.y) * patches.x + patch.x] = sums;
    }
}

// One item for each patch and each member (dimension 2).
kernel void move_members(global const float8 *comparisons, global const float *totals, int own, global float2 *placings,
                         int2 patches) {
    const int2 patch = (int2)(get_global_id(0), get_global_id(1));
    const long start = (long)get_global_id(2) * patches.x * patches.y;
    if (HEAVES(totals) && get_global_id(2) != own && patch.x < patches.x && patch.y < patches.y)
        placings[start + patch.y * patches.x + patch.x] +=
            OVERSTEP * step_of_patch(comparisons + start, patches, patch, LINK_ERROR);
}
