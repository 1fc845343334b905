// Which device a filter runs on, and the pool of its output where frames are on a device too.
#ifndef AVFILTER_QUELL_HARDWARE_H
#define AVFILTER_QUELL_HARDWARE_H

#include <quell/quell.h>

#include "compat.h"
#include "libavutil/hwcontext.h"

// NULL for software frames.
AVHWFramesContext *ff_quell_hw_frames(AVFilterLink *link);
quell_memory ff_quell_memory_of(const AVFilterLink *link);

// The device of hardware frames on the inputs; else the one that `params` selects; else an OpenCL -filter_hw_device.
// Replaces what `device` points to.
int ff_quell_open_device(AVFilterContext *ctx, quell_device_params params, quell_device **device);

// The input's pool may be a decoder's, which has no frames to spare.
int ff_quell_make_hw_pool(AVFilterLink *outlink, const AVHWFramesContext *input, quell_output kind);

#endif
