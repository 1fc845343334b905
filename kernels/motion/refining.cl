// Steps from each block's whole vector to the least error of the 3x3 blocks round it, as far as they move alike. Needs
// comparison.cl.
//
// GUESS_PARTS  the floats of a guess

// The first part of each. A doubt, for each axis, is the error that is left over the bend.
#define GUESS_VECTOR 0
#define GUESS_DOUBT 2
#define GUESS_MISMATCH 4

// Of a block that shares a side. One that shares a corner has its square.
#define NEAR_WEIGHT 0.25f
// One with this many times the block's own error counts half, as it may show a lamp or something that moves otherwise.
#define OTHER_ERROR 8.0f
// Noise alone bends the errors by about this share of their size, so a step is trusted only beyond that.
#define CHANCE_CURVATURE 0.04f
// A doubt lies between this and its inverse.
#define LEAST_DOUBT 1e-3f

// The cell's own vector and unit, and the weighted means of the other terms, taken about that vector.
INLINE void gather_terms(Floats means[TERM_PARTS], global const float *terms, FlowFields fields, int2 cell) {
    EACH_OF(TERM_PARTS, part)
        means[part] =
            part < TERM_BEND || part == TERM_UNIT ? part_at(terms, fields, part, cell.x, cell.y) : (Floats)0.0f;
    const Floats to_others =
        1.0f / (OTHER_ERROR * limited(part_at(terms, fields, TERM_ERROR, cell.x, cell.y), 1e-20f, INFINITY));
    Floats weights = 0.0f;
    EACH_LONG(9, near) {
        const int2 step = (int2)(near % 3 - 1, near / 3 - 1), at = cell + step;
        Floats own[TERM_PARTS], apart[2];
        EACH_OF(TERM_PARTS, part)
            own[part] = part_at(terms, fields, part, at.x, at.y);
        EACH_OF(2, axis)
            apart[axis] = means[TERM_VECTOR + axis] - own[TERM_VECTOR + axis];
        EACH_OF(2, axis) {
            const Floats change = own[TERM_BEND + axis] * apart[axis] + own[TERM_TWIST] * apart[1 - axis];
            own[TERM_ERROR] += (2.0f * own[TERM_SLOPE + axis] + change) * apart[axis];
            own[TERM_SLOPE + axis] += change;
        }
        const Ints counts = are_columns(fields, at.x) && sizes_of(apart[0]) <= 1.0f && sizes_of(apart[1]) <= 1.0f;
        const Floats ratio = means[TERM_UNIT] * inverse(own[TERM_UNIT]), from_own = ratio * ratio;
        const Floats weight = (step.x ? NEAR_WEIGHT : 1.0f) * (step.y ? NEAR_WEIGHT : 1.0f) *
                              inverse(from_own + limited(own[TERM_ERROR], 0.0f, INFINITY) * to_others);
        EACH_OF(TERM_UNIT - TERM_BEND, part)
            means[TERM_BEND + part] += counts ? weight * own[TERM_BEND + part] : (Floats)0.0f;
        weights += counts ? weight * from_own : (Floats)0.0f;
    }
    EACH_OF(TERM_UNIT - TERM_BEND, part)
        means[TERM_BEND + part] *= inverse(weights);
}

// One lane for each cell and each way.
kernel void refine_flow(global const float *restrict terms, global float *restrict guesses, FlowFields fields) {
    const int2 cell = (int2)(ITEM_LEFT, get_global_id(1));
    if (cell.x >= fields.columns || cell.y >= fields.rows)
        return;
    Floats means[TERM_PARTS], bends[2], curvatures[2], guess[GUESS_PARTS];
    gather_terms(means, PARTS_OF(terms, fields, TERM_PARTS), fields, cell);
    Floats left = limited(means[TERM_ERROR], 0.0f, INFINITY);
    EACH_OF(2, axis) {
        bends[axis] = limited(means[TERM_BEND + axis], 0.0f, INFINITY);
        curvatures[axis] = bends[axis] + CHANCE_CURVATURE * left;
    }
    const Floats most_twist = 0.9f * sqrt(bends[0] * bends[1]);
    const Floats twist = limited(means[TERM_TWIST], -most_twist, most_twist);
    EACH_OF(2, axis) {
        const Floats pull = twist * means[TERM_SLOPE + 1 - axis] - curvatures[1 - axis] * means[TERM_SLOPE + axis];
        const Floats step =
            limited(finite_or_zero(pull / (curvatures[0] * curvatures[1] - twist * twist)), -1.0f, 1.0f);
        guess[GUESS_VECTOR + axis] = means[TERM_VECTOR + axis] + step;
        left += means[TERM_SLOPE + axis] * step;
    }
    left = limited(left, 0.0f, INFINITY);
    EACH_OF(2, axis)
        guess[GUESS_DOUBT + axis] = limited(lesser(left / bends[axis], 1.0f / LEAST_DOUBT), LEAST_DOUBT, INFINITY);
    guess[GUESS_MISMATCH] = are_finite(means[TERM_ERROR]) ? sqrt(left) * means[TERM_UNIT] : (Floats)INFINITY;
    guesses = PARTS_OF(guesses, fields, GUESS_PARTS);
    EACH_LANE(lane)
        if (cell.x + lane < fields.columns)
            EACH_OF(GUESS_PARTS, part)
                guesses[part_index(fields, part, cell.x + lane, cell.y)] = FLOAT_IN(guess[part], lane);
}
