// Where features.cl puts a stage's input if the network's first layer has a launch of its own. opening_cpu.cl and
// opening_tensor.cl define the same names, and make that layer at once.

#define OPENING_PARAMS global Piece *restrict features
#define DECLARE_OPENING const Opening opening = features

typedef global Piece *Opening;

// Takes each piece as soon as it is complete, so that its registers are free.
INLINE void take_piece(Opening opening, Tile tile, int2 quad, int piece, const Floats channels[8]) {
    write_piece(opening, tile, piece, quad, channels);
}

// Then every item calls this, even one to the right of the tile.
INLINE void finish_opening(Opening opening, Tile tile, int2 quad, const Floats channels[IN_END]) {}
