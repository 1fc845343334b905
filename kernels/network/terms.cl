// Winograd's F(4, 3) along one axis, for arrays of any `Type`:
//
//     outputs = A' (sum over input channels of (G weights) . (B' inputs))
//
// The host applies G.

// B', from 6 inputs to 6 terms.
#define SPREAD_INPUTS(Type, to, from)                                                                                  \
    do {                                                                                                               \
        const Type even = (from)[4] - 4.0f * (from)[2], odd = (from)[3] - 4.0f * (from)[1];                            \
        const Type near_even = (from)[4] - (from)[2], near_odd = (from)[3] - (from)[1];                                \
        (to)[0] = 4.0f * (from)[0] + ((from)[4] - 5.0f * (from)[2]);                                                   \
        (to)[1] = even + odd;                                                                                          \
        (to)[2] = even - odd;                                                                                          \
        (to)[3] = near_even + 2.0f * near_odd;                                                                         \
        (to)[4] = near_even - 2.0f * near_odd;                                                                         \
        (to)[5] = 4.0f * (from)[1] + ((from)[5] - 5.0f * (from)[3]);                                                   \
    } while (0)

// A', from 6 sums to 4 outputs.
#define GATHER_OUTPUTS(Type, to, from)                                                                                 \
    do {                                                                                                               \
        const Type inner_sum = (from)[1] + (from)[2], inner_difference = (from)[1] - (from)[2];                        \
        const Type outer_sum = (from)[3] + (from)[4], outer_difference = (from)[3] - (from)[4];                        \
        (to)[0] = (from)[0] + inner_sum + outer_sum;                                                                   \
        (to)[1] = inner_difference + 2.0f * outer_difference;                                                          \
        (to)[2] = inner_sum + 4.0f * outer_sum;                                                                        \
        (to)[3] = inner_difference + 8.0f * outer_difference + (from)[5];                                              \
    } while (0)
