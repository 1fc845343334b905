// CUDA frames. OpenCL cannot read their memory, so CUDA copies them to and from memory that both can use.
#ifndef AVFILTER_QUELL_CUDA_FRAMES_H
#define AVFILTER_QUELL_CUDA_FRAMES_H

#include <quell/quell.h>

#include "compat.h"
#include "libavutil/hwcontext.h"

#define QUELL_UUID_BYTES 16

// Room for one frame in that memory. These functions exist only under CONFIG_CUDA.
typedef struct QuellBridge QuellBridge;

int ff_quell_cuda_uuid(AVFilterContext *ctx, const AVHWFramesContext *frames, unsigned char uuid[QUELL_UUID_BYTES]);

// For frames of this size on the device of `frames`, which `device` must be. After a failure it still has to be freed.
int ff_quell_bridge_create(QuellBridge **bridge, AVFilterContext *ctx, const quell_device *device,
                           const AVHWFramesContext *frames, enum AVPixelFormat pix_fmt, int width, int height);
void ff_quell_bridge_free(QuellBridge **bridge);

// What libquell is given in place of a frame.
quell_frame ff_quell_bridge_view(const QuellBridge *bridge);
// Has ended on return.
int ff_quell_bridge_load(const QuellBridge *bridge, const AVFrame *frame);
// Is left in the device's stream, as the work of FFmpeg's own CUDA filters is.
int ff_quell_bridge_store(const QuellBridge *bridge, AVFrame *frame);
// Until libquell may write the memory again.
int ff_quell_bridge_wait(const QuellBridge *bridge);

#endif
