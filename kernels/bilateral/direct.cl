// The bilateral filter (bilateral/common.cl) straight from the frame, for any radius: in full, or from a sample of the
// window.
//
// LANES  items, one for each column of a tile
// ROWS   of a tile, which an item holds in registers

INLINE int find_column(constant Job *jobs, int2 *top) {
    const int job = find_tile(jobs, top);
    *top = *top * (int2)(LANES, ROWS) + (int2)(get_local_id(0), 0);
    return job;
}

// Each neighbour is read once for all rows. Summing row by row keeps the largest windows precise.
kernel void bilateral(constant float2 *falloffs, int2 radius, SEARCH_PARAMS) {
    int2 top;
    const int job = find_column(jobs, &top);
    const float2 falloff = falloffs[job];
    Sample centres[ROWS];
    Sums totals[ROWS] = {0.0f};
    read_column(centres, ROWS, job, top.x, top.y, SEARCH_ARGS);
    Plane layers[LAYERS];
    UNROLL
    for (int layer = 0; layer < LAYERS; layer++)
        layers[layer] = layer_plane(job, layer, SEARCH_ARGS);

    for (int y = -radius.y; y < ROWS + radius.y; y++) {
        Sums sums[ROWS] = {0.0f};
        for (int right = -radius.x; right <= radius.x; right++) {
            Sample neighbour;
            UNROLL
            for (int layer = 0; layer < LAYERS; layer++)
                neighbour.layers[layer] =
                    layer_sample(layer, layers[layer], 0, top.x + right, top.y + y, search.scales.x, SEARCH_ARGS);
            const float exponent = -falloff.x * (right * right);
            UNROLL
            for (int row = 0; row < ROWS; row++)
                sums[row] = add_pair(sums[row], centres[row], neighbour,
                                     weight_between(centres[row], neighbour, exponent), 1.0f);
        }
        UNROLL
        for (int row = 0; row < ROWS; row++)
            if (abs(y - row) <= radius.y)
                totals[row] += power_of_two(-falloff.y * ((y - row) * (y - row))) * sums[row];
    }
    write_column(centres, totals, 0, ROWS, job, top.x, top.y, SEARCH_ARGS);
}

// The shifts are drawn from the spatial Gaussian, so each has a spatial weight of 1.
kernel void sample_window(constant int2 *shifts, int count, float own_weight, SEARCH_PARAMS) {
    int2 top;
    const int job = find_column(jobs, &top);
    Sample centres[ROWS], neighbours[ROWS];
    Sums sums[ROWS] = {0.0f};
    read_column(centres, ROWS, job, top.x, top.y, SEARCH_ARGS);
    for (int index = 0; index < count; index++) {
        read_column(neighbours, ROWS, job, top.x + shifts[index].x, top.y + shifts[index].y, SEARCH_ARGS);
        UNROLL
        for (int row = 0; row < ROWS; row++)
            sums[row] = add_pair(sums[row], centres[row], neighbours[row],
                                 weight_between(centres[row], neighbours[row], 0.0f), 1.0f);
    }
    UNROLL
    for (int row = 0; row < ROWS; row++)
        sums[row].x += own_weight;
    write_column(centres, sums, 0, ROWS, job, top.x, top.y, SEARCH_ARGS);
}
