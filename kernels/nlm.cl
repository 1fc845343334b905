// What the non-local means kernels share. With u the guide (or else the frame) times a scale that holds h:
//
//     e(x, q) = max(sum over k in the patch of g(k) * (u(x + k) - u(x + q + k))^2 - allowance, 0)
//     w(x, q) = 2^-e, or 0 where e > limit
//     out(x)  = v(x) + sum of w * (v(x + q) - v(x)) / sum of w                   v is the frame itself
//
// Summing differences keeps the precision of a faint picture on a large offset.
//
// SOURCE, GUIDE  encodings of the frame and the guide
// GUIDED         1 if there is a guide
// JOINT          planes that share one set of weights
// BORDER
// P              patch radius
// GAUSS          1 if g is the product of two TAPS, a list of 2 P + 1 floats; else g = 1

#define PATCH (2 * P + 1)
#define MAX_JOINT 3

// Layers are the planes that a search reads: JOINT on which distances are measured, then with a guide JOINT more that
// are averaged.
#define LAYERS (GUIDED ? 2 * JOINT : JOINT)
#define FIRST_VALUE_LAYER (LAYERS - JOINT)

// An exponent far past any limit.
#define EXCLUDED 1e20f
// Scaled samples are held to this, so that their differences are finite.
#define LARGEST_SAMPLE 1e30f

// Planes that are filtered together, and their place among the tiles of a launch.
typedef struct {
    int planes[MAX_JOINT], guide_planes[MAX_JOINT];
    int end_tile, tiles_across;
} Job;

typedef struct {
    float4 scales, allowances, limits; // For each job. A scale of 0 leaves the job out.
    ulong source_bytes, guide_bytes;
    int slots, slot, before, after; // The ring of frames, and the neighbours in it.
} Search;

#define SEARCH_PARAMS                                                                                                  \
    global const uchar *source, global const uchar *guide, global uchar *target, constant Plane *planes,               \
        constant Plane *guide_planes, constant Job *jobs, Search search IMAGE_PARAMS
#define SEARCH_ARGS source, guide, target, planes, guide_planes, jobs, search IMAGE_ARGS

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

INLINE Plane layer_plane(int job, int layer, SEARCH_PARAMS) {
    return layer < FIRST_VALUE_LAYER ? guide_planes[jobs[job].guide_planes[layer]]
                                     : planes[jobs[job].planes[layer - FIRST_VALUE_LAYER]];
}

// A layer's sample at any (x, y). Those that distances are measured on are multiplied by `scale`.
INLINE float layer_sample(int layer, Plane plane, int slot, int x, int y, float scale, SEARCH_PARAMS) {
    const bool from_guide = layer < FIRST_VALUE_LAYER;
    float value = from_guide
                      ? extended_sample(guide + slot * search.guide_bytes, GUIDE, plane, BORDER, x, y IMAGE_ARGS)
                      : extended_sample(source + slot * search.source_bytes, SOURCE, plane, BORDER, x, y IMAGE_ARGS);
    if (layer < JOINT)
        value *= scale;
    if (IS_FLOAT(from_guide ? GUIDE : SOURCE))
        value = value > LARGEST_SAMPLE ? LARGEST_SAMPLE : value < -LARGEST_SAMPLE ? -LARGEST_SAMPLE : value;
    return value;
}

INLINE float current_sample(Plane plane, int x, int y, SEARCH_PARAMS) {
    return stored_sample(source + search.slot * search.source_bytes, SOURCE, plane, x, y IMAGE_ARGS);
}

// Writes the sample that was `stored` at (x, y), moved by `change` in the units of layer_sample.
INLINE void write_result(Plane plane, int x, int y, float stored, float change, float scale, SEARCH_PARAMS) {
    write_sample(target, SOURCE, plane, x, y, stored, stored + (GUIDED ? change : change / scale));
}

// The job of this work-group, and its tile's column and row.
INLINE int find_tile(constant Job *jobs, int2 *tile) {
    const int group = get_group_id(0);
    int job = 0, first_tile = 0;
    while (group >= jobs[job].end_tile)
        first_tile = jobs[job++].end_tile;
    *tile = (int2)((group - first_tile) % jobs[job].tiles_across, (group - first_tile) / jobs[job].tiles_across);
    return job;
}

// Whether a sample at this column or row takes no part.
INLINE bool is_skipped(int position, int size) {
    return BORDER == BORDER_SKIP && !is_inside(position, size);
}
