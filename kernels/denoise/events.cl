// Puts back events: whatever an estimate has missed that is too large to be noise, at the size of a spot, a cell or a
// region. Where a gate is open, the residual of the next finer level is added to the estimate. That is the frame's own
// light, so an event keeps its size and its moment. Needs residuals.cl, outliers.cl, and cells.cl unless LONG.

// Of 3x3 samples, by 1 2 1.
INLINE float blur_weight(int near) {
    return near == 4 ? 0.25f : near % 2 ? 0.125f : 0.0625f;
}

// Writes to a level of `added`: what is to be added so far, its gate, and how far the first level and the full size are
// let through for cells that touch. The gate is widened, as an event reaches further than its peak. The coarsest level
// has a `coarser` one of no width.
//
// With `keeps_cells`, the `cells` get the second level's residual whatever its size: shrinking has spread a part of
// each one's change over its neighbours. The level's own blur would do so again, so what it has beyond the coarser one
// counts twice. Small cells get the first level in that way.
kernel void expand_level(global const float4 *pyramid, global const float4 *places, PaddedPlane plane, Noise noise,
                         global float4 *added, Level coarser, Level level, global const float4 *cells,
                         int keeps_cells) {
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= level.width || y >= level.height)
        return;
    float widest = 0.0f, region = 0.0f;
    UNROLL
    for (int near = 0; near < 9; near++) {
        const float4 other = pyramid[index_in(level, x + near % 3 - 1, y + near / 3 - 1)];
        widest = max(widest, other.w);
        region += blur_weight(near) * other.z;
    }
    float4 above = coarser.width ? enlarged(added, coarser, x, y) : (float4)(region, 0.0f, 0.0f, 0.0f);
    float4 own = pyramid[index_in(level, x, y)];
#if LONG
    if (level.step == 4)
        above.y = max(above.y, places[y * level.width + x].y);
    if (level.step == 2) {
        const float4 gates = enlarged(places, places_of(plane), x, y);
        above.yw = (float2)(max(above.y, max(gates.x, unit_range(2.0f * gates.x))), gates.w);
    }
#else
    if (level.step == 4 && keeps_cells) {
        const float3 cell = cells_at(cells, level, (int2)(x, y));
        above.yzw = (float3)(max(above.y, cell.x), cell.yz);
        own.x += (cell.x - cell.y) * (own.x - enlarged(pyramid, coarser, x, y).x);
    }
    if (level.step == 2 && keeps_cells) {
        const float2 blurred = enlarged(pyramid, coarser, x, y).xy;
        const float ground = cells[(y >> 1) * coarser.width + (x >> 1)].w;
        above.x += max(2.0f * above.z, share_for_small_cell(noise, ground, own.y, blurred.y)) * (own.x - blurred.x);
    }
#endif
    added[index_in(level, x, y)] = (float4)(above.x + above.y * (own.x - above.x), widest, above.zw);
}

// A blur by 1 2 1 moves a quarter of a step across an edge. What a second such blur moves is taken back this many
// times. At 2 the two would cancel, but the estimate has lent some too.
#define TAKEN_BACK 2.5f

// The residual with half of its noise, and with no light moved between cells of 3 samples across.
INLINE float sharp_residual_at(int2 at, EVENT_PARAMS) {
    float sum = 0.0f;
    EACH_LONG(25, tap) {
        const int2 step = (int2)(tap % 5 - 2, tap / 5 - 2), near = clamped(at + step, size_of(plane));
        const int2 square = step * step;
        const float once = max(2 - square.x, 0) * max(2 - square.y, 0) / 16.0f;
        const float twice = max(6 - 2 * square.x, 1) * max(6 - 2 * square.y, 1) / 256.0f;
        sum += (once + TAKEN_BACK * (once - twice)) * residual_at(near.x, near.y, EVENT_ARGS);
    }
    return sum;
}

// Smoothing would lower the peak of a bright spot, so what a sample has beyond this many deviations stays with it.
#define BRIGHT 3.0f

INLINE float smoothed_part(float residual, float level, Noise noise) {
    const float score = noise.by_brightness ? 0.0f : squared_score(noise, level, residual, 1.0f);
    return score > BRIGHT * BRIGHT ? residual * (BRIGHT * rsqrt(score)) : residual;
}

// The padding of the result is its mirror image.
kernel void add_events(EVENT_PARAMS, global const float4 *added, Level level, global float *result) {
    const int2 padded = (int2)(get_global_id(0), get_global_id(1)) - PAD;
    if (padded.x >= plane.width + PAD || padded.y >= plane.height + PAD)
        return;
    const int x = fold(padded.x, plane.width, BORDER_MIRROR), y = fold(padded.y, plane.height, BORDER_MIRROR);
    const float before = estimate[plane.start + index_of(plane, x, y)];
    const float4 above = enlarged(added, level, x, y);
    float change = above.x;
    if (above.y > 0.0f) {
        float smooth = residual_at(x, y, EVENT_ARGS);
        EACH_LONG(9, near) {
            const int2 at = (int2)(fold(x + near % 3 - 1, plane.width, BORDER_CLAMP),
                                   fold(y + near / 3 - 1, plane.height, BORDER_CLAMP));
            smooth += (blur_weight(near) - (near == 4)) *
                      smoothed_part(residual_at(at.x, at.y, EVENT_ARGS),
                                    estimate[plane.start + index_of(plane, at.x, at.y)], noise);
        }
        change += above.y * (smooth - above.x);
    }
    if (above.w > 0.0f)
        change += above.w * (sharp_residual_at((int2)(x, y), EVENT_ARGS) - change);
    // What a small cell gets back would hide that its sample is an outlier.
    const float residual = residual_at(x, y, EVENT_ARGS);
    change += LONG ? 0.0f : real_share(noise, 1.0f, before, noise.unit * residual) * (residual - change);
    result[plane.start + index_of(plane, padded.x, padded.y)] =
        before + (is_finite(change) ? change * noise.unit : 0.0f);
}
