// A layer of 3x3 taps on tensor cores. A work-group makes one group of channels of a tile, and each of its warps 16 x
// ROWS samples. It takes the inputs in steps of two pieces. While it multiplies, the samples and weights of the next
// step are on their way into local memory. The weights lie as [out group][step][tap x][tap y][n / 2][lane][n % 2], each
// as that lane holds them. Needs tensor_cores.cl.
//
// ACROSS, DOWN  the warps of a work-group
// ROWS

#define ITEMS (32 * ACROSS * DOWN)
#define ITEM ((int)get_local_id(0))
#define HELD_WIDTH (16 * ACROSS + 2)
#define HELD_SAMPLES (HELD_WIDTH * (DOWN * ROWS + 2))
#define STEP_WEIGHTS (9 * 2 * 32)
// Each item copies this many of `count` things. The last round overlaps the one before, which costs less than a branch.
#define ROUNDS(count) (((count) + ITEMS - 1) / ITEMS)
#define IN_ROUND(count, round) (min((round)*ITEMS, (count)-ITEMS) + ITEM)

typedef struct {
    Piece samples[2][HELD_SAMPLES];
    Weights weights[STEP_WEIGHTS];
} Step;

// `sources` are where the item's samples lie in a plane of pieces, or -1 beyond its edge.
INLINE void fetch_step(local Step *step, int number, global const Piece *in, int area, const int *sources,
                       global const Weights *weights) {
    EACH_OF(2, piece)
        EACH_OF(ROUNDS(HELD_SAMPLES), round)
            copy_soon(step->samples[piece] + IN_ROUND(HELD_SAMPLES, round),
                      piece_at(piece_at(in, (2 * number + piece) * area), sources[round]), sources[round] >= 0);
    weights = piece_at(weights, number * STEP_WEIGHTS + ITEM) - ITEM;
    EACH_OF(ROUNDS(STEP_WEIGHTS), round)
        copy_and_keep(step->weights + IN_ROUND(STEP_WEIGHTS, round), weights + IN_ROUND(STEP_WEIGHTS, round));
}

// A row of samples serves all taps of a column. `corner` is the warp's, in the tile.
INLINE void add_step(float sums[ROWS][4][4], local const Step *step, int2 corner, local uint *words) {
    local const Piece *first = step->samples[LANE / 16] + corner.y * HELD_WIDTH + corner.x + LANE % 16;
    EACH_OF(3, x) {
        uint4 samples[ROWS + 2];
        EACH_OF(ROWS + 2, y)
            samples[y] = read_matrix(first + y * HELD_WIDTH + x, words);
        EACH_OF(3, y) {
            EACH_OF(2, pair) {
                const uint4 weights = step->weights[((3 * x + y) * 2 + pair) * 32 + LANE];
                EACH_OF(ROWS, row) {
                    multiply_add(sums[row][2 * pair], samples[row + y], weights.xy, words);
                    multiply_add(sums[row][2 * pair + 1], samples[row + y], weights.zw, words);
                }
            }
        }
    }
}

// Takes the pieces through a 1x1 layer of one group, which neither rectifies nor has a skip.
INLINE void end_chain(Piece pieces[ROWS][2], global const Weights *weights, local uint *words) {
    EACH_OF(ROWS, row) {
        float sums[4][4] = {{0.0f}};
        EACH_OF(4, n)
            add_group(sums[n], pieces[row], weights[n * 32 + LANE], words);
        EACH_OF(2, second)
            pieces[row][second] = finish_piece(sums, second, 0, (Piece)0);
    }
}

// Dimension 0 is the group of channels, so that the work-groups of one tile find its samples in the cache.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void
convolve(KERNEL_PARAMS, int goes_up, global const Weights *restrict ending, int has_ending) {
    local Step held[2];
    DECLARE_WORDS;
    const int out_group = get_group_id(0), steps = 2 * layer.in_groups, area = piece_step(layer.size);
    const int down = goes_up ? (layer.size.y - 1) / (DOWN * ROWS) - (int)get_global_id(2) : (int)get_global_id(2);
    const int2 tile = (int2)(get_group_id(1) * 16 * ACROSS, down * DOWN * ROWS);
    int sources[ROUNDS(HELD_SAMPLES)];
    EACH_OF(ROUNDS(HELD_SAMPLES), round) {
        const uint place = IN_ROUND(HELD_SAMPLES, round);
        const int2 at = tile - 1 + (int2)(place % HELD_WIDTH, place / HELD_WIDTH);
        sources[round] = is_within(layer.size, at.x, at.y) ? piece_index(layer.size, 0, at.x, at.y) : -1;
    }
    weights += out_group * steps * STEP_WEIGHTS;
    EACH_OF(2, step) {
        fetch_step(held + step, step, in, area, sources, weights);
        close_batch();
    }

    const int2 corner = (int2)(ITEM / 32 % ACROSS * 16, ITEM / 32 / ACROSS * ROWS);
    float sums[ROWS][4][4] = {{{0.0f}}};
    NO_UNROLL
    for (int step = 0; step < steps; step++) {
        await_batch();
        barrier(CLK_LOCAL_MEM_FENCE);
        add_step(sums, held + (step & 1), corner, words);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (step + 2 < steps)
            fetch_step(held + (step & 1), step + 2, in, area, sources, weights);
        close_batch();
    }

    const int2 own = tile + corner + (int2)(LANE / 4, 0);
    const int first = piece_index(layer.size, out_group, own.x, own.y) + LANE % 4 * area;
#define EACH_PIECE(row, second)                                                                                        \
    EACH_OF(ROWS, row)                                                                                                 \
        EACH_OF(2, second)
#define IS_THERE(row, second) (own.x + 8 * second < layer.size.x && own.y + row < layer.size.y)
    Piece pieces[ROWS][2];
    EACH_PIECE(row, second)
    pieces[row][second] =
        layer.has_skip && IS_THERE(row, second) ? piece_at(skip, first + row * layer.size.x)[8 * second] : (Piece)0;
    EACH_PIECE(row, second)
    pieces[row][second] = finish_piece(sums[row], second, layer.rectified, pieces[row][second]);
    if (has_ending)
        end_chain(pieces, ending, words);
    EACH_PIECE(row, second)
    if (IS_THERE(row, second))
        piece_at(out, first + row * layer.size.x)[8 * second] = pieces[row][second];
}
