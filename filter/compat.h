// The differences between FFmpeg 5.1 and 9.0, and the FFmpeg headers that every file of the shim needs.
#ifndef AVFILTER_QUELL_COMPAT_H
#define AVFILTER_QUELL_COMPAT_H

#include "config.h"

#include "libavfilter/avfilter.h"
#include "libavfilter/filters.h"
#include "libavfilter/formats.h"
#include "libavfilter/version.h"
#include "libavfilter/video.h"
#include "libavutil/opt.h"
#include "libavutil/pixdesc.h"

#if LIBAVFILTER_VERSION_INT < AV_VERSION_INT(10, 4, 100) // Before FFmpeg 7.1.
#include "libavfilter/internal.h"
#define QUELL_HW_FRAMES(link) ((link)->hw_frames_ctx)
#define QUELL_FRAME_RATE(link) ((link)->frame_rate)
#else
#define QUELL_HW_FRAMES(link) (ff_filter_link(link)->hw_frames_ctx)
#define QUELL_FRAME_RATE(link) (ff_filter_link(link)->frame_rate)
#endif

#ifndef AVFILTER_FLAG_HWDEVICE // Before FFmpeg 6.1, every filter is given the device.
#define AVFILTER_FLAG_HWDEVICE 0
#endif

// From FFmpeg 8.0, a filter's public fields are a member of its definition.
#if LIBAVFILTER_VERSION_MAJOR < 11
#define QUELL_FILTER_TYPE AVFilter
#define QUELL_PUBLIC(field) .field
#define QUELL_PRIV_SIZE(ctx) ((ctx)->filter->priv_size)
#else
#define QUELL_FILTER_TYPE FFFilter
#define QUELL_PUBLIC(field) .p.field
#define QUELL_PRIV_SIZE(ctx) (fffilter((ctx)->filter)->priv_size)
#endif

#ifdef AV_FRAME_FLAG_INTERLACED // From FFmpeg 6.1.
#define QUELL_IS_INTERLACED(frame) ((frame)->flags & AV_FRAME_FLAG_INTERLACED)
#else
#define QUELL_IS_INTERLACED(frame) ((frame)->interlaced_frame)
#endif

// Lets an input keep its own colour tags, where FFmpeg negotiates them.
static inline int quell_accept_any_tags(av_unused AVFilterFormatsConfig *config) {
    int ret = 0;
#if LIBAVFILTER_VERSION_MAJOR >= 10
    ret = ff_formats_ref(ff_all_color_spaces(), &config->color_spaces);
    if (ret >= 0)
        ret = ff_formats_ref(ff_all_color_ranges(), &config->color_ranges);
#endif
#if LIBAVFILTER_VERSION_INT >= AV_VERSION_INT(11, 8, 100)
    if (ret >= 0)
        ret = ff_formats_ref(ff_all_alpha_modes(), &config->alpha_modes);
#endif
    return ret;
}

#endif
