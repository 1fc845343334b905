// Non-local means (nlm/common.cl) in tiles, for GPUs. No distance or weight ever reaches device memory.
//
// A work-group loads its tile once, and takes each item's block (nlm/gpu_block.cl) through the window. It is STRIPS
// rows of items one above the other, times SPLITS that share out the shifts.
//
// R           window radius
// STRIPS, SPLITS
// PASS_STEPS  the tile holds the window rows of this many steps of SHIFTS at a time

#define WINDOW (2 * R + 1)
#define WARPS (STRIPS * SPLITS)
#define SPAN (LANES * COLUMNS)
#define TILE_WIDTH (SPAN - 2 * P)
#define TILE_HEIGHT (STRIPS * ROWS)
#define STEPS ((WINDOW + SHIFTS - 1) / SHIFTS)
#define PASSES ((STEPS + PASS_STEPS - 1) / PASS_STEPS)
#define PASS_ROWS (PASS_STEPS * SHIFTS)

// The samples held in local memory. Columns are stored by their phase within a block, so that neighbouring items read
// neighbouring banks.
#define HELD_COLUMNS (SPAN + 2 * R)
#define HELD_ROWS (TILE_HEIGHT + 2 * P + PASS_ROWS - 1)
#define PHASE_PITCH ((HELD_COLUMNS + COLUMNS - 1) / COLUMNS)
#define PITCH (COLUMNS * PHASE_PITCH)
#define LAYER_SIZE (HELD_ROWS * PITCH)
#define HELD_SIZE (LAYERS * LAYER_SIZE)
// A warp takes this many reads for a held row, and does this many rows at a time. Repairing a float needs a branch,
// which ends a run of reads anyway.
#define WARP_READS ((HELD_COLUMNS + LANES - 1) / LANES)
#define READ_ROWS (PTX && !IS_FLOAT(SOURCE) ? ((HELD_ROWS + WARPS - 1) / WARPS + 1) / 2 : 1)
#define WRITE_ROWS ((TILE_HEIGHT + WARPS - 1) / WARPS)
// The same memory gathers the sums at the end.
#define SUMS_SIZE ((1 + JOINT) * TILE_HEIGHT * SPAN)

// Which row of LANES items this is. Taking it from lane 0 tells NVIDIA's compiler that it is the same in all of them.
INLINE int warp_index(void) {
    int warp = place_in_group().y;
#if PTX
    __asm__ volatile("shfl.sync.idx.b32 %0, %0, 0, 31, -1;" : "+r"(warp));
#endif
    return warp;
}

INLINE int held_column(int x) {
    return (x & (COLUMNS - 1)) * PHASE_PITCH + (x >> 2);
}

// Adds this item's share of the shifts of one pass. `corner` is the block's top left sample, `size` the plane's.
INLINE void add_pass(Block *block, local const float *held, int pass, int2 corner, int2 size, float limit,
                     float allowance, local float4 *exchange) {
    const int lane = place_in_group().x, strip = warp_index() % STRIPS, split = warp_index() / STRIPS;
    const int tasks = WINDOW * min(PASS_STEPS, STEPS - pass * PASS_STEPS);
    // Barriers need every item to make the same number of rounds.
    const int end = PTX ? tasks : (tasks + SPLITS - 1) / SPLITS * SPLITS + split;
    NO_UNROLL
    for (int task = split; task < end; task += SPLITS) {
        const int step = min(task, tasks - 1) / WINDOW, right = task % WINDOW;
        const int down = pass * PASS_ROWS + step * SHIFTS;

        float neighbours[LAYERS][PATCH_ROWS + SHIFTS - 1][COLUMNS], column_gates[COLUMNS];
        UNROLL
        for (int x = 0; x < COLUMNS; x++) {
            local const float *column = held + (strip * ROWS + step * SHIFTS) * PITCH + held_column(x + right) + lane;
            UNROLL
            for (int layer = 0; layer < LAYERS; layer++) {
                UNROLL
                for (int row = 0; row < PATCH_ROWS + SHIFTS - 1; row++)
                    neighbours[layer][row][x] = column[layer * LAYER_SIZE + row * PITCH];
            }
            const bool excluded = is_skipped(corner.x + x + right - R, size.x) || (!PTX && task >= tasks);
            column_gates[x] = excluded ? EXCLUDED : ALLOWANCE ? BIAS(limit) : 1.0f;
        }
        float row_gates[ROWS + SHIFTS - 1];
        UNROLL
        for (int row = 0; row < ROWS + SHIFTS - 1; row++)
            row_gates[row] = is_skipped(corner.y + row + down - R, size.y) ? EXCLUDED : 1.0f;

        UNROLL
        for (int shift = 0; shift < SHIFTS; shift++) {
            if (WINDOW % SHIFTS && shift == WINDOW % SHIFTS) { // The last step runs past the window from here on.
                UNROLL
                for (int x = 0; x < COLUMNS; x++)
                    column_gates[x] = down + shift < WINDOW ? column_gates[x] : EXCLUDED;
            }
            add_shift(block, neighbours, shift, row_gates, column_gates, limit, allowance, exchange);
        }
    }
}

// Fills `held` from (left, top) of the frame in `slot`. Reads come in long runs, so that their waits overlap.
INLINE void hold(local float *held, int job, int slot, int left, int top, float scale, SEARCH_PARAMS) {
    const int lane = place_in_group().x, warp = warp_index();
    UNROLL
    for (int layer = 0; layer < LAYERS; layer++) {
        Plane plane = layer_plane(job, layer, SEARCH_ARGS);
        WITH_FIXED_ARRAY(plane, (layer < FIRST_VALUE_LAYER ? GUIDE : SOURCE))
            NO_UNROLL
        for (int first_row = warp; first_row < HELD_ROWS; first_row += WARPS * READ_ROWS) {
            float values[READ_ROWS][WARP_READS];
            UNROLL
            for (int index = 0; index < READ_ROWS * WARP_READS; index++) {
                const int row = index / WARP_READS, read = index % WARP_READS;
                values[row][read] = layer_sample(layer, plane, slot, left + read * LANES + lane,
                                                 top + first_row + row * WARPS, scale, SEARCH_ARGS);
            }
            local float *place = held + layer * LAYER_SIZE + first_row * PITCH + held_column(lane);
            UNROLL
            for (int index = 0; index < READ_ROWS * WARP_READS; index++) {
                const int row = index / WARP_READS, read = index % WARP_READS;
                if (read * LANES + lane < HELD_COLUMNS && first_row + row * WARPS < HELD_ROWS)
                    place[row * WARPS * PITCH + read * LANES / COLUMNS] = values[row][read];
            }
        }
    }
}

// `centre` is the held sample at the top of the block's first column, less the lane.
INLINE void start_block(Block *block, local const float *centre) {
    UNROLL
    for (int x = 0; x < COLUMNS; x++) {
        UNROLL
        for (int layer = 0; layer < LAYERS; layer++) {
            UNROLL
            for (int row = 0; row < PATCH_ROWS; row++)
                block->centre[layer][row][x] = centre[layer * LAYER_SIZE + row * PITCH + held_column(x + R)];
        }
        UNROLL
        for (int row = 0; row < ROWS; row++) {
            block->weight_sum[row][x] = 0.0f;
            UNROLL
            for (int member = 0; member < JOINT; member++)
                block->change_sum[member][row][x] = 0.0f;
        }
    }
}

// Adds up the splits' sums in a fixed order: a plane of weights, then one of changes for each member.
INLINE void gather_sums(local float4 *sums, const Block *block) {
    const int strip = warp_index() % STRIPS, split = warp_index() / STRIPS;
    NO_UNROLL
    for (int turn = 0; turn < SPLITS; turn++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (turn == split) {
            UNROLL
            for (int index = 0; index < (1 + JOINT) * ROWS; index++) {
                const int kind = index / ROWS, row = index % ROWS;
                const float *own = kind ? block->change_sum[kind - 1][row] : block->weight_sum[row];
                local float4 *sum = sums + (kind * TILE_HEIGHT + strip * ROWS + row) * LANES + place_in_group().x;
                *sum = (float4)(own[0], own[1], own[2], own[3]) + (turn ? *sum : (float4)0.0f);
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void write_tile(local const float *sums, int job, int2 origin, float scale, SEARCH_PARAMS) {
    const float unbias = FLUSH ? 0x1p64f : 1.0f; // Division is slow near the smallest floats.
    const int lane = place_in_group().x, warp = warp_index();
    NO_UNROLL
    for (int member = 0; member < JOINT; member++) {
        Plane plane = planes[jobs[job].planes[member]];
        float stored[WRITE_ROWS * COLUMNS];
        WITH_FIXED_ARRAY(plane, SOURCE)
            UNROLL
        for (int index = 0; index < WRITE_ROWS * COLUMNS; index++)
            stored[index] =
                current_sample(plane, min(origin.x + index % COLUMNS * LANES + lane, plane.width - 1),
                               min(origin.y + index / COLUMNS * WARPS + warp, plane.height - 1), SEARCH_ARGS);
        UNROLL
        for (int index = 0; index < WRITE_ROWS * COLUMNS; index++) {
            const int column = index % COLUMNS * LANES + lane, row = index / COLUMNS * WARPS + warp;
            const int x = origin.x + column, y = origin.y + row;
            local const float *sum = sums + row * SPAN + P + column;
            if (column < TILE_WIDTH && row < TILE_HEIGHT && x < plane.width && y < plane.height)
                write_result(plane, x, y, stored[index],
                             unbias * sum[(1 + member) * TILE_HEIGHT * SPAN] / (unbias * *sum), scale, SEARCH_ARGS);
        }
    }
}

#define MEMORY_SIZE ((HELD_SIZE > SUMS_SIZE ? HELD_SIZE : SUMS_SIZE) / COLUMNS)
#define EXCHANGE_SIZE (PTX ? 1 : WARPS * ROWS * EXCHANGE_PITCH / COLUMNS)

kernel __attribute__((reqd_work_group_size(LANES, WARPS, 1))) void nlm_tiles(SEARCH_PARAMS) {
    local float4 memory[MEMORY_SIZE], exchanges[EXCHANGE_SIZE];
    int2 tile;
    const int job = find_tile(jobs, &tile);
    const float scale = lane_of(search.scales, job), allowance = ALLOWANCE ? lane_of(search.allowances, job) : 0.0f;
    if (scale == 0.0f)
        return;
    const int lane = place_in_group().x, strip = warp_index() % STRIPS;
    const int2 size = (int2)(planes[jobs[job].planes[0]].width, planes[jobs[job].planes[0]].height);
    const int2 origin = tile * (int2)(TILE_WIDTH, TILE_HEIGHT);
    const int2 corner = origin + (int2)(lane * COLUMNS - P, strip * ROWS);
    const float limit = lane_of(search.limits, job);
    local float *held = (local float *)memory;
    local float4 *exchange = exchanges + (PTX ? 0 : warp_index() * ROWS * EXCHANGE_PITCH / COLUMNS + REACH + lane);

    // The first pass is the one that holds the block itself.
    const int first_pass = R / PASS_ROWS;
    Block block;
    NO_UNROLL
    for (int round = 0; round < (search.before + 1 + search.after) * PASSES; round++) {
        const int pass = (first_pass + round) % PASSES;
        barrier(CLK_LOCAL_MEM_FENCE);
        hold(held, job, searched_slot(search, round / PASSES), origin.x - P - R, origin.y - P - R + pass * PASS_ROWS,
             scale, SEARCH_ARGS);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (round == 0)
            start_block(&block, held + (strip * ROWS + R % PASS_ROWS) * PITCH + lane);
        add_pass(&block, held, pass, corner, size, limit, allowance, exchange);
    }
    gather_sums(memory, &block);
    write_tile(held, job, origin, scale, SEARCH_ARGS);
}
