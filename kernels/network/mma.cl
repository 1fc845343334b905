// The one instruction that tensor_cores.cl needs, from Ampere on: a warp adds the product of a 16x16 and a 16x8 matrix
// of half floats to 16x8 sums. With g = lane / 4 and t = lane % 4, a lane holds
//
//     a     columns 2t and 2t + 1 of rows g and g + 8, then columns 2t + 8 and 2t + 9 of the same rows
//     b     rows 2t and 2t + 1 of column g, then rows 2t + 8 and 2t + 9
//     sums  columns 2t and 2t + 1 of rows g and g + 8

INLINE void multiply_add(float sums[4], uint4 a, uint2 b) {
    __asm__("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
            "{%0, %1, %2, %3};"
            : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
            : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}
