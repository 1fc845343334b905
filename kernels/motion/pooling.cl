// Pools each block's vector with those round it. Where a picture is flat, the best match is that of its noise, and a
// frame that is moved by it averages less of the noise away. Needs lanes.cl and flow.cl. training/motion.py has the
// same formulas.

// Two vectors are alike while their squared distance is under this share of their doubts.
#define ALIKE 0.1f
// Another block's guess has this share of a block's own doubt too, or a logo or a hot pixel would hold all round it.
#define SHARED_DOUBT 0.1f

// Moves `centre` to the mean of 3x3 guesses that are `step` cells apart. A guess counts less the more it is in doubt,
// and the further off it lies. So a block with detail keeps its own motion, and a flat one takes that round it.
INLINE void pool(Floats centre[2], const Floats own[GUESS_PARTS], global const float *guesses, FlowFields fields,
                 int2 cell, int step) {
    Floats sums[2] = {0.0f, 0.0f}, weights[2] = {0.0f, 0.0f};
    EACH_OF(9, near) {
        const int x = cell.x + step * (near % 3 - 1);
        const int y = fold(cell.y + step * (near / 3 - 1), fields.rows, BORDER_CLAMP);
        const Ints is_there = x + LANE_NUMBERS >= 0 && x + LANE_NUMBERS < fields.columns;
        Floats apart[2], doubts[2], unlike = ALIKE;
        EACH_OF(2, axis) {
            apart[axis] = FLOATS_AT(guesses + guess_index(fields, axis, x, y)) - centre[axis];
            doubts[axis] = FLOATS_AT(guesses + guess_index(fields, 2 + axis, x, y));
            unlike += apart[axis] * apart[axis] * inverse(doubts[axis] + own[2 + axis]);
        }
        EACH_OF(2, axis) {
            const Floats weight = inverse((doubts[axis] + SHARED_DOUBT * own[2 + axis]) * (unlike * unlike));
            sums[axis] += is_there ? weight * apart[axis] : (Floats)0.0f;
            weights[axis] += is_there ? weight : (Floats)0.0f;
        }
    }
    EACH_OF(2, axis)
        centre[axis] += sums[axis] / weights[axis];
}

// One lane for each cell and each way (dimension 2).
kernel void pool_flow(global const float *restrict guesses, Ways ways, global float4 *restrict flows,
                      FlowFields fields) {
    const int2 cell = (int2)(ITEM_LEFT, get_global_id(1));
    if (cell.x >= fields.columns || cell.y >= fields.rows)
        return;
    const int number = get_global_id(2);
    PICK(Way, way, ways.of, number);
    guesses = GUESSES_OF(guesses, fields, number);
    Floats own[GUESS_PARTS];
    EACH_OF(GUESS_PARTS, part)
        own[part] = FLOATS_AT(guesses + guess_index(fields, part, cell.x, cell.y));
    Floats centre[2] = {own[0], own[1]};
    NO_UNROLL
    for (int step = 1; step <= 2; step++)
        pool(centre, own, guesses, fields, cell, step);
    flows += flow_index(fields, way.place, way.slot, cell);
    EACH_LANE(lane)
        if (cell.x + lane < fields.columns)
            flows[lane] = (float4)(FLOAT_IN(centre[0], lane), FLOAT_IN(centre[1], lane), FLOAT_IN(own[4], lane), 0.0f);
}
