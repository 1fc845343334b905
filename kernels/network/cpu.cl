// A layer for CPUs. An item makes all channels of STRIP samples in a row. It takes them in runs, and the channels in
// parts of 16. The weights lie as [part][in group][tap x][tap y][in channel][out channel % 16].
//
// STRIP  a multiple of 12

typedef float16 Weights;
// Two pieces, and four.
typedef uint8 Part;
typedef uint16 Line;

// The sums of a run, with the weights and an input, fill the 16 registers of AVX2. AVX-512 has four times the room. It
// takes both parts of a group at once, since it cannot load an input for each product.
#ifdef __AVX512F__
#define RUN 12
#define PARTS 2
typedef float16 Vector;
#define read_vector read_part
#else
#define RUN 6
#define PARTS 1
typedef float8 Vector;
#define read_vector(pieces) unpack(*(pieces))
#endif
#define GROUP_VECTORS (GROUP_PIECES / PARTS)
#define EACH_SUM(later, index)                                                                                         \
    EACH_OF(RUN, index)                                                                                                \
        EACH_OF(PARTS, later)

// PoCL would convert each half of a vector by itself.
#ifdef __AVX512F__
INLINE float16 read_part(global const Piece *pieces) {
    return __builtin_ia32_vcvtph2ps512_mask(*(global const short16 *)pieces, (float16)0.0f, -1, 4); // 4: no rounding.
}

INLINE Part pack_part(float16 values) {
    return as_uint8(__builtin_ia32_vcvtps2ph512_mask(values, 0, (short16)0, -1)); // 0: to the nearest.
}
#else
INLINE float16 read_part(global const Piece *pieces) {
    return (float16)(unpack(pieces[0]), unpack(pieces[1]));
}

INLINE Part pack_part(float16 values) {
    return (Part)(pack(values.lo), pack(values.hi));
}
#endif

// One part of a sample, whose first piece has this index.
INLINE Part finish_part(global const Piece *skip, Layer layer, int part, int index, float16 sums) {
    const float16 least = 16 * (part % 2) < layer.rectified ? 0.0f : -INFINITY;
    sums = sums > least ? sums : least;
    if (layer.has_skip)
        sums += read_part(skip + index);
    return pack_part(sums);
}

// The small layers mostly wait for memory. A store that goes past the cache spares it the reading of the old line.
INLINE void write_line(global Piece *first, Line line) {
#ifdef __x86_64__
    __builtin_nontemporal_store(line, (global Line *)first);
#else
    *(global Line *)first = line;
#endif
}

// The inputs of one tap and one group for a run, as floats. `first` is where that tap leads from the run's first
// sample.
INLINE void read_run(Vector inputs[RUN][GROUP_VECTORS], global const Piece *in, int2 size, int group, int2 first,
                     int stride) {
    global const Piece *pieces = in + piece_index(size, group, first.x, first.y);
    const bool is_inner = is_within(size, first.x, first.y) && first.x + stride * (RUN - 1) < size.x;
    NO_UNROLL
    for (int index = 0; index < RUN; index++, pieces += stride * GROUP_PIECES) {
        const bool is_there = is_inner || is_within(size, first.x + stride * index, first.y);
        fetch_soon(pieces + 2 * RUN * stride * GROUP_PIECES);
        EACH_OF(GROUP_VECTORS, vector)
            inputs[index][vector] = is_there ? read_vector(pieces + PARTS * vector) : (Vector)0.0f;
    }
}

// Not with KERNEL_PARAMS, as Oclgrind cannot run what `restrict` becomes in a function that is inlined.
OUT_OF_LINE void convolve_strip(global const Piece *in, global const Weights *weights, global const Piece *skip,
                                global Piece *out, Layer layer, int taps, int start, int y) {
    const int stride = STRIDE(taps);
    const int part_size = layer.in_groups * taps * taps * GROUP_CHANNELS, out_step = GROUP_PIECES << layer.enlarges;
    for (int left = start; left < min(start + STRIP, layer.size.x); left += RUN) {
        float16 done[RUN][2];
        Vector inputs[RUN][GROUP_VECTORS];
        for (int part = 0; part < 2 * layer.out_groups; part += PARTS) {
            global const Weights *own = weights + part * part_size;
            float16 sums[PARTS][RUN];
            EACH_SUM(later, index)
                sums[later][index] = 0.0f;
            NO_UNROLL
            for (int step = 0, group = 0, x = 0, down = 0; step < part_size; step += GROUP_CHANNELS) {
                // The inputs of a single step serve all parts.
                if (part == 0 || part_size > GROUP_CHANNELS)
                    read_run(inputs, in, stride * layer.size, group,
                             stride * (int2)(left, y) + FIRST_TAP(taps) + (int2)(x, down), stride);
                const int left_over = layer.inputs - group * GROUP_CHANNELS;
                const int channels = left_over < GROUP_CHANNELS ? left_over : GROUP_CHANNELS;
                NO_UNROLL
                for (long channel = 0; channel < channels; channel += 2)
                    EACH_OF(2, next)
                        EACH_SUM(later, index)
                            sums[later][index] += own[later * part_size + step + channel + next] *
                                                  ((const float *)inputs[index])[channel + next];
                // Counted along, as a division would hold up the products.
                down = down + 1 < taps ? down + 1 : 0;
                x = down ? x : x + 1 < taps ? x + 1 : 0;
                group += down + x == 0;
            }
            // A copy, so that the sums stay in registers though the next loop, which is slow to compile, is not
            // unrolled.
            EACH_SUM(later, index)
                done[index][(part + later) % 2] = sums[later][index];
            if ((part + PARTS) % 2) // The group's other part is still to come.
                continue;
            const int first_out = output_index(layer, part / 2, 0, left, y);
            NO_UNROLL
            for (int index = 0; index < RUN && left + index < layer.size.x; index++) {
                const int at = first_out + index * out_step;
                if (layer.has_skip)
                    fetch_soon(skip + at + 2 * RUN * out_step);
                write_line(out + at, (Line)(finish_part(skip, layer, 0, at, done[index][0]),
                                            finish_part(skip, layer, 1, at + 2, done[index][1])));
            }
        }
    }
}

// One kernel for any taps, as each would take its time to compile.
kernel void convolve(KERNEL_PARAMS, int taps) {
    convolve_strip(in, weights, skip, out, layer, taps, get_global_id(0) * STRIP, get_global_id(1));
}
