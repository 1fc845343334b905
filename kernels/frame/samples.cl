// Reading and writing samples: every format, border and non-finite value is handled here, for all kernels.
// Samples are floats in their own units. An `encoding` argument must be a constant, so that one branch remains.
//
// HAS_IMAGES  1 if kernels take the caller's images, as IMAGE_PARAMS
// WIDENS      1 if results are written as floats, whatever the frame's own encoding. May be left out

#define INLINE static inline __attribute__((always_inline))
// For all that an item of a long kernel does. PoCL compiles a kernel three times over, but a function that it calls
// once, unless that asks for the item's place. It is not static, or a local array that is passed to it would be built
// in, and shared by all threads.
#if (defined(__x86_64__) || defined(__aarch64__)) && SIDE_ITEMS <= 1
#define OUT_OF_LINE __attribute__((noinline, min_vector_width(512)))
#else
#define OUT_OF_LINE INLINE
#endif
#ifdef __AMDGCN__ // Or a loop is unrolled in part before its length is known, and its arrays stay in memory.
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("unroll")
#endif
#define NO_UNROLL _Pragma("unroll 1")
#define EACH_OF(count, index)                                                                                          \
    UNROLL                                                                                                             \
    for (int index = 0; index < (count); index++)

// An encoding is one of the four types, plus flags.
#define U8 0
#define U16 1
#define F16 2
#define F32 3
#define SWAPPED 4
#define IN_IMAGES 8
#define TYPE_OF(encoding) ((encoding) % SWAPPED)
#define IS_FLOAT(encoding) (TYPE_OF(encoding) >= F16)
#define BYTES_OF(encoding) (TYPE_OF(encoding) == U8 ? 1 : TYPE_OF(encoding) == F32 ? 4 : 2)

#define BORDER_CLAMP 1
#define BORDER_MIRROR 2
#define BORDER_REPEAT 3
#define BORDER_ZERO 4
#define BORDER_SKIP 5

#ifndef WIDENS
#define WIDENS 0
#endif
#define WRITES_FLOATS(encoding) (WIDENS || IS_FLOAT(encoding))

#if HAS_IMAGES
#define IMAGE_PARAMS                                                                                                   \
    , read_only image2d_t image0, read_only image2d_t image1, read_only image2d_t image2, read_only image2d_t image3
#define IMAGE_ARGS , image0, image1, image2, image3
#else
#define IMAGE_PARAMS
#define IMAGE_ARGS
#endif

typedef struct {
    ulong offset;
    int pitch, step;
    int width, height;
    int array, channel;
    int shift;
    float peak;
} Plane;

INLINE bool is_finite(float value) {
    return (as_uint(value) & 0x7f800000u) != 0x7f800000u;
}

INLINE bool is_inside(int position, int size) {
    return (uint)position < (uint)size;
}

// On a CPU, starts to bring a line into the cache. Any address will do. PoCL's prefetch() does nothing.
INLINE void fetch_soon(global const void *address) {
#if defined(__x86_64__) || defined(__aarch64__)
    __builtin_prefetch((const void *)(size_t)address, 0, 2);
#endif
}

INLINE ushort order16(ushort bits, int encoding) {
    return encoding & SWAPPED ? (ushort)(bits << 8 | bits >> 8) : bits;
}

INLINE uint order32(uint bits, int encoding) {
    return encoding & SWAPPED ? as_uint(as_uchar4(bits).wzyx) : bits;
}

// What an image's 1.0 stands for.
INLINE float unit_of(int encoding) {
    return TYPE_OF(encoding) == U8 ? 255.0f : TYPE_OF(encoding) == U16 ? 65535.0f : 1.0f;
}

INLINE float decode(global const uchar *at, int encoding, int shift) {
    if (TYPE_OF(encoding) == U8)
        return *at >> shift;
    if (TYPE_OF(encoding) == F32)
        return as_float(order32(*(global const uint *)at, encoding));
    const ushort bits = order16(*(global const ushort *)at, encoding);
    return TYPE_OF(encoding) == U16 ? (float)(bits >> shift) : vload_half(0, (const half *)&bits);
}

// An integer's value must be in range, and is truncated.
INLINE void encode(global uchar *at, int encoding, int shift, float value) {
    if (TYPE_OF(encoding) == U8) {
        *at = (int)value << shift;
    } else if (TYPE_OF(encoding) == U16) {
        *(global ushort *)at = order16((int)value << shift, encoding);
    } else if (TYPE_OF(encoding) == F16) {
        ushort bits;
        vstore_half_rte(value, 0, (half *)&bits);
        *(global ushort *)at = order16(bits, encoding);
    } else {
        *(global uint *)at = order32(as_uint(value), encoding);
    }
}

INLINE ulong byte_of(Plane plane, int x, int y) {
    return plane.offset + (ulong)(uint)y * (uint)plane.pitch + (uint)(x * plane.step);
}

INLINE float lane_of(float4 values, int lane) {
    return lane == 0 ? values.x : lane == 1 ? values.y : lane == 2 ? values.z : values.w;
}

#if HAS_IMAGES
INLINE float4 read_texel(int array, int2 at IMAGE_PARAMS) {
    const sampler_t exact = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
    if (array == 0)
        return read_imagef(image0, exact, at);
    if (array == 1)
        return read_imagef(image1, exact, at);
    if (array == 2)
        return read_imagef(image2, exact, at);
    return read_imagef(image3, exact, at);
}
#endif

// Runs the statement that follows once, with `plane.array` a constant in it. A choice of image for every sample would
// keep a GPU from overlapping the reads.
#define WITH_FIXED_ARRAY(plane, encoding)                                                                              \
    UNROLL                                                                                                             \
    for (int fixed = 0, wanted = plane.array; fixed < (encoding & IN_IMAGES ? 4 : 1); fixed++)                         \
        if (plane.array = fixed, !(encoding & IN_IMAGES) || fixed == wanted)

// The sample at (x, y), which is inside the plane, as it is stored.
INLINE float stored_sample(global const uchar *frame, int encoding, Plane plane, int x, int y IMAGE_PARAMS) {
#if HAS_IMAGES
    if (encoding & IN_IMAGES) {
        const float value = lane_of(read_texel(plane.array, (int2)(x, y)IMAGE_ARGS), plane.channel);
        return IS_FLOAT(encoding) ? value : (float)((int)(value * unit_of(encoding) + 0.5f) >> plane.shift);
    }
#endif
    return decode(frame + byte_of(plane, x, y), encoding, plane.shift);
}

// The same, with a NaN or infinity read as the mean of its finite 3x3 neighbours.
INLINE float finite_sample(global const uchar *frame, int encoding, Plane plane, int x, int y IMAGE_PARAMS) {
    const float value = stored_sample(frame, encoding, plane, x, y IMAGE_ARGS);
    if (!IS_FLOAT(encoding) || is_finite(value))
        return value;
    float eighths = 0.0f; // A plain sum could overflow.
    int count = 0;
    NO_UNROLL
    for (int index = 0; index < 9; index++) {
        const int near_x = x + index % 3 - 1, near_y = y + index / 3 - 1;
        if (!is_inside(near_x, plane.width) || !is_inside(near_y, plane.height))
            continue;
        const float neighbour = stored_sample(frame, encoding, plane, near_x, near_y IMAGE_ARGS);
        if (is_finite(neighbour)) {
            eighths += 0.125f * neighbour;
            count++;
        }
    }
    return count ? eighths * (8.0f / count) : 0.0f;
}

// The position inside 0 to size - 1 that `border` repeats at `position`.
INLINE int fold(int position, int size, int border) {
    if (border != BORDER_MIRROR && border != BORDER_REPEAT)
        return position < 0 ? 0 : position < size ? position : size - 1;
    if (is_inside(position, size))
        return position;
    const int period = border == BORDER_MIRROR ? 2 * size : size;
    const int phase = (position % period + period) % period;
    return phase < size ? phase : period - 1 - phase;
}

// The sample at any (x, y) of the plane extended by `border`.
INLINE float extended_sample(global const uchar *frame, int encoding, Plane plane, int border, int x,
                             int y IMAGE_PARAMS) {
    const float value =
        finite_sample(frame, encoding, plane, fold(x, plane.width, border), fold(y, plane.height, border) IMAGE_ARGS);
    return border == BORDER_ZERO && !(is_inside(x, plane.width) && is_inside(y, plane.height)) ? 0.0f : value;
}

// An integer sample's value, clipped and ready to be truncated.
INLINE float rounded_up(Plane plane, float value) {
#if SIDE_ITEMS > 1
    return fmin(fmax(value, 0.0f), plane.peak) + 0.5f;
#else
    return (value > plane.peak ? plane.peak : value > 0.0f ? value : 0.0f) + 0.5f;
#endif
}

// Writes the filtered `value` of the sample that was `stored`. Integers are rounded and clipped; a float that was not
// finite stays as it was. The encoding and the plane are those of the source.
INLINE void write_sample(global uchar *frame, int encoding, Plane plane, int x, int y, float stored, float value) {
    if (IS_FLOAT(encoding))
        value = is_finite(stored) ? value : stored;
    else if (!WIDENS)
        value = rounded_up(plane, value);
    if (WIDENS)
        encode(frame + byte_of(plane, x, y) * (4 / BYTES_OF(encoding)), F32, 0, value);
    else
        encode(frame + byte_of(plane, x, y), encoding, plane.shift, value);
}
