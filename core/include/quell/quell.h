/* libquell: video filters on OpenCL. SPDX-License-Identifier: MIT
 *
 * Open a device, create a filter on it for one stream, then push frames in and pull frames out.
 *
 * Errors. A call that fails returns a negative status and has logged one message that names the cause.
 * Threads. A filter serves one thread at a time. Devices and pinned memory may be used from any thread.
 * Growth. A struct that opens with `size` gains fields at its end only. Fill it with its *_defaults function, passing
 * sizeof the struct, and a program keeps working with every later library. */
#ifndef QUELL_QUELL_H
#define QUELL_QUELL_H

#include <stddef.h>

#if defined(__GNUC__)
#define QUELL_API __attribute__((visibility("default")))
#else
#define QUELL_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Status and log ---- */

typedef enum quell_status {
    QUELL_OK = 0,
    QUELL_AGAIN = 1,              /* No output yet: push another frame. */
    QUELL_END = 2,                /* The stream has ended and every frame has been pulled. */
    QUELL_ERROR_ARGUMENT = -1,    /* A parameter is out of range, or a call is out of order. */
    QUELL_ERROR_NO_DEVICE = -2,   /* No OpenCL device, or none that matches. */
    QUELL_ERROR_LIMIT = -3,       /* The job is past a limit of the device or of the filter. */
    QUELL_ERROR_MEMORY = -4,      /* An allocation failed, on the host or on the device. */
    QUELL_ERROR_BUILD = -5,       /* The driver could not compile a kernel. */
    QUELL_ERROR_DEVICE = -6,      /* Any other OpenCL call failed. */
    QUELL_ERROR_INTERRUPTED = -7, /* The stream's `interrupt` asked to stop. */
    QUELL_ERROR_FILE = -8         /* A file could not be written. */
} quell_status;

typedef enum quell_log_level { QUELL_LOG_ERROR, QUELL_LOG_WARNING, QUELL_LOG_INFO, QUELL_LOG_DEBUG } quell_log_level;

/* `write` runs on the calling thread, during a call. The message has no final newline and lasts until it returns.
 * A null `write` drops messages. */
typedef struct quell_log {
    void (*write)(void *opaque, quell_log_level level, const char *message);
    void *opaque;
} quell_log;

/* The library's version, such as "0.1.0". */
QUELL_API const char *quell_version(void);

/* ---- Devices ---- */

typedef struct quell_device quell_device;

/* Valid during the callback that receives it. */
typedef struct quell_device_info {
    int index;          /* What `selector` takes. */
    const char *name;   /* Of the device. */
    const char *driver; /* The platform's name and the driver's version. */
    int is_gpu;
    int is_default; /* An unset `selector` picks this one. */
    unsigned long long memory_bytes;
    const char *fault; /* Why Quell refuses the device, or null. */
} quell_device_info;

/* Calls `visit` for each device. Where there is none, the logged error says what to install. */
QUELL_API quell_status quell_list_devices(quell_log log, void (*visit)(void *opaque, const quell_device_info *info),
                                          void *opaque);

typedef struct quell_device_params {
    size_t size;
    quell_log log;        /* Serves the device and its filters, and must outlive them. Default: none. */
    const char *selector; /* An index, part of a name, "gpu" or "cpu". Default: the best GPU, else a CPU driver. */
    /* To borrow the caller's OpenCL objects, which are retained. `selector`, if set, must then match their device. */
    void *cl_context; /* A cl_context. Default: a new one. */
    void *cl_device;  /* A cl_device_id. Default: the queue's, else the context's first. */
    void *cl_queue;   /* An in-order cl_command_queue. Default: a new one for each filter. */
    /* The 16 bytes by which another API knows the GPU that holds the frames. All of the above must agree with it. */
    const unsigned char *uuid;
} quell_device_params;

QUELL_API void quell_device_defaults(quell_device_params *params, size_t size);
QUELL_API quell_status quell_device_open(const quell_device_params *params, quell_device **device);
/* Filters and pinned memory may outlive their device. Null is allowed. */
QUELL_API void quell_device_close(quell_device *device);
/* Lasts as long as the device. */
QUELL_API const char *quell_device_name(const quell_device *device);
/* The cl_context, in which to make images. Not retained. */
QUELL_API void *quell_device_context(const quell_device *device);

/* Host memory that the device writes several times faster than any other. Pull frames into it. */
typedef struct quell_pinned quell_pinned;

QUELL_API quell_status quell_pinned_alloc(const quell_device *device, size_t bytes, quell_pinned **pinned);
QUELL_API void *quell_pinned_data(const quell_pinned *pinned);
QUELL_API void quell_pinned_free(quell_pinned *pinned);

/* Makes a cl_mem buffer of device memory that another API has exported as an opaque file descriptor, for frames in
 * QUELL_MEMORY_IMPORTED. On success the driver owns the descriptor. */
QUELL_API quell_status quell_buffer_import(const quell_device *device, int descriptor, size_t bytes, void **buffer);
/* As clReleaseMemObject. Null is allowed. */
QUELL_API void quell_buffer_release(void *buffer);

/* ---- Frames ---- */

#define QUELL_MAX_PLANES 4

typedef enum quell_sample { QUELL_SAMPLE_U8, QUELL_SAMPLE_U16, QUELL_SAMPLE_F16, QUELL_SAMPLE_F32 } quell_sample;
typedef enum quell_colour { QUELL_COLOUR_YUV /* and grey */, QUELL_COLOUR_RGB } quell_colour;
/* How samples relate to light. The denoiser filters linear RGB as it will be seen. */
typedef enum quell_transfer {
    QUELL_TRANSFER_DISPLAY /* Gamma, sRGB, PQ, HLG, log or unknown */,
    QUELL_TRANSFER_LINEAR
} quell_transfer;
typedef enum quell_memory {
    QUELL_MEMORY_HOST,
    QUELL_MEMORY_IMAGES,
    QUELL_MEMORY_BUFFERS,
    QUELL_MEMORY_IMPORTED /* Buffers of another API, which the filter acquires and releases as needed. */
} quell_memory;

/* Where the samples of one plane lie. Planes may be interleaved in one array, as U and V are in NV12. */
typedef struct quell_plane {
    int array;  /* Index into quell_frame's data, stride and image. */
    int offset; /* Samples before the plane's first in a row. In an image, the channel: 0 to 3 for R, G, B, A. */
    int step;   /* Samples from one of the plane's to its next. In an image, the number of channels. */
    int log2_subsampling_x, log2_subsampling_y; /* Sizes round up. */
} quell_plane;

typedef struct quell_format {
    size_t size;
    int width, height;
    quell_sample sample; /* Default: U8. */
    int depth;           /* Bits of an integer sample. Default 0: all above `shift`. */
    int shift;           /* Unused low bits: 6 for P010. */
    int big_endian;      /* Not in images. */
    quell_colour colour;
    quell_memory memory;
    int plane_count;                      /* Default: 1. */
    int has_alpha;                        /* The last plane is alpha. */
    quell_plane planes[QUELL_MAX_PLANES]; /* Default: plane i fills array i, at full size. */
    quell_transfer transfer;
    int reserved; /* 0. */
} quell_format;

QUELL_API void quell_format_defaults(quell_format *format, size_t size);

/* The caller owns all of it. The format's `memory` says which fields count. */
typedef struct quell_frame {
    void *data[QUELL_MAX_PLANES];       /* Each array's top row, at any alignment. */
    ptrdiff_t stride[QUELL_MAX_PLANES]; /* Bytes from a row to the one below. May be negative on the host. */
    /* 2D cl_mem images of CL_UNORM_INT8, CL_UNORM_INT16, CL_HALF_FLOAT or CL_FLOAT, at least the array's size. Or
     * cl_mem buffers, with the top row at their start. Work on either in other queues and APIs must be complete. */
    void *image[QUELL_MAX_PLANES];
} quell_frame;

/* ---- Every filter ---- */

typedef struct quell_filter quell_filter;

#define QUELL_UNSET (-1)
#define QUELL_AUTO (-2)

typedef enum quell_border {
    QUELL_BORDER_DEFAULT, /* The filter's own. */
    QUELL_BORDER_CLAMP,   /* Repeat the edge sample. */
    QUELL_BORDER_MIRROR,  /* cba|abc */
    QUELL_BORDER_REPEAT,  /* Wrap round. */
    QUELL_BORDER_ZERO,
    QUELL_BORDER_SKIP /* Non-local means only: patches clamp, and samples outside the frame take no part. */
} quell_border;

/* `check` runs on the calling thread, several times a second during a frame that takes long. If it returns nonzero, the
 * call fails soon after, and so does the filter from then on. */
typedef struct quell_interrupt {
    int (*check)(void *opaque);
    void *opaque;
} quell_interrupt;

typedef enum quell_output {
    QUELL_OUTPUT_SAME,
    /* 32-bit floats in the input's own units and the machine's byte order, neither rounded nor clipped. The input must
     * be grey or RGB, with each plane in an array of its own. The output's planes lie in the same arrays. */
    QUELL_OUTPUT_FLOAT
} quell_output;

/* The formats are read during creation only. */
typedef struct quell_stream_params {
    size_t size;
    const quell_format *format; /* Of the input, and of the output but for `output`. Required. */
    const quell_format *second; /* Of the second input, a guide or a kernel. Default: none. */
    int planes;                 /* Bit i filters plane i; the others pass bit for bit. QUELL_UNSET: all but alpha. */
    int bits;                   /* The bits that make full scale. Default 0: the format's depth. */
    quell_border border;
    int reserved;   /* 0. */
    int interlaced; /* 1 filters each field by itself; QUELL_AUTO does so under QUELL_PUSH_INTERLACED. Default 0. */
    /* Frames in flight, up to 32. Each above the default of 1 delays output by a frame, and lets transfers and the
     * caller's own work overlap with the kernels. The result is the same. */
    int async_depth;
    quell_interrupt interrupt; /* Default: none. */
    quell_output output;
    int reserved_too; /* 0. */
} quell_stream_params;

QUELL_API void quell_stream_defaults(quell_stream_params *params, size_t size);

/* The frame comes out unchanged, and still serves as a neighbour of others. */
#define QUELL_PUSH_BYPASS 1U
/* The frame is two fields. Counts where `interlaced` is QUELL_AUTO. */
#define QUELL_PUSH_INTERLACED 2U

/* Adds a frame, or ends the stream if `frame` is null. Pull until QUELL_AGAIN before the next push.
 * A guide comes with every frame; a kernel with the first, and after that only to replace it.
 * Host memory and buffers are free for reuse on return. Images must stay unchanged until their frame has been pulled.
 */
QUELL_API quell_status quell_filter_push(quell_filter *filter, const quell_frame *frame, const quell_frame *second,
                                         unsigned flags);
/* Whether a pull would give a frame. */
QUELL_API int quell_filter_ready(const quell_filter *filter);
/* Writes the oldest frame's result, which is complete on return. Else returns QUELL_AGAIN or QUELL_END. */
QUELL_API quell_status quell_filter_pull(quell_filter *filter, const quell_frame *output);
/* The frames by which the output lags: the first result is ready after one push more than this. */
QUELL_API int quell_filter_delay(const quell_filter *filter);
/* The frames on either side that a result can depend on, or QUELL_UNSET if there is no limit. A part of a stream that
 * has this many more at each end, and starts at a multiple of `step`, gives the bytes of the whole. `step` may be null.
 */
QUELL_API int quell_filter_reach(const quell_filter *filter, int *step);
/* Null is allowed. */
QUELL_API void quell_filter_destroy(quell_filter *filter);

typedef struct quell_measurement {
    const char *name; /* Such as "sigma.0", the noise deviation of plane 0. */
    double value;
    const char *text; /* The value, with a decimal point in any locale. */
} quell_measurement;

/* What was measured on the frame pulled last; null past the last index. Lasts until the next pull. */
QUELL_API const quell_measurement *quell_filter_measurement(const quell_filter *filter, int index);

/* ---- AV1 film grain ---- */

/* A file in libaom's filmgrn1 format, which describes what a denoiser removes: see `grain_table` below. It serves one
 * filter at a time, in that filter's thread. Another may carry on where the last one ended, as after a change of size.
 * The file is a valid table at every moment. */
typedef struct quell_grain_table quell_grain_table;

/* Creates or empties the file. `frame_rate` spaces the frames that are given no time. `log` must outlive the table. */
QUELL_API quell_status quell_grain_table_open(quell_log log, const char *path, double frame_rate,
                                              quell_grain_table **table);
/* The time of the frame that is pushed next, on any clock. One that is NaN or does not rise counts as not given. */
QUELL_API void quell_grain_table_set_time(quell_grain_table *table, double seconds);
/* Completes the file for the frames pulled so far, and frees the table even if that fails. Its filter can then only be
 * destroyed. Null is allowed. */
QUELL_API quell_status quell_grain_table_close(quell_grain_table *table);

/* ---- Denoising with no tuning ---- */

typedef enum quell_preset { QUELL_PRESET_FAST, QUELL_PRESET_BALANCED, QUELL_PRESET_BEST } quell_preset;
typedef enum quell_model { QUELL_MODEL_AUTO, QUELL_MODEL_GAUSSIAN, QUELL_MODEL_POISSON } quell_model;
typedef enum quell_show { QUELL_SHOW_RESULT, QUELL_SHOW_SPLIT, QUELL_SHOW_NOISE } quell_show;

typedef enum quell_denoise_method {
    /* LEARNED for colour and with `repair`. CLASSIC for grey, with a span, and where the noise or its model is
       given. */
    QUELL_DENOISE_AUTO,
    QUELL_DENOISE_CLASSIC, /* Block transforms alone, which add nothing that the frames do not show. */
    QUELL_DENOISE_LEARNED  /* With the network. */
} quell_denoise_method;

typedef enum quell_spikes {
    QUELL_SPIKES_KEEP,
    QUELL_SPIKES_REMOVE /* Hot, dead and blinking pixels, and cosmic rays. */
} quell_spikes;

typedef enum quell_network_kernel {
    QUELL_NETWORK_KERNEL_AUTO,
    QUELL_NETWORK_KERNEL_TENSOR, /* The tensor cores of NVIDIA's GPUs, from Ampere on. */
    QUELL_NETWORK_KERNEL_GPU,    /* Plain OpenCL C, for other GPUs. */
    QUELL_NETWORK_KERNEL_CPU     /* Vectors, for CPUs. */
} quell_network_kernel;

/* The options of the quell filter. It measures "sigma.N", "gain.N", "intercept.N" and "removed.N" for each plane N. */
typedef struct quell_denoise_params {
    size_t size;
    double strength; /* Scales the smoothing, from 0 (none) to 100. Default 1. */
    double chroma;   /* Scales it again for U and V, or for the colour differences of RGB. Default 1. */
    double keep;     /* The share of the removed noise to put back. Default 0. */
    /* Known noise in own units: its deviation, or variance = gain * (level - offset) + readnoise^2.
     * Default NaN: measured. */
    double sigma, gain, offset, readnoise;
    quell_preset preset; /* Default BALANCED. */
    quell_model model;
    quell_show show;
    int live;     /* Use earlier frames only. Otherwise output is `span` frames late, or up to 4 without one. */
    int dither;   /* Round so that means are kept: 0, 1, or the default QUELL_UNSET for grey and smooth colour. */
    int reserved; /* 0. */
    quell_denoise_method method;
    quell_network_kernel kernel; /* Anything but AUTO is for tests and benchmarks. */
    int span; /* Frames used on each side, up to 128; with `live`, twice as many earlier ones. Default 0: the preset's.
               */
    quell_spikes spikes;
    /* Receives each frame as it is pulled. Needs `show` at RESULT, and integer frames in and out: grey, or YUV in
     * 4:2:0, 4:2:2 or 4:4:4. Default: none. */
    quell_grain_table *grain_table;
    int repair;       /* Also take out dust, hairs, scratches, dropouts and flicker, with a network. */
    int reserved_too; /* 0. */
} quell_denoise_params;

QUELL_API void quell_denoise_defaults(quell_denoise_params *params, size_t size);
QUELL_API quell_status quell_denoise_create(const quell_device *device, const quell_stream_params *stream,
                                            const quell_denoise_params *params, quell_filter **filter);
/* Takes strength, chroma, keep, sigma and show from `params` for the frames pushed from now on. */
QUELL_API quell_status quell_denoise_update(quell_filter *filter, const quell_denoise_params *params);
/* As quell_filter_reach, with no device, for a program that hands out the parts. */
QUELL_API int quell_denoise_reach(const quell_denoise_params *params, int *step);

/* ---- Non-local means ---- */

typedef enum quell_weighting { QUELL_WEIGHTING_BOX, QUELL_WEIGHTING_GAUSS } quell_weighting;
typedef enum quell_estimate { QUELL_ESTIMATE_FIRST, QUELL_ESTIMATE_EVERY } quell_estimate;

typedef enum quell_nlmeans_kernel {
    QUELL_NLMEANS_KERNEL_AUTO,
    QUELL_NLMEANS_KERNEL_GPU,      /* Tiled, for GPUs. */
    QUELL_NLMEANS_KERNEL_CPU,      /* Tiled, for CPUs. */
    QUELL_NLMEANS_KERNEL_INTEGRAL, /* Four-shift integral image, for any size. */
    QUELL_NLMEANS_KERNEL_BYTES     /* Tiled, for 8-bit samples on NVIDIA's GPUs. */
} quell_nlmeans_kernel;

/* The options of the quell_nlmeans filter. A second input is the guide. */
typedef struct quell_nlmeans_params {
    size_t size;
    double s;       /* Strength: h = 10 s / p on a scale of 0 to 255. Default 1. */
    double sc;      /* For planes after the first. Default QUELL_UNSET: as s. */
    double h;       /* In own units, or QUELL_AUTO. Replaces s and sc. Default QUELL_UNSET. */
    double sigma;   /* Noise deviation in own units, or QUELL_AUTO. Default 0. */
    double cutoff;  /* Smaller weights count as 0. Default 1/255. */
    int p, pc;      /* Patch width, up to 201. Default 7, and 0 for "as p". */
    int r, rc;      /* Window width, up to 16385. Default 15, and 0 for "as r". */
    int prev, next; /* Earlier and later frames to search, up to 8 each. Output is `next` frames late. */
    int joint;      /* One set of weights for all colour planes of equal size. */
    quell_weighting weighting;
    quell_estimate estimate;     /* When QUELL_AUTO measures. */
    quell_nlmeans_kernel kernel; /* Anything but AUTO is for tests and benchmarks. */
} quell_nlmeans_params;

QUELL_API void quell_nlmeans_defaults(quell_nlmeans_params *params, size_t size);
QUELL_API quell_status quell_nlmeans_create(const quell_device *device, const quell_stream_params *stream,
                                            const quell_nlmeans_params *params, quell_filter **filter);
/* Takes s, sc, h and sigma from `params` for the frames pushed from now on. Nothing is recompiled. */
QUELL_API quell_status quell_nlmeans_update(quell_filter *filter, const quell_nlmeans_params *params);
/* As quell_filter_reach, with no device, for a program that hands out the parts. */
QUELL_API int quell_nlmeans_reach(const quell_nlmeans_params *params, int *step);

/* ---- The bilateral filter ---- */

typedef enum quell_bilateral_method { QUELL_BILATERAL_EXACT, QUELL_BILATERAL_FAST } quell_bilateral_method;

typedef enum quell_bilateral_kernel {
    QUELL_BILATERAL_KERNEL_AUTO,
    QUELL_BILATERAL_KERNEL_SLIDE, /* Sliding strips, for GPUs. */
    QUELL_BILATERAL_KERNEL_TILE,  /* Tiles, for wide windows on GPUs. */
    QUELL_BILATERAL_KERNEL_CPU,   /* Tiles, for CPUs. */
    QUELL_BILATERAL_KERNEL_DIRECT /* Straight from the frame, for any radius. */
} quell_bilateral_kernel;

/* The options of the quell_bilateral filter. A second input is the guide. */
typedef struct quell_bilateral_params {
    size_t size;
    double sigma_s; /* In samples of the first plane, up to 4096. Default 3. */
    double sigma_r; /* As a share of full scale. Default 0.02. */
    int radius;     /* Half the window. Default 0: ceil(3 sigma_s) for each plane and axis. EXACT goes up to 200. */
    int joint;      /* One set of weights for all colour planes of equal size. */
    quell_bilateral_method method;
    quell_bilateral_kernel kernel; /* Anything but AUTO is for tests and benchmarks. */
} quell_bilateral_params;

QUELL_API void quell_bilateral_defaults(quell_bilateral_params *params, size_t size);
QUELL_API quell_status quell_bilateral_create(const quell_device *device, const quell_stream_params *stream,
                                              const quell_bilateral_params *params, quell_filter **filter);
/* Takes sigma_r from `params` for the frames pushed from now on. */
QUELL_API quell_status quell_bilateral_update(quell_filter *filter, const quell_bilateral_params *params);

/* ---- Filters in the frequency domain; quell/fft.h has their parts, and quell/volume.h takes z-stacks ----
 * A kernel is checked when it is pushed. One that cannot be used fails that push, and the filter with it. */

typedef enum quell_impulse { QUELL_IMPULSE_ALL, QUELL_IMPULSE_FIRST /* Later kernels are ignored. */ } quell_impulse;
typedef enum quell_convolve_mode { QUELL_MODE_CONVOLVE, QUELL_MODE_CORRELATE } quell_convolve_mode;
typedef enum quell_domain { QUELL_DOMAIN_SPACE, QUELL_DOMAIN_FREQUENCY /* The kernel is a gain. */ } quell_domain;

/* The options of the quell_convolve filter. The second input is the kernel, of any size. */
typedef struct quell_convolve_params {
    size_t size;
    double background; /* Taken off the kernel first, in its own units. */
    int normalize;     /* Scale the kernel to sum to 1: 0, 1, or the default QUELL_UNSET for all but CORRELATE. */
    quell_convolve_mode mode;
    quell_impulse impulse;
    quell_domain domain;
} quell_convolve_params;

QUELL_API void quell_convolve_defaults(quell_convolve_params *params, size_t size);
QUELL_API quell_status quell_convolve_create(const quell_device *device, const quell_stream_params *stream,
                                             const quell_convolve_params *params, quell_filter **filter);

typedef enum quell_deconvolve_method { QUELL_DECONVOLVE_WIENER, QUELL_DECONVOLVE_RL } quell_deconvolve_method;

typedef enum quell_centre {
    QUELL_CENTRE_PEAK,  /* The PSF's brightest place. */
    QUELL_CENTRE_MIDDLE /* Half of its size on each axis, rounded down. */
} quell_centre;

/* The options of the quell_deconvolve filter. The second input is the PSF. */
typedef struct quell_deconvolve_params {
    size_t size;
    double fwhm;       /* Of a Gaussian PSF, in samples, in place of a second input. Default 0: none. */
    double noise;      /* Wiener's ratio of noise to signal power. Default 0.01. */
    double background; /* Taken off the PSF first, in its own units. */
    int iterations;    /* Of Richardson-Lucy, up to 10000. Default 10. */
    quell_deconvolve_method method;
    quell_impulse impulse;
    int reserved;  /* 0. */
    double offset; /* The frame's black level in own units: taken off first, and put back at the end. */
    quell_centre centre;
    int accelerate; /* Of Richardson-Lucy: 0, 1, or the default QUELL_UNSET for volumes only. */
} quell_deconvolve_params;

QUELL_API void quell_deconvolve_defaults(quell_deconvolve_params *params, size_t size);
QUELL_API quell_status quell_deconvolve_create(const quell_device *device, const quell_stream_params *stream,
                                               const quell_deconvolve_params *params, quell_filter **filter);
/* Takes noise and iterations from `params` for the frames pushed from now on. */
QUELL_API quell_status quell_deconvolve_update(quell_filter *filter, const quell_deconvolve_params *params);

typedef enum quell_stripes { QUELL_STRIPES_NONE, QUELL_STRIPES_HORIZONTAL, QUELL_STRIPES_VERTICAL } quell_stripes;

/* The options of the quell_bandpass filter. Sizes are in samples of the first plane. */
typedef struct quell_bandpass_params {
    size_t size;
    double smallest, largest;           /* Of the structures to keep; 0 is no bound. Default 3 and 40. */
    double stripe_length, stripe_width; /* Longer and narrower lines are removed. Default 200 and 10. */
    quell_stripes stripes;
    int reserved; /* 0. */
} quell_bandpass_params;

QUELL_API void quell_bandpass_defaults(quell_bandpass_params *params, size_t size);
QUELL_API quell_status quell_bandpass_create(const quell_device *device, const quell_stream_params *stream,
                                             const quell_bandpass_params *params, quell_filter **filter);

#ifdef __cplusplus
}
#endif

#endif
