// What all Quell filters share. A filter's own file holds its options, and hands them to libquell.
#ifndef AVFILTER_QUELL_COMMON_H
#define AVFILTER_QUELL_COMMON_H

#include <float.h>

#include "compat.h"
#include "cuda_frames.h"
#include "libavutil/fifo.h"
#include "messages.h"
#include "pinned_pool.h"
#include "pixel_formats.h"

// What sets a filter apart.
typedef struct QuellMethod {
    // Turns the options into libquell's parameters. Called at the start, and after each command. May be NULL.
    int (*read_options)(AVFilterContext *ctx);
    quell_status (*create)(AVFilterContext *ctx, const quell_device *device, const quell_stream_params *stream,
                           quell_filter **filter);
    quell_status (*update)(AVFilterContext *ctx, quell_filter *filter); // NULL if no option can change.
    void (*before_push)(AVFilterContext *ctx, const AVFrame *frame);    // May be NULL.
    // Called when the last frame is out, and when the filter is freed. May be NULL.
    int (*finish)(AVFilterContext *ctx);
    int heeds_transfer;
    int takes_kernel; // A second input is a kernel, whose last frame repeats, and not a guide.
} QuellMethod;

// The format of an input's frames.
typedef struct QuellShape {
    enum AVPixelFormat pix_fmt;
    int width, height;
    int is_linear; // Only frames tell, so a filter that heeds it is created again at the first such frame.
} QuellShape;

// What is kept of the inputs' frames from their push to their pull.
typedef struct QuellPending {
    AVFrame *frame, *second;
} QuellPending;

// The first member of each filter's context.
typedef struct QuellContext {
    const AVClass *class;
    char *selector;
    int planes, bits, border, interlaced, async_depth, output;
    int impulse; // Stays QUELL_IMPULSE_ALL for a guide.

    const QuellMethod *method;
    quell_device *device;
    quell_filter *filter;
    QuellShape shapes[2]; // What the filter was created for.
    QuellPinnedPool pool;
    QuellBridge *bridges[2]; // For each input of CUDA frames. The first serves the output too.
    AVFifo *pending;         // Of QuellPending.
    AVFrame *second;         // The second input's latest.
    int second_is_known;     // libquell has it.
    int second_is_last;
    int draining; // libquell has been told that the stream ends.
    int status;   // Of the first input, once it has ended.
    int64_t status_pts;
    int output_is_closed; // No later filter wants the frames that are held.
    int failure;
} QuellContext;

#define QUELL_FLAGS (AV_OPT_FLAG_FILTERING_PARAM | AV_OPT_FLAG_VIDEO_PARAM)
#define QUELL_RUNTIME (QUELL_FLAGS | AV_OPT_FLAG_RUNTIME_PARAM)

// clang-format off
#define QUELL_OPTION(name_, help_, offset_, type_, field, value, lowest, highest, flags_, unit_) \
    {.name = (name_), .help = (help_), .offset = (offset_), .type = AV_OPT_TYPE_##type_, .default_val.field = (value), \
     .min = (lowest), .max = (highest), .flags = (flags_), .unit = (unit_)}
#define QUELL_INT(name, help, offset, value, lowest, highest) \
    QUELL_OPTION(name, help, offset, INT, i64, value, lowest, highest, QUELL_FLAGS, NULL)
#define QUELL_BOOL(name, help, offset) QUELL_OPTION(name, help, offset, BOOL, i64, 0, 0, 1, QUELL_FLAGS, NULL)
#define QUELL_DOUBLE(name, help, offset, value, lowest, highest, flags) \
    QUELL_OPTION(name, help, offset, DOUBLE, dbl, value, lowest, highest, flags, NULL)
#define QUELL_STRING(name, help, offset, flags) QUELL_OPTION(name, help, offset, STRING, str, NULL, 0, 0, flags, NULL)
// An option with named values, which follow it as QUELL_VALUE.
#define QUELL_CHOICE(name, help, offset, value, lowest, highest, flags) \
    QUELL_OPTION(name, help, offset, INT, i64, value, lowest, highest, flags, name)
#define QUELL_VALUE(option, name, help, value) QUELL_OPTION(name, help, 0, CONST, i64, value, 0, 0, QUELL_RUNTIME, option)

#define QUELL_COMMON_OPTIONS(default_border, last_border, default_interlaced) \
    QUELL_STRING("device", "an index from 'quell devices', part of a name, gpu or cpu", offsetof(QuellContext, selector), QUELL_FLAGS), \
    QUELL_INT("planes", "bit mask of the planes to filter; -1 is all but alpha", offsetof(QuellContext, planes), QUELL_UNSET, QUELL_UNSET, 15), \
    QUELL_INT("bits", "bits that make full scale; 0 is the format's", offsetof(QuellContext, bits), 0, 0, 16), \
    QUELL_CHOICE("border", "what lies outside the frame", offsetof(QuellContext, border), default_border, QUELL_BORDER_CLAMP, last_border, QUELL_FLAGS), \
    QUELL_VALUE("border", "clamp", "the edge sample", QUELL_BORDER_CLAMP), \
    QUELL_VALUE("border", "mirror", "the frame, reflected", QUELL_BORDER_MIRROR), \
    QUELL_VALUE("border", "repeat", "the frame, wrapped round", QUELL_BORDER_REPEAT), \
    QUELL_VALUE("border", "zero", "zeros", QUELL_BORDER_ZERO), \
    QUELL_OPTION("interlaced", "filter each field by itself; auto follows the frame's flag", offsetof(QuellContext, interlaced), BOOL, i64, default_interlaced, -1, 1, QUELL_FLAGS, NULL), \
    QUELL_INT("async_depth", "frames in flight; more is faster, and delays the output", offsetof(QuellContext, async_depth), 1, 1, 32)

// Options may be given by position, so this one follows those that each filter had before it.
#define QUELL_OUTPUT_OPTION \
    QUELL_CHOICE("output", "the format of the result", offsetof(QuellContext, output), QUELL_OUTPUT_SAME, 0, 1, QUELL_FLAGS), \
    QUELL_VALUE("output", "same", "the input's", QUELL_OUTPUT_SAME), \
    QUELL_VALUE("output", "float", "floats in the input's own units, for grey and planar RGB", QUELL_OUTPUT_FLOAT)

#define QUELL_KERNEL_OPTIONS(background_offset) \
    QUELL_CHOICE("impulse", "which frames of the second input to use", offsetof(QuellContext, impulse), QUELL_IMPULSE_ALL, 0, 1, QUELL_FLAGS), \
    QUELL_VALUE("impulse", "all", "a new one with each frame, the last one repeating", QUELL_IMPULSE_ALL), \
    QUELL_VALUE("impulse", "first", "only the first", QUELL_IMPULSE_FIRST), \
    QUELL_DOUBLE("background", "taken off the second input first, in its code values", background_offset, 0, -FLT_MAX, FLT_MAX, QUELL_FLAGS)

// Defines ff_vf_NAME from NAME_options and NAME_init.
#define QUELL_DEFINE_FILTER(name_, description_, Context) \
    AVFILTER_DEFINE_CLASS(name_); \
    const QUELL_FILTER_TYPE ff_vf_##name_ = { \
        QUELL_PUBLIC(name) = #name_, \
        QUELL_PUBLIC(description) = NULL_IF_CONFIG_SMALL(description_), \
        QUELL_PUBLIC(priv_class) = &name_##_class, \
        QUELL_PUBLIC(flags) = AVFILTER_FLAG_DYNAMIC_INPUTS | AVFILTER_FLAG_SUPPORT_TIMELINE_INTERNAL | AVFILTER_FLAG_HWDEVICE, \
        .priv_size = sizeof(Context), \
        .flags_internal = FF_FILTER_FLAG_HWFRAME_AWARE, \
        .init = name_##_init, \
        .uninit = ff_quell_uninit, \
        .activate = ff_quell_activate, \
        .process_command = ff_quell_process_command, \
        FILTER_OUTPUTS(ff_quell_outputs), \
        FILTER_QUERY_FUNC(ff_quell_query_formats), \
    }
// clang-format on

// In common.c: options, and the life of the libquell filter.

extern const AVFilterPad ff_quell_outputs[1];
// `second_input` is the name of a second input, or NULL.
int ff_quell_init(AVFilterContext *ctx, const QuellMethod *method, const char *second_input);
void ff_quell_uninit(AVFilterContext *ctx);
int ff_quell_query_formats(AVFilterContext *ctx);
int ff_quell_process_command(AVFilterContext *ctx, const char *command, const char *argument, char *response,
                             int response_size, int flags);
// An option that is a number or "auto": its lowest value, and what it is when unset and when auto.
typedef struct QuellAmount {
    double lowest, unset, automatic;
} QuellAmount;
int ff_quell_read_amount(AVFilterContext *ctx, const char *name, const char *text, QuellAmount kind, double *amount);
// Replaces the libquell filter with one for the context's `shapes`.
int ff_quell_create_filter(AVFilterContext *ctx);
void ff_quell_free_pending(QuellPending *pending);

// In flow.c: frames.

int ff_quell_activate(AVFilterContext *ctx);

#endif
