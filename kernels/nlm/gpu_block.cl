// One shift of non-local means (nlm/common.cl) for a block of samples in a GPU item's registers.
//
// A row of LANES items spans a tile. Each holds COLUMNS by ROWS samples with their sums. For each shift it adds squared
// differences down its own columns, and gets the patch's sides from the items beside it.
//
// ROWS       of an item's block
// SHIFTS     vertically consecutive shifts that are served by one load of neighbours
// ALLOWANCE  0 if every allowance is 0, which saves one instruction in twelve
// PTX        1 for NVIDIA's shuffle and exponential; else items exchange through local memory
// SUB_GROUPS 1 if the device has cl_khr_subgroups, each of a multiple of LANES items
// FLUSH      1 lets the hardware apply the limit (see BIAS). Needs PTX, integer samples and a limit of 1 or more

#define LANES 32
#define COLUMNS 4
#define PATCH_ROWS (ROWS + 2 * P)

// Every exponent carries a positive bias, which cancels in the weighted mean. It lets a multiplication exclude a sample
// in an addition that is needed anyway. With FLUSH it also puts the limit at the smallest normal float, where the
// hardware's exponential returns 0.
#define BIAS(limit) (FLUSH ? 126.0f - (limit) : 1.0f)

// Items up to this many lanes away hold columns of a patch.
#define REACH ((P + COLUMNS - 1) / COLUMNS)
#define EXCHANGE_PITCH ((LANES + 2 * REACH) * COLUMNS)

// fma is very slow where it is emulated. A compiler fuses the plain form where that pays.
#if PTX
#define MULTIPLY_ADD(a, b, c) fma(a, b, c)
#else
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#endif

#if SUB_GROUPS && defined(cl_khr_subgroups)
// A sub-group holds whole rows of items, so an exchange need not wait for the other rows.
INLINE int2 place_in_group(void) {
    const int item = get_sub_group_id() * get_max_sub_group_size() + get_sub_group_local_id();
    return (int2)(item % LANES, item / LANES);
}

INLINE void wait_for_row(void) {
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
}
#else
INLINE int2 place_in_group(void) {
    return (int2)(get_local_id(0), get_local_id(1));
}

INLINE void wait_for_row(void) {
    barrier(CLK_LOCAL_MEM_FENCE);
}
#endif

// What an item keeps for its block.
typedef struct {
    float centre[LAYERS][PATCH_ROWS][COLUMNS];
    float weight_sum[ROWS][COLUMNS];
    float change_sum[JOINT][ROWS][COLUMNS];
} Block;

INLINE float weight_of(float exponent, float limit) {
#if PTX
    float weight;
    __asm__("ex2.approx.ftz.f32 %0, %1;" : "=f"(weight) : "f"(-exponent));
#else
    const float weight = native_exp2(-exponent);
#endif
    return FLUSH || exponent <= BIAS(limit) + limit ? weight : 0.0f;
}

// The sum of columns `first` to `last` of a block's row. Pairs come first, so that sums of one row share them.
INLINE float add_columns(float4 row, int first, int last) {
    const float left = first == 0 && last >= 1 ? row.x + row.y : first == 0 ? row.x : row.y;
    const float right = first <= 2 && last == 3 ? row.z + row.w : last == 3 ? row.w : row.z;
    return last < 2 ? left : first > 1 ? right : left + right;
}

// The same from the item `distance` lanes to the right. `shared` is this item's place in the row's exchange.
INLINE float add_columns_of(int distance, float4 row, local const float4 *shared, int first, int last) {
    if (distance == 0)
        return add_columns(row, first, last);
#if PTX
    const float own = add_columns(row, first, last);
    float sum;
    if (distance > 0)
        __asm__ volatile("shfl.sync.down.b32 %0, %1, %2, 31, -1;" : "=f"(sum) : "f"(own), "r"(distance));
    else
        __asm__ volatile("shfl.sync.up.b32 %0, %1, %2, 0, -1;" : "=f"(sum) : "f"(own), "r"(-distance));
    return sum;
#else
    return add_columns(shared[distance], first, last);
#endif
}

// The sum of the row's columns `first` to `last`, counted from this item's first.
INLINE float add_span(float4 row, local const float4 *shared, int first, int last) {
    float sum = 0.0f;
    UNROLL
    for (int distance = -REACH; distance <= REACH; distance++) {
        const int from = first - distance * COLUMNS, to = last - distance * COLUMNS;
        if (to < 0 || from >= COLUMNS || from > to)
            continue;
        const float part = add_columns_of(distance, row, shared, from < 0 ? 0 : from, to < COLUMNS ? to : COLUMNS - 1);
        sum = from >= 0 ? part : sum + part;
    }
    return sum;
}

// Adds the squared differences of one patch row to `sum`.
INLINE float add_squares(float sum, float differences[LAYERS][PATCH_ROWS], int row) {
    UNROLL
    for (int layer = 0; layer < JOINT; layer++)
        sum = MULTIPLY_ADD(differences[layer][row], differences[layer][row], sum);
    return sum;
}

// For each row of the block, the sum down one column of its patch: gate * (bias + some squares) + other squares -
// allowance. A gate is 1, or EXCLUDED for a row that takes no part.
INLINE void add_down(float sums[ROWS], float differences[LAYERS][PATCH_ROWS], const float *gates, float bias,
                     float allowance) {
#if GAUSS
    float squares[PATCH_ROWS];
    UNROLL
    for (int row = 0; row < PATCH_ROWS; row++)
        squares[row] = add_squares(0.0f, differences, row);
    UNROLL
    for (int row = 0; row < ROWS; row++) {
        sums[row] = MULTIPLY_ADD(gates[row], bias, -allowance);
        UNROLL
        for (int tap = 0; tap < PATCH; tap++)
            sums[row] = MULTIPLY_ADD(taps[tap], squares[row + tap], sums[row]);
    }
#else
    // A run of PATCH + 1 patches splits at one line into sums upwards and sums downwards. That costs what a running sum
    // does, but nothing is subtracted, so a hot sample leaves no error behind it.
    UNROLL
    for (int top = 0; top < ROWS; top += PATCH + 1) {
        float upwards[PATCH + 1];
        upwards[PATCH] = bias / PATCH;
        UNROLL
        for (int row = PATCH - 1; row >= 0; row--)
            upwards[row] = add_squares(upwards[row + 1], differences, top + row);
        float downwards = -allowance / PATCH;
        UNROLL
        for (int row = 0; row <= PATCH; row++) {
            if (top + row >= ROWS)
                continue;
            if (row > 0)
                downwards = add_squares(downwards, differences, top + PATCH + row - 1);
            sums[top + row] = MULTIPLY_ADD(upwards[row], gates[top + row], downwards);
        }
    }
#endif
}

// The exponents of one row of the block, from its column sums. With an allowance, `gates` are floors: the bias, or
// EXCLUDED. Without, they are factors: 1, or EXCLUDED.
INLINE void add_across(float exponents[COLUMNS], float4 row, local const float4 *shared, const float gates[COLUMNS]) {
#if GAUSS
    float columns[COLUMNS + 2 * P];
    UNROLL
    for (int x = 0; x < COLUMNS + 2 * P; x++)
        columns[x] = add_span(row, shared, x - P, x - P);
    UNROLL
    for (int x = 0; x < COLUMNS; x++) {
        float sum = 0.0f;
        UNROLL
        for (int tap = 0; tap < PATCH; tap++)
            sum = MULTIPLY_ADD(taps[tap], columns[x + tap], sum);
        exponents[x] = ALLOWANCE ? fmax(sum, gates[x]) : sum * gates[x];
    }
#else
    // Two patches side by side share all columns but one each.
    UNROLL
    for (int pair = 0; pair < COLUMNS; pair += 2) {
        const float inner = add_span(row, shared, pair + 1 - P, pair + P);
        UNROLL
        for (int x = pair; x < pair + 2; x++) {
            const int column = x == pair ? x - P : x + P;
            const float edge = add_span(row, shared, column, column);
            exponents[x] = ALLOWANCE ? fmax(inner + edge, gates[x])
                           : P       ? MULTIPLY_ADD(inner, gates[x], edge)
                                     : edge * gates[x];
        }
    }
#endif
}

// Adds the shift that is `shift` rows into `neighbours` to the block's sums.
INLINE void add_shift(Block *block, float neighbours[LAYERS][PATCH_ROWS + SHIFTS - 1][COLUMNS], int shift,
                      const float *row_gates, const float column_gates[COLUMNS], float limit, float allowance,
                      local float4 *exchange) {
    float differences[COLUMNS][LAYERS][PATCH_ROWS], sums[COLUMNS][ROWS];
    UNROLL
    for (int x = 0; x < COLUMNS; x++) {
        UNROLL
        for (int layer = 0; layer < LAYERS; layer++) {
            UNROLL
            for (int row = 0; row < PATCH_ROWS; row++)
                differences[x][layer][row] = neighbours[layer][row + shift][x] - block->centre[layer][row][x];
        }
        add_down(sums[x], differences[x], row_gates + shift, BIAS(limit), allowance);
    }
#if !PTX
    wait_for_row();
    UNROLL
    for (int row = 0; row < ROWS; row++)
        exchange[row * EXCHANGE_PITCH / COLUMNS] = (float4)(sums[0][row], sums[1][row], sums[2][row], sums[3][row]);
    wait_for_row();
#endif
    UNROLL
    for (int row = 0; row < ROWS; row++) {
        float exponents[COLUMNS];
        add_across(exponents, (float4)(sums[0][row], sums[1][row], sums[2][row], sums[3][row]),
                   exchange + row * EXCHANGE_PITCH / COLUMNS, column_gates);
        UNROLL
        for (int x = 0; x < COLUMNS; x++) {
            const float weight = weight_of(exponents[x], limit);
            block->weight_sum[row][x] += weight;
            UNROLL
            for (int member = 0; member < JOINT; member++)
                block->change_sum[member][row][x] = MULTIPLY_ADD(
                    weight, differences[x][FIRST_VALUE_LAYER + member][row + P], block->change_sum[member][row][x]);
        }
    }
}
