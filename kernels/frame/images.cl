// Exact copies between the caller's images and a frame in a buffer. Dimension 2 picks the array.
//
// ENCODING       of the samples
// ROWS_PER_ITEM

#define SAMPLE_BYTES (ENCODING == U8 ? 1 : ENCODING == F32 ? 4 : 2)

typedef struct {
    ulong offset;
    int row_bytes, height;
    int width, channels;
} Array;

typedef struct {
    Array of[4];
} Arrays;

INLINE Array pick_array(Arrays arrays, int index) {
    return index == 0 ? arrays.of[0] : index == 1 ? arrays.of[1] : index == 2 ? arrays.of[2] : arrays.of[3];
}

INLINE ulong texel_byte(Array array, int x, int y) {
    return array.offset + (ulong)y * array.row_bytes + x * array.channels * SAMPLE_BYTES;
}

// Runs the statement that follows once, with `channels` a constant in it.
#define EACH_CHANNEL_COUNT(channels, array)                                                                            \
    UNROLL                                                                                                             \
    for (int channels = 1; channels <= 4; channels *= 2)                                                               \
        if (channels == array.channels)

kernel void images_to_buffer(global uchar *buffer, ulong offset, Arrays arrays IMAGE_PARAMS) {
    const int index = get_global_id(2), x = get_global_id(0), top = get_global_id(1) * ROWS_PER_ITEM;
    const Array array = pick_array(arrays, index);
    if (x >= array.width || top >= array.height)
        return;
    float4 texels[ROWS_PER_ITEM]; // All reads first and with no branch between them, so that they overlap.
    UNROLL
    for (int fixed = 0; fixed < 4; fixed++) {
        if (fixed != index)
            continue;
        UNROLL
        for (int row = 0; row < ROWS_PER_ITEM; row++)
            texels[row] = read_texel(fixed, (int2)(x, min(top + row, array.height - 1)) IMAGE_ARGS);
    }
    EACH_CHANNEL_COUNT(channels, array) {
        global uchar *at = buffer + offset + texel_byte(array, x, top);
        EACH_OF(ROWS_PER_ITEM, row) {
            const float4 values = IS_FLOAT(ENCODING) ? texels[row] : texels[row] * unit_of(ENCODING) + 0.5f;
            EACH_OF(4, channel)
                if (channel < channels && row < array.height - top)
                    encode(at + channel * SAMPLE_BYTES, ENCODING, 0, lane_of(values, channel));
            at += (uint)array.row_bytes;
        }
    }
}

INLINE float4 buffered_texel(global const uchar *at, int channels) {
    float4 values = (float4)(decode(at, ENCODING, 0), 0.0f, 0.0f, 0.0f);
    if (channels > 1)
        values.y = decode(at + SAMPLE_BYTES, ENCODING, 0);
    if (channels > 2)
        values.zw = (float2)(decode(at + 2 * SAMPLE_BYTES, ENCODING, 0), decode(at + 3 * SAMPLE_BYTES, ENCODING, 0));
    return IS_FLOAT(ENCODING) ? values : values * (1.0f / unit_of(ENCODING));
}

kernel void buffer_to_images(global const uchar *buffer, ulong offset, Arrays arrays, write_only image2d_t image0,
                             write_only image2d_t image1, write_only image2d_t image2, write_only image2d_t image3) {
    const int index = get_global_id(2), x = get_global_id(0), top = get_global_id(1) * ROWS_PER_ITEM;
    const Array array = pick_array(arrays, index);
    if (x >= array.width || top >= array.height)
        return;
    float4 texels[ROWS_PER_ITEM]; // All loads first and with no branch between them, so that they overlap.
    EACH_CHANNEL_COUNT(channels, array) {
        global const uchar *at = buffer + offset + texel_byte(array, x, top);
        EACH_OF(ROWS_PER_ITEM, row) {
            texels[row] = buffered_texel(at, channels);
            at += row + 1 < array.height - top ? (uint)array.row_bytes : 0;
        }
    }
    EACH_OF(4, fixed) {
        if (fixed != index)
            continue;
        EACH_OF(ROWS_PER_ITEM, row) {
            const int2 at = (int2)(x, top + row);
            if (at.y >= array.height)
                break;
            if (fixed == 0)
                write_imagef(image0, at, texels[row]);
            else if (fixed == 1)
                write_imagef(image1, at, texels[row]);
            else if (fixed == 2)
                write_imagef(image2, at, texels[row]);
            else
                write_imagef(image3, at, texels[row]);
        }
    }
}
