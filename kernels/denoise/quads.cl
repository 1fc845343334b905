// The network works at half the size. Each of its samples is a quad: 2x2 samples of the first plane, and the colour
// that goes with each. This file holds what features.cl and correct.cl share.
//
// COLOURS       1 or 3
// SUB_X, SUB_Y  the logarithms of the colour planes' subsampling
// NEIGHBOURS    that the network takes

// The first channel of each kind of feature. All are in the units of the frame's Scale.
#define REMOVED 0  // The frame less the guide, a quad for each colour.
#define DETAIL 12  // The guide less its local mean, likewise.
#define CONTEXT 24 // The noise, and what kind of frame this is.
#define ALIGNED 40 // For each neighbour, less the guide: a quad of the first plane, and the mean of each colour.
#define FEATURE_PIECES ((ALIGNED + 6 * NEIGHBOURS + GROUP_CHANNELS - 1) / GROUP_CHANNELS * GROUP_PIECES)

// A rectangle of quads.
typedef struct {
    int2 origin, size;
} Tile;

typedef struct {
    PaddedPlane of[3];
} Colours;

INLINE int2 subsampling_of(int colour) {
    return colour ? (int2)(SUB_X, SUB_Y) : (int2)0;
}

// The top left sample of a quad, in one of the planes.
INLINE int2 corner_of(int2 quad, int colour) {
    return (2 * quad) >> subsampling_of(colour);
}

INLINE int tile_index(Tile tile, int piece, int2 quad) {
    return piece_index(tile.size, piece / GROUP_PIECES, quad.x - tile.origin.x, quad.y - tile.origin.y) +
           piece % GROUP_PIECES;
}

INLINE float mean_of_quad(float4 quad) {
    return 0.25f * ((quad.x + quad.y) + (quad.z + quad.w));
}

// NaN becomes -most.
INLINE float4 bounded(float4 values, float most) {
    return values > -most ? (values < most ? values : (float4)most) : (float4)(-most);
}
