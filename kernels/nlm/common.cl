// What the non-local means kernels share. With u the guide (or else the frame) times a scale that holds h:
//
//     e(x, q) = max(sum over k in the patch of g(k) * (u(x + k) - u(x + q + k))^2 - allowance, 0)
//     w(x, q) = 2^-e, or 0 where e > limit
//     out(x)  = v(x) + sum of w * (v(x + q) - v(x)) / sum of w                   v is the frame itself
//
// Summing differences keeps the precision of a faint picture on a large offset.
//
// P              patch radius
// GAUSS          1 if g is the product of two TAPS, a list of 2 P + 1 floats; else g = 1

#define PATCH (2 * P + 1)

// An exponent far past any limit.
#define EXCLUDED 1e20f

#if GAUSS
constant float taps[PATCH] = {TAPS};
#endif

// The slot of a frame `distance` after the current one.
INLINE int slot_at(Search search, int distance) {
    const int slot = search.slot + distance;
    return slot < 0 ? slot + search.slots : slot < search.slots ? slot : slot - search.slots;
}

// The frames of a search in their order: the current one, the later ones, the earlier ones.
INLINE int searched_slot(Search search, int turn) {
    return slot_at(search, turn <= search.after ? turn : search.after - turn);
}

// Whether a sample at this column or row takes no part.
INLINE bool is_skipped(int position, int size) {
    return BORDER == BORDER_SKIP && !is_inside(position, size);
}
