// Two tiny cells that touch are one place, and a line would give both the mean of their answers. The finest scale tells
// them apart: a spot varies, and a second one beside it is as bright and varies less. Needs surroundings.cl.

// Cells are tiny if a circle of 4 samples round one has a mean under this share of its height.
#define TINY 0.32f
// Two sides of one spot have less than this share of the height between them.
#define NECK 0.9f
// In deviations of the noise. A spot that is fainter has no shape to tell by.
#define FAINTEST_TWIN 1.0f
#define CIRCLE_SAMPLES 12

// Three samples in each quarter of the circle.
INLINE int2 on_circle(int index) {
    const int2 first = (int2)(index % 3 < 2 ? 2 : 1, index % 3),
               turned = index / 3 % 2 ? (int2)(-first.y, first.x) : first;
    return index < CIRCLE_SAMPLES / 2 ? turned : -turned;
}

// From 0 to 1, for a sample of the finest scale whose variance is `ratio` times the noise's.
INLINE float has_twin(int2 at, float ratio, float deviation, global const Moments *moments, int2 size,
                      VARIATION_PARAMS) {
    int2 twin = at;
    float highest = -INFINITY, ground = INFINITY, mean = 0.0f;
    EACH_LONG(CIRCLE_SAMPLES, index) {
        const float level = ENTRY(moments, size, at + on_circle(index)).x;
        twin = level > highest ? at + on_circle(index) : twin;
        highest = max(highest, level);
        ground = min(ground, level);
        mean += level * (1.0f / CIRCLE_SAMPLES);
    }
    const float height = ENTRY(moments, size, at).x - ground, other = min(highest - ground, height);
    const float between =
        0.5f * (ENTRY(moments, size, (at + twin) >> 1).x + ENTRY(moments, size, (at + twin + 1) >> 1).x) - ground;
    const float freedom = totals[0] / variation.persistence - 1.0f, share = unit_range(other / height);
    const float missing =
        surprise_of(ratio, freedom) * share * share - surprise_of(ratios_at(0, twin, VARIATION_ARGS).x, freedom);
    return answering(missing, OTHER_CELL) * (1.0f - share_beyond((mean - ground) / height, TINY)) *
           share_beyond(other / between, NECK) * share_beyond(height / deviation, FAINTEST_TWIN);
}

// One item for each place. It looks at the quarter that varies most.
kernel void find_twins(VARIATION_PARAMS, global const Moments *moments, int2 half_size, global const Place *places,
                       int2 size, global float *twins) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (at.x >= size.x || at.y >= size.y)
        return;
    const int entry = at.y * size.x + at.x;
    twins[entry] = 0.0f;
    if (fitted_share(places[entry].evidence) == 0.0f)
        return;
    int2 source = 2 * at;
    float most = 0.0f;
    EACH_LONG(4, quarter) {
        const int2 fine = 2 * at + (int2)(quarter % 2, quarter / 2);
        const float ratio = ratios_at(0, fine, VARIATION_ARGS).x;
        source = ratio > most ? fine : source;
        most = max(most, ratio);
    }
    twins[entry] = has_twin(source, most, sqrt(places[entry].variance), moments, half_size, VARIATION_ARGS);
}

INLINE float twins_beside(global const float *twins, int2 size, int2 at) {
    float most = 0.0f;
    EACH_LONG(9, near)
        most = max(most, ENTRY(twins, size, at + (int2)(near % 3 - 1, near / 3 - 1)));
    return most;
}
