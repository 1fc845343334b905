// The cells that a short window's estimate shows, and where they touch, for each place of 4x4 samples. A cell is
// whatever lies above the ground round it. Needs residuals.cl and waists.cl.

// In deviations of the noise. A cell counts from this height, or SOONER by this share of it where photons are counted.
#define FAINTEST_CELL 0.4f
#define SOONER 0.65f
// A waist must stand out of the noise that the estimate has left, which is about this share of the deviation.
// Where no cell shows, it must do so twice as far, or an empty field would grow faint spots.
#define NOISE_LEFT 0.25f
// Cells are tiny if the first level shows under this share of the estimate's variance.
#define SHOWN_AT_HALF_SIZE 0.1f
// A cell is small if the first level shows it this many times as high as the second does, and this many deviations
// higher. Its detail counts at most MOST_SMALL times, which is what a cell of 3 samples across needs.
#define SMALL_CELL 1.5f
#define FAINTEST_SMALL 0.1f
#define MOST_SMALL 2.5f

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

// Whether the cells in the 4x4 samples at `corner` are too small for the `halved` relief to show.
INLINE float is_tiny(Relief whole, Relief halved, int2 corner) {
    float3 sums = 0.0f;
    EACH_LONG(16, near) {
        const int2 part = (int2)(near % 4, near / 4), at = corner + part;
        const float height = rise_at(halved, corner / 2 + part - 1);
        const float detail = rise_at(whole, at) - rise_at(halved, at / 2);
        sums += (float3)(height, height * height, detail * detail) / 16.0f;
    }
    const float shown = sums.y - sums.x * sums.x;
    return 1.0f - share_beyond(shown / (shown + sums.z), SHOWN_AT_HALF_SIZE);
}

// One item for each entry of the pyramid's `second` level. Writes whether it has a cell, a contact, and one of tiny
// cells, each from 0 to 1, and its ground. Small cells, and the gaps between cells that touch, show only in the
// `first`.
kernel void find_cells(global const float *estimate, PaddedPlane plane, Noise noise, global const float4 *pyramid,
                       Level first, Level second, global float4 *cells) {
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
    const float level = pyramid[index_in(second, x, y)].y, variance = relative_variance(noise, level);
    const float counted = counts_photons(noise, level, variance);
    const float height = (top - ground) / noise.unit;
    const float cell =
        unit_range(height * rsqrt(relative_variance(noise, ground)) / FAINTEST_CELL - 1.0f + SOONER * counted);
    cells[y * second.width + x] = (float4)(cell, 0.0f, 0.0f, ground);
    if (counted == 0.0f)
        return;

    const Relief relief = relief_of(estimate, plane, noise, from_pivot(noise, ground));
    const float deviation = NOISE_LEFT * (2.0f - cell) * sqrt(variance);
    const Relief halved = halved_relief((global const float *)pyramid + 1, (int2)(first.width, first.height),
                                        relief.to_units, relief.ground);
    float contact = contact_in_place(relief, 4 * (int2)(x, y), deviation);
    const float tiny = contact > 0.0f ? contact * is_tiny(relief, halved, 4 * (int2)(x, y)) : 0.0f;
    NO_UNROLL
    for (int part = 0; part < 4 && cell > 0.0f; part++) // Cells that are twice as wide lend less.
        contact =
            max(contact, 0.75f * cell * contact_at(halved, 2 * (int2)(x, y) + (int2)(part % 2, part / 2), deviation));
    cells[y * second.width + x].yz = counted * (float2)(contact, tiny);
}

// The first three of find_cells(). A contact counts beside its place too, and is between cells.
INLINE float3 cells_at(global const float4 *cells, Level level, int2 at) {
    const int2 size = (int2)(level.width, level.height);
    float2 contacts = 0.0f;
    EACH_OF(9, near)
        contacts = max(contacts, ENTRY(cells, size, at + (int2)(near % 3 - 1, near / 3 - 1)).yz);
    return (float3)(max(ENTRY(cells, size, at).x, contacts.x), contacts);
}

// The second level holds only a part of a small cell's change, and the rest would show in the frames before and after.
// Returns how many times the first level's detail makes up for that, given the estimate on both levels.
INLINE float share_for_small_cell(Noise noise, float ground, float first, float second) {
    const float variance = relative_variance(noise, ground), rise = (first - second) / noise.unit * rsqrt(variance);
    const float smallness = (first - ground) / max(second - ground, FLT_MIN) - SMALL_CELL;
    return counts_photons(noise, first, variance) * share_beyond(rise, FAINTEST_SMALL) * MOST_SMALL *
           unit_range(smallness / MOST_SMALL);
}
