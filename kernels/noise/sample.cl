// Evidence of the noise: the level and the spectrum of blocks spread over a plane, and of their change from a
// neighbouring frame.

#define BANDS 16

// A band is 2x2 terms of the spectrum, without the mean. Its amplitude is their root mean square.
typedef struct {
    float level;
    float brightest, brightest_count; // The largest sample, and how many have that value.
    float amplitudes[BANDS];
} Sample;

INLINE float largest_across(Row row, local float *exchange) {
    Row copies[SIDE];
    EACH_ROW(index)
        copies[index] = row;
    transpose(copies, exchange);
    EACH_ROW(index)
        row = larger(row, copies[index]);
    return column_of(row, 0, exchange);
}

INLINE void write_amplitudes(global Sample *sample, bool wanted, Row rows[SIDE], float factor, local float *exchange) {
    // Measured from one of the samples, a flat block is exactly 0; scaled by their spread, no square overflows.
    const float first = column_of(rows[0], 0, exchange);
    Row spread = 0.0f;
    EACH_ROW(row) {
        rows[row] -= first;
        spread += magnitude(rows[row]) * (1.0f / AREA);
    }
    const float unit = add_across(spread, exchange) + FLT_MIN;
    EACH_ROW(row)
        rows[row] /= unit;
    transform(rows, exchange);
    Row pairs[SIDE];
    EACH_ROW(row) {
        const Row upper = with_mean(rows[row & ~1], row & ~1, 0.0f), lower = rows[row | 1];
        pairs[row] = upper * upper + lower * lower;
    }
    transpose(pairs, exchange);
    UNROLL
    for (int band = 0; band < BANDS; band++) {
        const float energy = column_of(pairs[band / 4 * 2] + pairs[band / 4 * 2 + 1], band % 4 * 2, exchange);
        if (wanted)
            sample->amplitudes[band] = factor * unit * sqrt(energy / (band ? 4 : 3));
    }
}

// `count` blocks across and down. Dimension 2 is 0 for the frame itself and 1 for its change from `neighbour`.
kernel void survey(global const float *ring, Window window, Grid grid, global const int2 *vectors, Field field,
                   int2 subsampling, int neighbour, int2 count, global Sample *samples, int first_sample) {
    DECLARE_EXCHANGE;
    const int2 place = (int2)(BLOCK_NUMBER, get_global_id(1));
    const bool wanted = IS_FIRST_ITEM && place.x < count.x && place.y < count.y;
    const int change = get_global_id(2);
    global Sample *sample = samples + first_sample + (change * count.y + place.y) * count.x + place.x;
    const int2 corner = min(place, count - 1) * ((int2)(grid.width, grid.height) - SIDE) / max(count - 1, (int2)1);

    ring += grid.start;
    Row rows[SIDE];
    load_block(rows, ring + window.current, grid, corner);
    float level = mean_of(rows, exchange);
    Row largest = rows[0], ties = 0.0f;
    EACH_ROW(row)
        largest = larger(largest, rows[row]);
    const float brightest = largest_across(largest, exchange);
    EACH_ROW(row)
        ties += rows[row] == brightest ? (Row)1.0f : (Row)0.0f;
    const float brightest_count = add_across(ties, exchange);

    Row other[SIDE];
    load_block(other, ring + (change ? window.neighbours[neighbour] : window.current), grid,
               change ? follow(vectors, field, neighbour, grid, subsampling, corner) : corner);
    level = 0.5f * level + 0.5f * mean_of(other, exchange);
    EACH_ROW(row)
        rows[row] -= change ? other[row] : (Row)0.0f;
    if (wanted) {
        sample->level = level;
        sample->brightest = brightest;
        sample->brightest_count = brightest_count;
    }
    write_amplitudes(sample, wanted, rows, change ? M_SQRT1_2_F : 1.0f, exchange);
}
