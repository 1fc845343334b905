// Samples that lie too far out to be noise.

// Noise hardly ever reaches this many deviations, so what does is a real spot or flash, and is put back.
#define SURPRISING 4.5f

// The share of what was `removed` that is no noise. The variance is taken a third of the way from the result to the
// sample, which makes the long tail of photon counts about as unlikely as a Gaussian's.
INLINE float real_share(Noise noise, float strength, float level, float removed) {
    const float relative = removed * (1.0f / (noise.unit * strength));
    if (relative * relative <= SURPRISING * SURPRISING * least_variance(noise, level, level + fabs(removed)))
        return 0.0f;
    const float variance =
        relative_variance(noise, level + (removed > 0.0f && !noise.by_brightness ? removed / 3.0f : 0.0f));
    return unit_range((relative * relative / variance - SURPRISING * SURPRISING) / (2.0f * SURPRISING + 1.0f));
}
