// Which of FFmpeg's pixel formats the filters take, and how libquell is told of them.
#ifndef AVFILTER_QUELL_PIXEL_FORMATS_H
#define AVFILTER_QUELL_PIXEL_FORMATS_H

#include <quell/quell.h>

#include "compat.h"

// The output has the first input's format, or its float twin; a second input has its own.
int ff_quell_offer_formats(AVFilterContext *ctx, quell_output output);

// The format of the results for samples of `pix_fmt`. AV_PIX_FMT_NONE if there is none.
enum AVPixelFormat ff_quell_result_format(enum AVPixelFormat pix_fmt, quell_output output);

// `pix_fmt` is that of the samples: for hardware frames, their software format. Returns 0 if it is not a native one.
int ff_quell_describe_format(quell_format *format, enum AVPixelFormat pix_fmt, quell_memory memory, int width,
                             int height);

#endif
