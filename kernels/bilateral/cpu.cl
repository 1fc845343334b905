// The bilateral filter (bilateral/common.cl) in tiles, for CPUs: one item for each tile, explicit vectors and no
// barriers. Half the shifts are computed, and each weight goes to both of its samples.
//
// RX, RY       radii
// LANES, ROWS  columns and rows of a tile; the first is a multiple of VECTOR

// All arrays have one pitch, and these many columns before the tile's first.
#define MARGIN (WHOLE_VECTORS(RX) + VECTOR)
#define PITCH (LANES + 2 * MARGIN)
#define LAYER_SIZE ((ROWS + 2 * RY) * PITCH)
// Smaller weights are lost beside a sample's own, and would make slow subnormal products.
#define LARGEST_EXPONENT 60.0f

// Adds the pairs of one vector at (x, y) with the samples after it, where either is in the tile.
// Pointers are to the vector itself.
INLINE void add_pairs(local const float *held, local float *sums, const float *row_exponents, float falloff, int x,
                      int y, int width) {
    Vector centre[LAYERS], own[1 + JOINT] = {0.0f};
    UNROLL
    for (int layer = 0; layer < LAYERS; layer++)
        centre[layer] = AT(held + layer * LAYER_SIZE);
    const bool inside = x >= 0 && x < width && y >= 0;
    const int first = inside ? -RX : max(-RX, 1 - VECTOR - x), last = inside ? RX : min(RX, width - 1 - x);

    for (int right = first; right <= last; right++) {
        const float across = falloff * (right * right);
        for (int down = max(right > 0 ? 0 : 1, -y); down <= RY; down++) {
            const int there = down * PITCH + right;
            Vector differences[LAYERS], exponent = across + row_exponents[down];
            UNROLL
            for (int layer = 0; layer < LAYERS; layer++) {
                differences[layer] = AT(held + layer * LAYER_SIZE + there) - centre[layer];
                exponent = layer < JOINT ? differences[layer] * differences[layer] + exponent : exponent;
            }
            const Vector weight = weight_of(exponent, LARGEST_EXPONENT);
            own[0] += weight;
            AT(sums + there) += weight;
            UNROLL
            for (int member = 0; member < JOINT; member++) {
                own[1 + member] += weight * differences[FIRST_VALUE_LAYER + member];
                AT(sums + (1 + member) * LAYER_SIZE + there) -= weight * differences[FIRST_VALUE_LAYER + member];
            }
        }
    }
    UNROLL
    for (int kind = 0; kind <= JOINT; kind++)
        AT(sums + kind * LAYER_SIZE) += own[kind];
}

kernel __attribute__((reqd_work_group_size(1, 1, 1))) void bilateral(constant float2 *falloffs, SEARCH_PARAMS) {
    local Vector held_vectors[LAYERS * LAYER_SIZE / VECTOR], sum_vectors[(1 + JOINT) * LAYER_SIZE / VECTOR];
    local float *held = (local float *)held_vectors + RY * PITCH + MARGIN;
    local float *sums = (local float *)sum_vectors + RY * PITCH + MARGIN;
    int2 origin;
    const int job = find_tile(jobs, &origin);
    origin *= (int2)(LANES, ROWS);
    const Plane first = planes[jobs[job].planes[0]];
    const int2 size = min((int2)(LANES, ROWS), (int2)(first.width, first.height) - origin);

    const float2 falloff = falloffs[job];
    float row_exponents[RY + 1];
    for (int down = 0; down <= RY; down++)
        row_exponents[down] = falloff.y * (down * down);
    for (int index = 0; index < (1 + JOINT) * LAYER_SIZE / VECTOR; index++)
        sum_vectors[index] = index < LAYER_SIZE / VECTOR ? 1.0f : 0.0f; // The sample's own weight.
    UNROLL
    for (int layer = 0; layer < LAYERS; layer++) {
        const Plane plane = layer_plane(job, layer, SEARCH_ARGS);
        for (int y = -RY; y < size.y + RY; y++)
            for (int x = -MARGIN; x < WHOLE_VECTORS(size.x) + MARGIN; x++)
                held[layer * LAYER_SIZE + y * PITCH + x] =
                    layer_sample(layer, plane, 0, origin.x + x, origin.y + y, search.scales.x, SEARCH_ARGS);
    }

    for (int y = -RY; y < size.y; y++)
        for (int x = -WHOLE_VECTORS(RX); x < size.x + RX; x += VECTOR)
            add_pairs(held + y * PITCH + x, sums + y * PITCH + x, row_exponents, falloff.x, x, y, size.x);

    for (int member = 0; member < JOINT; member++) {
        const Plane plane = planes[jobs[job].planes[member]];
        for (int y = origin.y; y < origin.y + size.y; y++) {
            for (int x = origin.x; x < origin.x + size.x; x++) {
                local const float *sum = sums + (y - origin.y) * PITCH + x - origin.x;
                write_result(plane, x, y, current_sample(plane, x, y, SEARCH_ARGS),
                             sum[(1 + member) * LAYER_SIZE] / *sum, search.scales.x, SEARCH_ARGS);
            }
        }
    }
}
