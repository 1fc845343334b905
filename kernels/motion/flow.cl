// Flow: motion to a fraction of a sample, for each block of the first plane. Needs search.cl.

// Noise alone bends the costs by about this share of their size, so a step is trusted only beyond that.
#define CHANCE_CURVATURE 0.3f
#define LONGEST_STEP 0.75f

// To the lowest point of the paraboloid through the costs.
INLINE float2 step_downhill(const float costs[3][3]) {
    const float centre = costs[1][1];
    const float2 slope = 0.5f * (float2)(costs[1][2] - costs[1][0], costs[2][1] - costs[0][1]);
    float2 curvature = fmax((float2)(costs[1][2] + costs[1][0], costs[2][1] + costs[0][1]) - 2.0f * centre, 0.0f);
    const float most_twist = 0.9f * sqrt(curvature.x * curvature.y);
    const float twist = clamp(0.25f * (costs[0][0] + costs[2][2] - costs[0][2] - costs[2][0]), -most_twist, most_twist);
    curvature += CHANCE_CURVATURE * centre;
    const float2 step = (twist * slope.yx - curvature.yx * slope) / (curvature.x * curvature.y - twist * twist);
    // No cost is below 0, so a perfect match stays where it is.
    const float fall = -0.5f * (slope.x * step.x + slope.y * step.y);
    const float2 shortened = fall > centre ? step * sqrt(centre / fall) : step;
    return is_finite(shortened.x + shortened.y) ? clamp(shortened, -LONGEST_STEP, LONGEST_STEP) : (float2)0.0f;
}

// One block for each cell of `fine` and each neighbour (dimension 2). It takes the best of the three nearest whole
// vectors, and refines that.
kernel void find_flow(global const float *ring, FrameStarts starts, PaddedPlane plane, global const int2 *vectors,
                      MotionField field, global float2 *flow, MotionField fine) {
    DECLARE_EXCHANGE;
    const int2 cell = min((int2)(BLOCK_NUMBER, get_global_id(1)), (int2)(fine.columns, fine.rows) - 1);
    const int neighbour = get_global_id(2);
    ring += plane.start;
    PICK(ulong, other, starts.neighbours, neighbour);
    Match match;
    start_match(&match, ring + starts.current, ring + other, plane, cell, fine.log2_cell);
    const int2 side = 2 * (cell & 1) - 1;
    NO_UNROLL
    for (int guess = 0; guess < 3; guess++) {
        const int2 near = cell + (int2)(guess == 1 ? side.x : 0, guess == 2 ? side.y : 0);
        try_vector(&match, motion_of(vectors, field, neighbour, (int2)0, near * SIDE), guess ? RELUCTANCE : 1.0f,
                   exchange);
    }
    float costs[3][3];
    const int2 centre = measure_around(costs, &match, match.best, true, 1.0f / match.cost, exchange);
    if (IS_FIRST_ITEM && BLOCK_NUMBER < fine.columns && get_global_id(1) < fine.rows)
        flow[vector_index(fine, neighbour, cell)] = convert_float2(centre) + step_downhill(costs);
}
