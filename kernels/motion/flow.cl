// Flow: motion to a fraction of a sample, for each block of the first plane. Each vector comes with the mismatch, the
// deviation of the differences that it leaves. Needs search.cl. training/motion.py has the same formulas.
//
// GUESS_PARTS   the floats of a guess
// GUESS_MARGIN  the floats that pooling.cl may read beyond a row

// Noise alone bends the costs by about this share of their size, so a step is trusted only beyond that.
#define CHANCE_CURVATURE 0.12f
#define LONGEST_STEP 0.75f
// A doubt lies between this and its inverse.
#define LEAST_DOUBT 1e-3f

// The fields of flow lie as [offset][slot of the ring][row][column].
typedef struct {
    int columns, rows, slots;
    int backward, forward; // The places among the offsets of -1 and +1.
    int unused;
} FlowFields;

// From the frame in a slot of the ring to that at an offset, which has a place among the offsets.
typedef struct {
    ulong from, to; // Where both start.
    int slot, offset, place;
    int unused;
} Way;

// Those of a launch.
typedef struct {
    Way of[MAX_NEIGHBOURS];
} Ways;

INLINE ulong flow_index(FlowFields fields, int place, int slot, int2 cell) {
    const int x = fold(cell.x, fields.columns, BORDER_CLAMP), y = fold(cell.y, fields.rows, BORDER_CLAMP);
    return (((ulong)place * fields.slots + slot) * fields.rows + y) * fields.columns + x;
}

// A guess is what one block shows by itself: its vector, its doubt along each axis, and its mismatch. A doubt is the
// cost that is left, over the curvature of the costs. They lie as [way][part][row][column], between two margins.
#define GUESSES_OF(guesses, fields, way) ((guesses) + GUESS_MARGIN + guess_index(fields, GUESS_PARTS * (way), 0, 0))

INLINE int guess_index(FlowFields fields, int part, int x, int y) {
    return (part * fields.rows + y) * fields.columns + x;
}

INLINE float2 curvature_of(const float costs[3][3]) {
    const float2 bend = (float2)(costs[1][2] + costs[1][0], costs[2][1] + costs[0][1]) - 2.0f * costs[1][1];
    return bend > 0.0f ? bend : (float2)0.0f;
}

// The step to the lowest point of the paraboloid through the costs, and the cost there.
INLINE float3 step_downhill(const float costs[3][3]) {
    const float centre = costs[1][1];
    const float2 slope = 0.5f * (float2)(costs[1][2] - costs[1][0], costs[2][1] - costs[0][1]);
    float2 curvature = curvature_of(costs);
    const float most_twist = 0.9f * sqrt(curvature.x * curvature.y);
    float twist = 0.25f * (costs[0][0] + costs[2][2] - costs[0][2] - costs[2][0]);
    twist = twist > most_twist ? most_twist : twist < -most_twist ? -most_twist : twist;
    curvature += CHANCE_CURVATURE * centre;
    const float2 step = (twist * slope.yx - curvature.yx * slope) / (curvature.x * curvature.y - twist * twist);
    // No cost is below 0, so a perfect match stays where it is.
    const float fall = -0.5f * (slope.x * step.x + slope.y * step.y);
    const float2 shortened = fall > centre ? step * sqrt(centre / fall) : step;
    if (!is_finite(shortened.x + shortened.y))
        return (float3)(0.0f, 0.0f, centre);
    return (float3)(clamp(shortened, -LONGEST_STEP, LONGEST_STEP), fall < centre ? centre - fall : 0.0f);
}

INLINE int2 nearest_whole(float2 values) {
    return (int2)((int)(values.x + 8192.5f), (int)(values.y + 8192.5f)) - 8192;
}

// One block for each cell and each way (dimension 2). That to an adjacent frame starts from the best of the three
// nearest whole vectors. One that leads further starts from no motion, or from the sum of its steps.
kernel void find_flow(global const float *ring, Ways ways, PaddedPlane plane, global const int2 *vectors,
                      MotionField field, global const int *cuts, global const float4 *flows, FlowFields fields,
                      global float *guesses) {
    DECLARE_EXCHANGE;
    const int2 cell = min((int2)(BLOCK_NUMBER, get_global_id(1)), (int2)(fields.columns, fields.rows) - 1);
    const int number = get_global_id(2);
    ring += plane.start;
    PICK(Way, way, ways.of, number);
    const int direction = way.offset > 0 ? 1 : -1, distance = direction * way.offset;

    float2 steps = 0.0f;
    int is_cut = 0;
    for (int step = 0; step < distance; step++) {
        const int from = (way.slot + fields.slots + direction * step) % fields.slots;
        is_cut |= cuts[direction > 0 ? (from + 1) % fields.slots : from];
        if (distance > 1)
            steps += flows[flow_index(fields, direction > 0 ? fields.forward : fields.backward, from,
                                      cell + nearest_whole(steps / SIDE))]
                         .xy;
    }

    Match match;
    start_match(&match, ring + way.from, ring + way.to, plane, cell, 3, exchange);
    const int2 side = 2 * (cell & 1) - 1;
    int2 tries[3];
    EACH_OF(3, turn) {
        const int2 near = (cell >> 1) + (int2)(turn == 1 ? side.x : 0, turn == 2 ? side.y : 0);
        tries[turn] = field.columns ? vectors[vector_index(field, number, near)]
                      : turn        ? nearest_whole(steps)
                                    : (int2)0;
    }
    const int2 differences = (tries[0] ^ tries[1]) | (tries[0] ^ tries[2]);
    const bool is_unopposed = (differences.x | differences.y) == 0;
    NO_UNROLL
    for (int turn = 0; turn < (field.columns ? 3 : 2); turn++)
        try_vector(&match,
                   turn == 0   ? tries[0]
                   : turn == 1 ? tries[1]
                               : tries[2],
                   turn ? RELUCTANCE : 1.0f, is_unopposed, exchange);
    float costs[3][3];
    const int2 centre = measure_around(costs, &match, match.best, exchange);
    const float3 step = step_downhill(costs);
    const float mismatch = sqrt(step.z) / (MATCH_SIDE * match.scale);
    if (!IS_FIRST_ITEM || BLOCK_NUMBER >= fields.columns || get_global_id(1) >= fields.rows)
        return;
    float2 doubts = step.z / curvature_of(costs);
    doubts = doubts < 1.0f / LEAST_DOUBT ? doubts : (float2)(1.0f / LEAST_DOUBT);
    doubts = doubts > LEAST_DOUBT ? doubts : (float2)LEAST_DOUBT;
    const float guess[GUESS_PARTS] = {centre.x + step.x, centre.y + step.y, doubts.x, doubts.y,
                                      is_cut || !is_finite(mismatch) ? INFINITY : mismatch};
    EACH_OF(GUESS_PARTS, part)
        GUESSES_OF(guesses, fields, number)[guess_index(fields, part, cell.x, cell.y)] = guess[part];
}
