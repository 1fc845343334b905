// Linear light as it will be seen: near enough to any display's curve, and cheap to undo. Negative light is mirrored.
//
//     seen = white * (sqrt(light / white + TOE^2) - TOE)
//
// LINEAR  1 if the frames are of linear light. Otherwise these functions change nothing

// It keeps the slope at black near that of sRGB.
#define TOE 0.035f

INLINE Floats as_seen(Floats light, float white) {
    return LINEAR ? copysign(white * (sqrt(sizes_of(light) / white + TOE * TOE) - TOE), light) : light;
}

INLINE Floats as_light(Floats seen, float white) {
    return seen * (sizes_of(seen) / white + 2.0f * TOE);
}

// What `light` loses if `removed` is taken from it as it is seen.
INLINE Floats light_removed(Floats light, Floats removed, float white) {
    if (!LINEAR)
        return removed;
    const Floats seen = as_seen(light, white);
    return removed == 0.0f ? removed : as_light(seen, white) - as_light(seen - removed, white);
}
