// Pools each block's vector with those round it. Where a picture is flat, the best match is that of its noise,
// and a frame that is moved by it averages less of the noise away. A guess counts less the more it is in doubt, and the
// further off it lies. So a block with detail keeps its own motion, and a flat one takes that round it. Needs
// refining.cl.

// Another block's guess has this share of a block's own doubt too, or a logo or a hot pixel would hold all round it.
#define SHARED_DOUBT 0.1f

// Moves `centre` to the mean of 3x3 guesses that are `step` cells apart.
INLINE void pool(Floats centre[2], const Floats own_doubts[2], global const float *guesses, FlowFields fields,
                 int2 cell, int step, float alike) {
    Floats sums[2] = {0.0f, 0.0f}, weights[2] = {0.0f, 0.0f};
    EACH_LONG(9, near) {
        const int2 at = cell + step * (int2)(near % 3 - 1, near / 3 - 1);
        Floats apart[2], doubts[2], unlike = alike;
        EACH_OF(2, axis) {
            apart[axis] = part_at(guesses, fields, GUESS_VECTOR + axis, at.x, at.y) - centre[axis];
            doubts[axis] = part_at(guesses, fields, GUESS_DOUBT + axis, at.x, at.y);
            unlike += apart[axis] * apart[axis] * inverse(doubts[axis] + own_doubts[axis]);
        }
        EACH_OF(2, axis) {
            const Floats weight = inverse((doubts[axis] + SHARED_DOUBT * own_doubts[axis]) * (unlike * unlike));
            sums[axis] += are_columns(fields, at.x) ? weight * apart[axis] : (Floats)0.0f;
            weights[axis] += are_columns(fields, at.x) ? weight : (Floats)0.0f;
        }
    }
    EACH_OF(2, axis)
        centre[axis] += sums[axis] * inverse(weights[axis]);
}

// `cuts` has a flag for each slot whose frame begins a scene.
INLINE bool crosses_cut(Way way, global const int *cuts, int slots) {
    int any = 0;
    for (int step = min(way.offset, 0); step < max(way.offset, 0); step++)
        any |= cuts[(way.slot + slots + step + 1) % slots];
    return any;
}

// One lane for each cell and each way. Two vectors are `alike` while their squared distance is under that share of
// their doubts.
kernel void pool_flow(Ways ways, global const float *restrict guesses, global const int *restrict cuts,
                      global float4 *restrict flows, FlowFields fields, float alike) {
    const int2 cell = (int2)(ITEM_LEFT, get_global_id(1));
    if (cell.x >= fields.columns || cell.y >= fields.rows)
        return;
    guesses = PARTS_OF(guesses, fields, GUESS_PARTS);
    Floats own[GUESS_PARTS];
    EACH_OF(GUESS_PARTS, part)
        own[part] = part_at(guesses, fields, part, cell.x, cell.y);
    PICK(Way, way, ways.of, get_global_id(2));
    own[GUESS_MISMATCH] = crosses_cut(way, cuts, fields.slots) ? (Floats)INFINITY : own[GUESS_MISMATCH];
    EACH_LONG(2, turn)
        pool(own + GUESS_VECTOR, own + GUESS_DOUBT, guesses, fields, cell, turn ? 3 : 1, alike);
    flows += flow_index(fields, way.place, way.slot, cell);
    EACH_LANE(lane)
        if (cell.x + lane < fields.columns)
            flows[lane] = (float4)(FLOAT_IN(own[GUESS_VECTOR], lane), FLOAT_IN(own[GUESS_VECTOR + 1], lane),
                                   FLOAT_IN(own[GUESS_MISMATCH], lane), 0.0f);
}
