#include "pinned_pool.h"

#include <string.h>

#include "libavutil/imgutils.h"

// As in FFmpeg's own pools: its vector code reads whole lines of cache, and its encoders whole blocks of rows.
#define LINE_ALIGNMENT 64
#define ROW_ALIGNMENT 32
// Pinned memory cannot be swapped out, so a filter downstream that hoards frames gets ordinary memory after these.
#define MAX_PINNED 32

static void free_pinned(void *pinned, av_unused uint8_t *data) {
    quell_pinned_free(pinned);
}

static AVBufferRef *allocate(void *opaque, size_t size) {
    QuellPinnedPool *pool = opaque;
    if (pool->pinned_count == MAX_PINNED)
        return av_buffer_allocz(size);
    quell_pinned *pinned;
    if (quell_pinned_alloc(pool->device, size, &pinned) != QUELL_OK)
        return NULL;
    pool->pinned_count++;
    AVBufferRef *buffer = av_buffer_create(memset(quell_pinned_data(pinned), 0, size), size, free_pinned, pinned, 0);
    if (!buffer)
        quell_pinned_free(pinned);
    return buffer;
}

int ff_quell_pool_init(QuellPinnedPool *pool, const quell_device *device, enum AVPixelFormat pix_fmt, int width,
                       int height) {
    *pool = (QuellPinnedPool){.device = device, .pix_fmt = pix_fmt, .padded_height = FFALIGN(height, ROW_ALIGNMENT)};
    int ret = av_image_fill_linesizes(pool->linesizes, pix_fmt, width);
    if (ret < 0)
        return ret;
    for (int i = 0; i < 4; i++)
        pool->linesizes[i] = FFALIGN(pool->linesizes[i], LINE_ALIGNMENT);
    uint8_t *unused[4];
    ret = av_image_fill_pointers(unused, pix_fmt, pool->padded_height, NULL, pool->linesizes);
    if (ret < 0)
        return ret;
    pool->buffers = av_buffer_pool_init2((size_t)ret + 2 * (size_t)LINE_ALIGNMENT, pool, allocate, NULL);
    return pool->buffers ? 0 : AVERROR(ENOMEM);
}

int ff_quell_pool_get(QuellPinnedPool *pool, AVFrame *frame) {
    frame->buf[0] = av_buffer_pool_get(pool->buffers);
    if (!frame->buf[0])
        return AVERROR(ENOMEM);
    frame->format = pool->pix_fmt;
    memcpy(frame->linesize, pool->linesizes, sizeof(pool->linesizes));
    uint8_t *start = frame->buf[0]->data;
    start += -(uintptr_t)start % LINE_ALIGNMENT;
    return av_image_fill_pointers(frame->data, pool->pix_fmt, pool->padded_height, start, pool->linesizes);
}

void ff_quell_pool_uninit(QuellPinnedPool *pool) {
    av_buffer_pool_uninit(&pool->buffers);
}
