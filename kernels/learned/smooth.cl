// What a strength above 1 adds: a bilateral filter of the networks' result, whose range follows how much they have
// removed nearby.
//
//     weight = exp(-distance^2 / (2 SMOOTH_SIGMA^2)) * max(1 - (difference / range)^2, 0)^2

#define SMOOTH_RADIUS 3
// For SMOOTH_SIGMA = 2, by the distance along one axis.
#define NEARNESS(d) ((d) == 0 ? 1.0f : (d) * (d) == 1 ? 0.8825f : (d) * (d) == 4 ? 0.6065f : 0.3247f)

// The mean size of what was removed from the 3x3 blocks round this one, or from the nearest that lie in the plane.
INLINE float mean_removed(global const float *noisy, global const float *picture, PaddedPlane plane, int2 corner,
                          local float *exchange) {
    const int2 last = max((int2)(plane.width, plane.height) - SIDE, (int2)0);
    Row sum = 0.0f;
    NO_UNROLL
    for (int block = 0; block < 9; block++) {
        const int2 near = clamp(corner + SIDE * (int2)(block % 3 - 1, block / 3 - 1), (int2)0, last);
        const long first = index_of(plane, near.x, near.y);
        EACH_ROW(row)
            sum += magnitude(ROW_AT(noisy + first + row * plane.pitch) - ROW_AT(picture + first + row * plane.pitch));
    }
    return add_across(sum, exchange) * (1.0f / (9 * AREA));
}

// On blocks. `picture` has its padding. The range is `factor` times the mean size of what was removed.
kernel void smooth(global const float *restrict ring, ulong frame, global const float *restrict picture,
                   PaddedPlane plane, float factor, global float *restrict result) {
    DECLARE_EXCHANGE;
    const int2 wanted = SIDE * (int2)(BLOCK_NUMBER, get_global_id(1));
    const int2 corner = min(wanted, ((int2)(plane.width, plane.height) - 1) / SIDE * SIDE);
    picture += plane.start;
    const float to_range = 1.0f / (factor * mean_removed(ring + frame + plane.start, picture, plane, corner, exchange));
    if (wanted.x != corner.x || wanted.y != corner.y)
        return;
    NO_UNROLL
    for (int y = 0; y < SIDE; y++) {
        const long at = index_of(plane, corner.x, corner.y + y);
        const Row own = ROW_AT(picture + at);
        Row sum = 0.0f, total = FLT_MIN;
        NO_UNROLL
        for (int down = -SMOOTH_RADIUS; down <= SMOOTH_RADIUS; down++) {
            UNROLL
            for (int across = -SMOOTH_RADIUS; across <= SMOOTH_RADIUS; across++) {
                const Row difference = ROW_AT(picture + at + down * plane.pitch + across) - own;
                const Row likeness = larger(1.0f - (difference * to_range) * (difference * to_range), (Row)0.0f);
                const Row weight = NEARNESS(down) * NEARNESS(across) * likeness * likeness;
                sum += weight > 0.0f ? weight * difference : (Row)0.0f;
                total += weight;
            }
        }
        ROW_AT(result + plane.start + at) = own + sum / total;
    }
}
