// The changes from a picture to each neighbour pass from write_features to blend as half floats. An item with one lane
// has a piece for each neighbour. Others have whole vectors, which need not be transposed. Needs stage.cl.

INLINE int index_changes(Tile tile, int2 quad, int neighbour) {
    const int2 place = quad - tile.origin;
    if (LANES == 1)
        return (neighbour * tile.size.y + place.y) * tile.size.x + place.x;
    const int item = place.y * ((tile.size.x + LANES - 1) / LANES) + place.x / LANES;
    return (item * NEIGHBOURS + neighbour) * (CHANGE_CHANNELS * LANES / 8);
}

INLINE void write_changes(global Piece *first, const Floats changes[CHANGE_CHANNELS]) {
#if LANES == 1
    *first = pack((float8)(changes[0], changes[1], changes[2], changes[3], changes[4], changes[5], 0.0f, 0.0f));
#else
    EACH_OF(CHANGE_CHANNELS *LANES / 8, piece)
        first[piece] = pack(((const float8 *)changes)[piece]);
#endif
}

INLINE void read_changes(Floats changes[8], global const Piece *first) {
#if LANES == 1
    const float8 values = unpack(*first);
    to_lanes(changes, &values);
#else
    EACH_OF(CHANGE_CHANNELS *LANES / 8, piece)
        ((float8 *)changes)[piece] = unpack(first[piece]);
#endif
}
