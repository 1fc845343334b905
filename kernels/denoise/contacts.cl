// The places of a long window where small cells touch. Needs waists.cl and surroundings.cl.

// A waist's slopes give the mean at least this share of the noise's variance. Smoother places are spared the search.
#define SMOOTHEST 0.1f

// One item for each place. Where one beside it changes, it seeks contacts in the mean and in its copy of half the size.
kernel void find_contacts(global const float *mean, PaddedPlane plane, Noise noise, global const Moments *moments,
                          int2 half_size, global const Place *places, int2 size, global float *contacts) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (at.x >= size.x || at.y >= size.y)
        return;
    float changes = 0.0f, ground = INFINITY, most = 0.0f;
    EACH_LONG(9, near) {
        const Place other = ENTRY(places, size, at + (int2)(near % 3 - 1, near / 3 - 1));
        changes = max(changes, max(fitted_share(other.evidence), is_sudden(other)));
        ground = min(ground, other.darkest);
    }
    const Relief whole = relief_of(mean, plane, noise, ground);
    const Relief halved = halved_relief((global const float *)moments, half_size, 1.0f, ground);
    const Place own = ENTRY(places, size, at);
    const float deviation = sqrt(own.variance), least = changes > 0.0f ? SMOOTHEST * own.variance : INFINITY;
    NO_UNROLL
    for (int part = 0; part < 16 && own.finest_spread > least; part++)
        most = max(most, contact_at(whole, 4 * at + (int2)(part % 4, part / 4), deviation));
    NO_UNROLL
    for (int part = 0; part < 4 && own.moments.z > least; part++)
        most = max(most, contact_at(halved, 2 * at + (int2)(part % 2, part / 2), deviation));
    contacts[at.y * size.x + at.x] = most * changes;
}

INLINE float contacts_beside(global const float *contacts, int2 size, int2 at) {
    float most = 0.0f;
    EACH_LONG(9, near)
        most = max(most, ENTRY(contacts, size, at + (int2)(near % 3 - 1, near / 3 - 1)));
    return most;
}
