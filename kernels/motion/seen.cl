// Linear light as it will be seen: near enough to any display's curve, and cheap to undo. Negative light is mirrored.
//
//     seen = white * (sqrt(light / white + TOE^2) - TOE)
//
// LINEAR  1 if the frames are of linear light. Otherwise these functions change nothing

// It keeps the slope at black near that of sRGB.
#define TOE 0.035f

INLINE float as_seen(float light, float white) {
    return LINEAR ? copysign(white * (sqrt(fabs(light) / white + TOE * TOE) - TOE), light) : light;
}

INLINE float as_light(float seen, float white) {
    return seen * (fabs(seen) / white + 2.0f * TOE);
}

// What `light` loses if `removed` is taken from it as it is seen.
INLINE float light_removed(float light, float removed, float white) {
    if (!LINEAR || removed == 0.0f)
        return removed;
    const float seen = as_seen(light, white);
    return as_light(seen, white) - as_light(seen - removed, white);
}
