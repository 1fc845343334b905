// A network's last two layers on tensor cores, and the blending of what they give, which stays in local memory. The
// last layer has 1x1 taps and one group of channels, and neither rectifies nor has a skip. Needs
// network/tensor_tiles.cl and blend.cl.

kernel void blend(TILE_PARAMS, global const Weights *restrict ending, BLEND_PARAMS) {
    local Step held[2];
    DECLARE_WORDS;
    Piece pieces[ROWS][2];
    convolve_tile(pieces, TILE_ARGS, held, words);

    EACH_OF(ROWS, row) {
        float sums[4][4] = {{0.0f}};
        EACH_OF(4, n)
            add_group(sums[n], pieces[row], ending[n * 32 + LANE], words);
        EACH_OF(2, second)
            pieces[row][second] = finish_piece(sums, second, 0, (Piece)0);
    }
    local const Piece *closed = lay_down(pieces, held);
    wait_for_block();
    const int2 first = corner_of_tile(layer, goes_up) + CORNER_OF_WARP + (int2)(LANE % 16, LANE / 16);
    EACH_OF(ROWS / 2, turn) {
        Piece outputs[OUTPUT_PIECES];
        EACH_OF(OUTPUT_PIECES, piece)
            outputs[piece] = closed[piece * LAID_PITCH + 32 * turn + LANE];
        const int2 place = first + (int2)(0, 2 * turn) + tile.origin - inner.origin;
        if (is_within(inner.size, place.x, place.y))
            blend_quads(BLEND_ARGS, outputs, 0, place);
    }
}
