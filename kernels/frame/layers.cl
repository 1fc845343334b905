// What the filters share that average each sample with those in a window round it: planes that have one set of weights,
// the guide, and the tiles of a launch.
//
// SOURCE, GUIDE  encodings of the frame and the guide
// GUIDED         1 if there is a guide
// JOINT          planes that share one set of weights
// BORDER

#define MAX_JOINT 3

// Layers are the planes that a search reads: JOINT on which distances are measured, then with a guide JOINT more that
// are averaged.
#define LAYERS (GUIDED ? 2 * JOINT : JOINT)
#define FIRST_VALUE_LAYER (LAYERS - JOINT)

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

// The job of this work-group, and its tile's column and row. Work-groups lie along dimension 0.
INLINE int find_tile(constant Job *jobs, int2 *tile) {
    const int group = get_group_id(0) + (int)get_global_offset(0) / (int)get_local_size(0);
    int job = 0, first_tile = 0;
    while (group >= jobs[job].end_tile)
        first_tile = jobs[job++].end_tile;
    *tile = (int2)((group - first_tile) % jobs[job].tiles_across, (group - first_tile) / jobs[job].tiles_across);
    return job;
}
