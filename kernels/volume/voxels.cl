// The steps of the volume denoiser between its passes over cubes (cubes.cl), on canvases of `size` floats with no gaps.

INLINE size_t voxel_at(int4 size, int4 at) {
    return ((size_t)at.z * size.y + at.y) * size.x + at.x;
}

INLINE int4 nearest_inside(int4 size, int4 at) {
    return (int4)(clamp(at.xyz, (int3)0, size.xyz - 1), 0);
}

INLINE global const float *row_near(global const float *canvas, int4 size, int4 at, int down, int deeper) {
    return canvas + ((size_t)clamp(at.z + deeper, 0, size.z - 1) * size.y + clamp(at.y + down, 0, size.y - 1)) * size.x;
}

// Declares this item's place `at` and its `index`, or returns if it has none.
#define THIS_VOXEL                                                                                                     \
    const int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);                                   \
    if (at.x >= size.x || at.y >= size.y)                                                                              \
        return;                                                                                                        \
    const size_t index = voxel_at(size, at)

// Some are negative. Their mean over a cube is the variance at its mean level, with no bias at low counts.
kernel void find_variances(int4 size, global const float *samples, float gain, float intercept,
                           global float *variances) {
    THIS_VOXEL;
    variances[index] = gain * samples[index] + intercept;
}

kernel void average(int4 size, global const float *sums, global const float *weights, global float *result) {
    THIS_VOXEL;
    result[index] = sums[index] / weights[index];
}

kernel void invert(int4 size, global const float *values, float dividend, global float *result) {
    THIS_VOXEL;
    result[index] = dividend / values[index];
}

// The result may be one of the others.
kernel void combine(int4 size, global const float *one, float one_factor, global const float *other, float other_factor,
                    global float *result) {
    THIS_VOXEL;
    result[index] = one[index] * one_factor + other[index] * other_factor;
}

// With the weights 1, 2, 1 along each axis.
kernel void smooth(int4 size, global const float *samples, global float *result) {
    THIS_VOXEL;
    const int left = max(at.x - 1, 0), right = min(at.x + 1, size.x - 1);
    float sum = 0.0f;
    UNROLL
    for (int line = 0; line < 9; line++) {
        global const float *row = row_near(samples, size, at, line % 3 - 1, line / 3 - 1);
        sum += (row[left] + 2.0f * row[at.x] + row[right]) * ((line % 3 == 1 ? 2 : 1) * (line / 3 == 1 ? 2 : 1));
    }
    result[index] = sum / 64.0f;
}

// Anscombe's transform of a level, and the noise there over that at the typical level. `line` has the variance's gain,
// its intercept and its least value, and that typical level.
INLINE float2 stabilised(float level, float4 line) {
    const float spread = sqrt(fmax(line.x * level + line.y, line.z) / fmax(line.x * line.w + line.y, line.z));
    return (float2)(2.0f * (level - line.w) / (spread + 1.0f), spread);
}

// The transform's tangent at the pilot takes its place for the samples, and so the noise keeps its mean of 0.
kernel void stabilise(int4 size, global const float *samples, global const float *variances, global const float *pilot,
                      float4 line, global float *new_samples, global float *new_variances, global float *new_pilot) {
    THIS_VOXEL;
    const float2 own = stabilised(pilot[index], line);
    new_samples[index] = own.x + (samples[index] - pilot[index]) / own.y;
    new_variances[index] = variances[index] / (own.y * own.y);
    new_pilot[index] = own.x;
}

// Replaces the pilot with the result, back along the same tangent.
kernel void unstabilise(int4 size, global const float *result, float4 line, global float *pilot) {
    THIS_VOXEL;
    const float2 own = stabilised(pilot[index], line);
    pilot[index] += (result[index] - own.x) * own.y;
}

// A sample that stands this many deviations beyond all its neighbours in the slice may be a defect.
#define LEAST_SPIKE 3.5f
// Under a lens, the four nearest have at least this share of its height above the next four.
#define LEAST_SPREAD 0.25f

// The mean of the middle two of the samples that are `distance` away along x and y, and their extremes.
INLINE float3 ring_round(global const float *samples, int4 size, int4 at, int distance) {
    float sum = 0.0f, lowest = FLT_MAX, highest = -FLT_MAX;
    for (int side = 0; side < 4; side++) {
        const int4 step = (side < 2 ? (int4)(1, 0, 0, 0) : (int4)(0, 1, 0, 0)) * (side % 2 ? distance : -distance);
        const bool exists = all(nearest_inside(size, at + step) == at + step);
        const float value = samples[voxel_at(size, exists ? at + step : at - step)];
        sum += value;
        lowest = fmin(lowest, value);
        highest = fmax(highest, value);
    }
    return (float3)(0.5f * (sum - lowest - highest), lowest, highest);
}

kernel void replace_spikes(int4 size, global const float *samples, float gain, float intercept, float least,
                           global float *result) {
    THIS_VOXEL;
    const float own = samples[index];
    const float3 near = ring_round(samples, size, at, 1);
    const float ground = ring_round(samples, size, at, 2).x;
    const float height = own - near.x, variance = fmax(gain * (near.x + height / 3.0f) + intercept, least);
    const bool is_spike = height * height > LEAST_SPIKE * LEAST_SPIKE * variance && (own < near.y || own > near.z) &&
                          (near.x - ground) / (own - ground) < LEAST_SPREAD;
    result[index] = is_spike ? near.x : own;
}

// ---- The mean over time ----

// Sums of squared differences at evenly spread places, for `shift` in the first row of items, and in the next six for
// one step from it: on and back along x, y and z.
kernel void try_shifts(int4 size, global const float *own, global const float *other, int4 shift, int probes,
                       global float *misfits) {
    const int item = get_global_id(0), trial = get_global_id(1), axis = (trial + 1) / 2, way = trial % 2 ? 1 : -1;
    shift += (int4)(axis == 1, axis == 2, axis == 3, 0) * way;
    float sum = 0.0f;
    for (uint probe = item * probes; probe < (item + 1) * probes; probe++) {
        const int4 at = as_int4(mul_hi(probe * (uint4)(3518319155u, 2882110345u, 2360945575u, 0u), as_uint4(size)));
        const float difference = own[voxel_at(size, at)] - other[voxel_at(size, nearest_inside(size, at + shift))];
        sum += difference * difference;
    }
    misfits[trial * get_global_size(0) + item] = sum;
}

kernel void start_mean(int4 size, global const float *samples, global float *sums, global float *weights,
                       global float *squares) {
    THIS_VOXEL;
    sums[index] = samples[index];
    weights[index] = 1.0f;
    squares[index] = 1.0f;
}

// The squared difference of two guides, over what the noise that is left in them would make it.
kernel void compare_guides(int4 size, global const float *own, global const float *own_errors,
                           global const float *other, global const float *other_errors, int4 shift,
                           global float *misfits) {
    THIS_VOXEL;
    const size_t there = voxel_at(size, nearest_inside(size, at + shift));
    const float difference = own[index] - other[there];
    misfits[index] = difference * difference / (own_errors[index] + other_errors[there]);
}

// A neighbour counts in full up to the first of these mean misfits, and not at all from the second on. Equal
// pictures reach the first, as the noise also moves a guide through the gains that it gave the cubes' terms.
#define FULL_FIT 4.0f
#define NO_FIT 12.0f

kernel void add_to_mean(int4 size, global const float *samples, int4 shift, global const float *misfits,
                        global float *sums, global float *weights, global float *squares) {
    THIS_VOXEL;
    const int4 there = at + shift;
    if (any(nearest_inside(size, there) != there))
        return;
    const int left = max(at.x - 2, 0), right = min(at.x + 2, size.x - 1);
    float misfit = 0.0f;
    UNROLL
    for (int line = 0; line < 9; line++) {
        global const float *row = row_near(misfits, size, at, 2 * (line % 3 - 1), line / 3 - 1);
        misfit += row[left] + row[at.x] + row[right];
    }
    const float weight = clamp((NO_FIT - misfit / 27.0f) / (NO_FIT - FULL_FIT), 0.0f, 1.0f);
    sums[index] += weight * samples[voxel_at(size, there)];
    weights[index] += weight;
    squares[index] += weight * weight;
}

// Leaves the mean in `sums`.
kernel void end_mean(int4 size, global float *sums, global const float *weights, global const float *squares,
                     float gain, float intercept, global float *variances) {
    THIS_VOXEL;
    const float weight = weights[index], mean = sums[index] / weight;
    sums[index] = mean;
    variances[index] = (gain * mean + intercept) * squares[index] / (weight * weight);
}
