// What the places round one show: whether they vary, and how their cells lie. Needs places.cl.

// In deviations of chance. A place is half fitted if its variance exceeds the noise's by this much.
#define VARIES 4.0f
// A region needs less evidence than VARIES, as following its mean adds little noise.
#define REGION_VARIES 1.5f
// A line explains most of one frame's change, but not all. The rest counts from this much, or from less at a place
// that varies.
#define SUDDEN 5.0f
#define SUDDEN_DISCOUNT 2.0f
// Places vary alike if the weakest has this share of the variance of the strongest, each relative to its light.
#define ALIKE 0.25f
// They must also vary together, which a crowd of busy cells does not: the coarsest scale keeps this share of the
// middle one's variance.
#define TOGETHER 0.65f
// A line would lend the change of a cell that is not alone to those that it touches. So from this much evidence of
// answers, their footprints are followed.
#define ANSWERS 3.75f
// Letting the frame's detail pass costs more than footprints do, and needs such answers.
#define CLEAR_ANSWERS 6.0f
// A level is that of a cell from this share of the way from the ground to the top.
#define CELL_HEIGHT 0.7f
// Footprints are blurred too, which matters where much of a cell lies at a contact. Cells are that small if the mean
// varies between places by less than SMALL of what it does within them, and their edges are sharp if SHARP of the
// latter lies within the places' quarters. Below EVEN they are packed as well.
#define SMALL 0.6f
#define SHARP 0.3f
#define EVEN 0.07f
// Cells are tiny if all but this share lies within the quarters, and evenly so.
#define BETWEEN_QUARTERS 0.36f
// Cells that touch are kept apart by their shapes if they fill under this share of their surroundings. In closer tissue
// footprints do so, and add less noise.
#define SPARSE 0.55f

INLINE float fitted_share(float evidence) {
    return unit_range(evidence - VARIES + 0.5f);
}

// Whether the frame alone shows a change. A cell's first answer has no other sign, with `live`.
INLINE float is_sudden(Place place) {
    return unit_range(place.sudden + SUDDEN_DISCOUNT * fitted_share(place.evidence) - SUDDEN + 0.5f);
}

// What the 5x5 places round one show. Those `beside` it are the 3x3.
typedef struct {
    Moments moments;
    float ground, top;               // The least and the greatest level.
    float nearby, beside, least;     // The most evidence, the most beside it, and the least on any scale.
    float region;                    // The mean evidence on the coarsest scale.
    float within, finest;            // The mean's variance within places, and within their quarters.
    float finest_squared;            // The mean square of the latter.
    float far_answers, near_answers; // The most, and the most within two places.
    float sudden;                    // The most within two places.
    float quiet_top;                 // The greatest level that does not answer.
    float restless, answers;         // The most beside it.
    float quiet_height; // How far those that do not vary lie above the ground, as a share of the top's height.
    float darker;       // How far those that vary lie below the others, in deviations.
    float alike;        // Whether all vary strongly, together, and in proportion to their light.
} Surroundings;

// The mean's variance between the places, over that within them.
INLINE float unevenness(Surroundings around) {
    return around.moments.z / around.within - 1.0f;
}

INLINE float is_packed(Surroundings around) {
    return 1.0f - share_beyond(unevenness(around), EVEN);
}

// The share of the mean's variance within places that lies within their quarters.
INLINE float sharpness_of(Surroundings around) {
    return around.finest / around.within;
}

// Whether the cells are too small for half the size. Larger ones with narrow gaps are as sharp, but only here and
// there.
INLINE float has_tiny_cells(Surroundings around) {
    const float evenness = around.finest * around.finest / around.finest_squared;
    return 1.0f - share_beyond(1.0f - sharpness_of(around) * evenness, BETWEEN_QUARTERS);
}

// How far a level lies from the ground to the top. The gaps between packed cells may be too narrow to lower the ground,
// but show in the variance within the places.
INLINE float height_among(Surroundings around, float level) {
    const float ground = min(around.ground, around.moments.x - is_packed(around) * sqrt(max(around.within, 0.0f)));
    return (level - ground) / (around.top - ground);
}

// Whether a level is that of a cell, and not of the ground or a rim.
INLINE float is_cell(Surroundings around, float level) {
    return share_beyond(height_among(around, level), CELL_HEIGHT);
}

INLINE float is_sparse(Surroundings around) {
    return 1.0f - share_beyond(height_among(around, around.moments.x), SPARSE);
}

INLINE Surroundings look_round(global const Place *places, int2 size, int2 at) {
    const Place own = places[at.y * size.x + at.x];
    const float to_deviations = rsqrt(own.variance);
    Surroundings around = {
        .ground = own.darkest, .top = own.moments.x, .beside = 1.0f, .quiet_top = -INFINITY, .least = INFINITY};
    Moments sums = 0.0f;
    float2 active = (float2)(0.0f, 1e-3f), quiet = active; // Sums of heights above this place, and of their weights.
    float weakest = INFINITY, strongest = 0.0f;
    float2 excesses = 0.0f; // On the middle scale and on the coarsest.
    NO_UNROLL
    for (int near = 0; near < 25; near++) {
        const int2 step = (int2)(near % 5 - 2, near / 5 - 2);
        const Place other = ENTRY(places, size, at + step);
        const float2 steps = other.moments.xy - own.moments.xy, height = (float2)(steps.x * to_deviations, 1.0f);
        const float varies = fitted_share(other.evidence),
                    excess = (other.strong - 1.0f) * own.variance / other.variance;
        sums += (Moments)(steps, other.moments.zw + steps.x * steps) * (1.0f / 25.0f);
        active += varies * height;
        quiet += (1.0f - varies) * height;
        excesses += (float2)(excess, other.wide_excess * own.variance);
        weakest = min(weakest, excess);
        strongest = max(strongest, excess);
        around.ground = min(around.ground, other.darkest);
        around.within += other.moments.z * (1.0f / 25.0f);
        around.finest += other.finest_spread * (1.0f / 25.0f);
        around.finest_squared += other.finest_spread * other.finest_spread * (1.0f / 25.0f);
        around.far_answers = max(around.far_answers, other.answers);
        if (step.x * step.x + step.y * step.y <= 4) {
            around.near_answers = max(around.near_answers, other.answers);
            around.sudden = max(around.sudden, is_sudden(other));
        }
        around.quiet_top = other.answers < ANSWERS ? max(around.quiet_top, other.moments.x) : around.quiet_top;
        around.top = max(around.top, other.moments.x);
        around.nearby = max(around.nearby, other.evidence);
        around.least = min(around.least, max(other.evidence, other.region_evidence));
        around.region += other.region_evidence * (1.0f / 25.0f);
        if (step.x * step.x + step.y * step.y <= 2) {
            around.beside = max(around.beside, other.evidence);
            around.restless = max(around.restless, other.restless);
            around.answers = max(around.answers, other.answers);
        }
    }
    around.moments = centred(sums, own.moments.xy);
    around.quiet_height =
        (own.moments.x + quiet.x / quiet.y / to_deviations - around.ground) / (around.top - around.ground);
    around.darker = quiet.x / quiet.y - active.x / active.y;
    around.alike = weakest > 0.0f ? share_beyond(weakest, 1.0f) * share_beyond(weakest / strongest, ALIKE) *
                                        share_beyond(excesses.y / excesses.x, TOGETHER)
                                  : 0.0f;
    return around;
}

INLINE float answering(float answers, float needed) {
    return unit_range(answers - needed + 0.5f);
}

INLINE float region_varies(Surroundings around) {
    return unit_range(around.region - REGION_VARIES + 0.5f);
}

// Whether the cells here are so small, sharp and close that even footprints would lend their answers. A sudden change
// has no footprint yet, and nor has one that shows only in the mean of a region.
INLINE float lending(Surroundings around, float faint) {
    const float sudden = around.sudden * (1.0f - is_sparse(around));
    const float answers = max(answering(around.far_answers, ANSWERS), region_varies(around));
    const float even = is_packed(around) * max(answers, sudden);
    const float small = (1.0f - share_beyond(unevenness(around), SMALL)) * share_beyond(sharpness_of(around), SHARP) *
                        max(answering(around.near_answers, CLEAR_ANSWERS), sudden);
    return share_beyond(around.within, 2.0f * faint) * is_cell(around, max(around.moments.x, around.quiet_top)) *
           max(even, small);
}
