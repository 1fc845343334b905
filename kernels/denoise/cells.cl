// The cells that a short window's estimate shows, and where they touch, for each place of 4x4 samples. A cell is
// whatever lies above the ground round it. Needs events.cl and waists.cl.

// In deviations of the noise.
#define FAINTEST_CELL 0.4f
// A waist must stand out of the noise that the estimate has left, which is about this share of the deviation.
// Where no cell shows, it must do so twice as far, or an empty field would grow faint spots.
#define NOISE_LEFT 0.25f
// Contacts count where the gain times the level makes this share of the variance, as under a microscope. Fine patterns
// in video would lose up to 0.3 dB.
#define SHOT_NOISE 0.5f

// For four samples in a row, a depth that none of the waists of cross_at() exceeds.
INLINE float4 deepest_at(global const float *first, int pitch) {
    const float4 own = four_at(first);
    float4 deepest = 0.0f;
    EACH_OF(3, turn) {
        const int2 axis = axis_of(turn);
        const int along = axis.y * pitch + axis.x, across = axis.x * pitch - axis.y;
        const float4 ahead = four_at(first + along), behind = four_at(first - along);
        const float4 left = four_at(first + across), right = four_at(first - across);
        deepest = max(deepest, max(min(own, min(ahead, behind)) - max(left, right),
                                   min(own, min(left, right)) - max(ahead, behind)));
    }
    return deepest;
}

// The most of the 4x4 samples at `corner`. The padding is no repeat of the edge, so no sample is passed over there.
INLINE float contact_in_place(Relief relief, int2 corner, float deviation) {
    const bool is_at_edge = min(corner.x, corner.y) < 2 || corner.x + 6 > relief.size.x || corner.y + 6 > relief.size.y;
    const float least = 0.75f * FAINTEST_WAIST * deviation / relief.to_units; // Where share_beyond() begins.
    float most = 0.0f;
    NO_UNROLL
    for (int y = corner.y; y < corner.y + 4; y++) {
        const float4 depths = deepest_at(relief.first + (long)y * relief.pitch + corner.x, relief.pitch);
        NO_UNROLL
        for (int lane = 0; lane < 4; lane++)
            if (is_at_edge || lane_of(depths, lane) > least)
                most = max(most, contact_at(relief, (int2)(corner.x + lane, y), deviation));
    }
    return most;
}

// One item for each entry of the pyramid's `second` level. Both results are from 0 to 1. Small cells, and the gaps
// between cells that touch, show only in the `first`.
kernel void find_cells(global const float *estimate, PaddedPlane plane, Noise noise, global const float4 *pyramid,
                       Level first, Level second, global float2 *cells) {
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= second.width || y >= second.height)
        return;
    float ground = INFINITY, top = -INFINITY;
    EACH_OF(9, near)
        ground = min(ground, pyramid[index_in(second, x + 2 * (near % 3 - 1), y + 2 * (near / 3 - 1))].y);
    EACH_LONG(16, near) {
        const float own = pyramid[index_in(first, 2 * x + near % 4 - 1, 2 * y + near / 4 - 1)].y;
        ground = min(ground, own);
        top = near % 4 % 3 && near / 4 % 3 ? max(top, own) : top;
    }
    const float height = (top - ground) / noise.unit;
    const float cell = unit_range(height * rsqrt(relative_variance(noise, ground)) / FAINTEST_CELL - 1.0f);
    cells[y * second.width + x] = (float2)(cell, 0.0f);

    const float level = pyramid[index_in(second, x, y)].y, variance = relative_variance(noise, level);
    const float counts_photons = share_beyond(noise.slope * (level / noise.unit) / variance, SHOT_NOISE);
    if (counts_photons == 0.0f)
        return;

    const Relief relief = relief_of(estimate, plane, noise, from_pivot(noise, ground));
    const float deviation = NOISE_LEFT * (2.0f - cell) * sqrt(variance);
    float contact = contact_in_place(relief, 4 * (int2)(x, y), deviation);
    // Cells that are twice as wide lend half as much.
    const Relief halved = {(global const float *)pyramid + 1,
                           (int2)(first.width, first.height),
                           4,
                           4 * first.width,
                           relief.to_units,
                           relief.ground};
    NO_UNROLL
    for (int part = 0; part < 4 && cell > 0.0f; part++)
        contact =
            max(contact, 0.5f * cell * contact_at(halved, 2 * (int2)(x, y) + (int2)(part % 2, part / 2), deviation));
    cells[y * second.width + x].y = counts_photons * contact;
}
