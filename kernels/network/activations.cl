// How the network's activations are stored: as half floats, in pieces of eight channels and groups of four pieces.
//
// PLANAR  1 for the order [piece][y][x], in which a GPU's items read and write side by side. 0 for
//         [group][y][x][piece], in which a sample's group is one line of a CPU's cache
// PTX     1 on NVIDIA's GPUs

#define GROUP_CHANNELS 32
#define GROUP_PIECES 4

// Of a group's first piece.
INLINE int piece_index(int2 size, int group, int x, int y) {
    return PLANAR ? (GROUP_PIECES * group * size.y + y) * size.x + x
                  : ((group * size.y + y) * size.x + x) * GROUP_PIECES;
}

// From there to the next.
INLINE int piece_step(int2 size) {
    return PLANAR ? size.x * size.y : 1;
}

typedef uint4 Piece;

// On NVIDIA's GPUs, starts to bring a line into the cache that all work-groups share.
INLINE void fetch_far(global const void *address) {
#if PTX
    __asm__ volatile("prefetch.global.L2 [%0];" : : "l"(address));
#endif
}

#if PTX

INLINE uint pack_pair(float2 pair) {
    uint bits;
    __asm__("{ .reg .b16 l, h; cvt.rn.f16.f32 l, %1; cvt.rn.f16.f32 h, %2; mov.b32 %0, {l, h}; }"
            : "=r"(bits)
            : "f"(pair.x), "f"(pair.y));
    return bits;
}

INLINE float2 unpack_pair(uint bits) {
    float low, high;
    __asm__("{ .reg .b16 l, h; mov.b32 {l, h}, %2; cvt.f32.f16 %0, l; cvt.f32.f16 %1, h; }"
            : "=f"(low), "=f"(high)
            : "r"(bits));
    return (float2)(low, high);
}

INLINE Piece pack(float8 values) {
    return (Piece)(pack_pair(values.s01), pack_pair(values.s23), pack_pair(values.s45), pack_pair(values.s67));
}

INLINE float8 unpack(Piece piece) {
    return (float8)(unpack_pair(piece.x), unpack_pair(piece.y), unpack_pair(piece.z), unpack_pair(piece.w));
}

#else

INLINE Piece pack(float8 values) {
    Piece piece;
    vstore_half8_rte(values, 0, (half *)&piece);
    return piece;
}

INLINE float8 unpack(Piece piece) {
    return vload_half8(0, (const half *)&piece);
}

#endif
