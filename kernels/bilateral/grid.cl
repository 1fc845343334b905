// The bilateral filter of one plane, approximated on a grid of cells and of slices through the guide's range (Paris and
// Durand): samples are added into the grid, it is blurred along all three axes, and results are interpolated from it.
// An entry is the sum of weights and the weighted sum of values. A ring of cells round the plane holds the border.
//
// MOST_SLICES
// ROWS  that an item reads at a time, and that it writes

typedef struct {
    int2 cells;          // Inside the plane, which they cover exactly.
    float lowest, rate;  // A guide's sample lies at slice (sample - lowest) * rate.
    float middle, reach; // Values are held as (sample - middle) / reach.
    float range_falloff; // The blur along the slices is 2^-(range_falloff * distance^2).
    int range_radius, slices, job;
} GridShape;

INLINE size_t entry_at(GridShape grid, int2 cell, int slice) {
    return ((size_t)slice * (grid.cells.y + 2) + cell.y + 1) * (grid.cells.x + 2) + cell.x + 1;
}

// The first sample of a cell, from cell -1 on.
INLINE int cell_start(int cell, int cells, int size) {
    return (int)(((long)(cell + cells) * size + cells / 2) / cells) - size;
}

INLINE int slice_below(GridShape grid, Sample sample, float *share_above) {
    const float position = clamp((sample.layers[0] - grid.lowest) * grid.rate, 0.0f, grid.slices - 1.0f);
    const int slice = min((int)position, grid.slices - 2);
    *share_above = position - slice;
    return slice;
}

// One item for each cell, so that sums are taken in a fixed order. Blurs along the slices too.
kernel void fill_grid(global float2 *entries, GridShape grid, SEARCH_PARAMS) {
    const int2 cell = (int2)(get_global_id(0), get_global_id(1)) - 1;
    if (cell.x > grid.cells.x || cell.y > grid.cells.y)
        return;
    const Plane plane = planes[jobs[grid.job].planes[0]];
    float2 sums[MOST_SLICES];
    for (int slice = 0; slice < grid.slices; slice++)
        sums[slice] = 0.0f;

    const int right = cell_start(cell.x + 1, grid.cells.x, plane.width);
    const int bottom = cell_start(cell.y + 1, grid.cells.y, plane.height);
    const int left = cell_start(cell.x, grid.cells.x, plane.width);
    const float inverse_reach = 1.0f / grid.reach;
    for (int top = cell_start(cell.y, grid.cells.y, plane.height); top < bottom; top += ROWS) {
        for (int x = left; x < right; x++) {
            Sample samples[ROWS];
            read_column(samples, ROWS, grid.job, x, top, SEARCH_ARGS);
            UNROLL
            for (int row = 0; row < ROWS; row++) {
                if (top + row >= bottom)
                    continue;
                float above;
                const int slice = slice_below(grid, samples[row], &above);
                const float2 entry = {1.0f, (samples[row].layers[FIRST_VALUE_LAYER] - grid.middle) * inverse_reach};
                sums[slice] += (1.0f - above) * entry;
                sums[slice + 1] += above * entry;
            }
        }
    }

    // Cells differ in size by a sample, and must not differ in weight.
    const float share = 1.0f / ((right - left) * (bottom - cell_start(cell.y, grid.cells.y, plane.height)));
    for (int slice = 0; slice < grid.slices; slice++) {
        float2 sum = 0.0f;
        for (int other = max(slice - grid.range_radius, 0); other <= min(slice + grid.range_radius, grid.slices - 1);
             other++)
            sum += power_of_two(-grid.range_falloff * ((other - slice) * (other - slice))) * sums[other];
        entries[entry_at(grid, cell, slice)] = share * sum;
    }
}

// The cell that stands for any other. Past the ring, a clamped or zero border goes on unchanged.
INLINE int fold_cell(int cell, int cells) {
    return BORDER == BORDER_MIRROR || BORDER == BORDER_REPEAT ? fold(cell, cells, BORDER) : clamp(cell, -1, cells);
}

// `taps` run from distance 0 to `radius`.
kernel void blur_grid(global const float2 *from, global float2 *to, GridShape grid, global const float *taps,
                      int radius, int downwards) {
    const int2 cell = (int2)(get_global_id(0), get_global_id(1)) - 1;
    const int slice = get_global_id(2);
    if (cell.x > grid.cells.x || cell.y > grid.cells.y)
        return;
    const int own = downwards ? cell.y : cell.x, cells = downwards ? grid.cells.y : grid.cells.x;
    const int step = downwards ? grid.cells.x + 2 : 1;
    global const float2 *line = from + entry_at(grid, cell, slice) - own * step;
    float2 sum = taps[0] * line[fold_cell(own, cells) * step];
    for (int distance = 1; distance <= radius; distance++)
        sum += taps[distance] *
               (line[fold_cell(own - distance, cells) * step] + line[fold_cell(own + distance, cells) * step]);
    to[entry_at(grid, cell, slice)] = sum;
}

INLINE float2 between_cells(global const float2 *corner, int pitch, float2 share) {
    return mix(mix(corner[0], corner[1], share.x), mix(corner[pitch], corner[pitch + 1], share.x), share.y);
}

kernel void read_grid(global const float2 *entries, GridShape grid, SEARCH_PARAMS) {
    const int x = get_global_id(0), top = get_global_id(1) * ROWS;
    const Plane plane = planes[jobs[grid.job].planes[0]];
    if (x >= plane.width || top >= plane.height)
        return;
    Sample samples[ROWS];
    read_column(samples, ROWS, grid.job, x, top, SEARCH_ARGS);
    const float2 cells_in_sample = convert_float2(grid.cells) / (float2)(plane.width, plane.height);
    const int pitch = grid.cells.x + 2;
    float values[ROWS];
    UNROLL
    for (int row = 0; row < ROWS; row++) {
        // One cell further on, so that conversion rounds down.
        const float2 position = ((float2)(x, min(top + row, plane.height - 1)) + 0.5f) * cells_in_sample + 0.5f;
        const int2 cell = convert_int2(position);
        const float2 share = position - convert_float2(cell);
        float above;
        const int slice = slice_below(grid, samples[row], &above);
        const float2 sum = mix(between_cells(entries + entry_at(grid, cell - 1, slice), pitch, share),
                               between_cells(entries + entry_at(grid, cell - 1, slice + 1), pitch, share), above);
        values[row] = sum.y / sum.x * grid.reach + grid.middle;
    }
    UNROLL
    for (int row = 0; row < ROWS; row++)
        if (top + row < plane.height)
            write_sample(target, SOURCE, plane, x, top + row,
                         IS_FLOAT(SOURCE) ? current_sample(plane, x, top + row, SEARCH_ARGS) : 0.0f, values[row]);
}
