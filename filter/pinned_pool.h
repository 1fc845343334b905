// Software output frames in pinned memory, which the device writes directly.
#ifndef AVFILTER_QUELL_PINNED_POOL_H
#define AVFILTER_QUELL_PINNED_POOL_H

#include <quell/quell.h>

#include "libavutil/frame.h"

typedef struct QuellPinnedPool {
    const quell_device *device;
    AVBufferPool *buffers;
    int pinned_count;
    enum AVPixelFormat pix_fmt;
    int padded_height;
    int linesizes[4];
} QuellPinnedPool;

int ff_quell_pool_init(QuellPinnedPool *pool, const quell_device *device, enum AVPixelFormat pix_fmt, int width,
                       int height);
// Gives an empty frame its memory and format. The frame may outlive the pool and the device.
int ff_quell_pool_get(QuellPinnedPool *pool, AVFrame *frame);
void ff_quell_pool_uninit(QuellPinnedPool *pool);

#endif
