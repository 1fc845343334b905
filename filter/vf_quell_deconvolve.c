// quell_deconvolve: Wiener and Richardson-Lucy deconvolution.
#include "common.h"

typedef struct DeconvolveContext {
    QuellContext common;
    quell_deconvolve_params params;
} DeconvolveContext;

#define PARAM(field) offsetof(DeconvolveContext, params.field)
static const AVOption quell_deconvolve_options[] = {
    QUELL_DOUBLE("fwhm", "width of a Gaussian PSF, in samples; 0 takes the PSF from a second input", PARAM(fwhm), 0, 0,
                 1000, QUELL_FLAGS),
    QUELL_CHOICE("method", "how to deconvolve", PARAM(method), QUELL_DECONVOLVE_WIENER, 0, 1, QUELL_FLAGS),
    QUELL_VALUE("method", "wiener", "Wiener's filter", QUELL_DECONVOLVE_WIENER),
    QUELL_VALUE("method", "rl", "Richardson-Lucy", QUELL_DECONVOLVE_RL),
    QUELL_DOUBLE("noise", "ratio of noise to signal power, for wiener", PARAM(noise), 0.01, 0, FLT_MAX, QUELL_RUNTIME),
    QUELL_OPTION("iterations", "of rl", PARAM(iterations), INT, i64, 10, 0, 10000, QUELL_RUNTIME, NULL),
    QUELL_KERNEL_OPTIONS(PARAM(background)),
    QUELL_COMMON_OPTIONS(QUELL_BORDER_MIRROR, QUELL_BORDER_ZERO, 0),
    QUELL_OUTPUT_OPTION,
    QUELL_DOUBLE("offset", "the frame's black level in code values", PARAM(offset), 0, -FLT_MAX, FLT_MAX, QUELL_FLAGS),
    QUELL_CHOICE("centre", "which place of the PSF is its centre", PARAM(centre), QUELL_CENTRE_PEAK, 0, 1, QUELL_FLAGS),
    QUELL_VALUE("centre", "peak", "the brightest", QUELL_CENTRE_PEAK),
    QUELL_VALUE("centre", "middle", "half of its size, rounded down", QUELL_CENTRE_MIDDLE),
    QUELL_OPTION("accelerate", "make rl sharpen as much in fewer iterations; auto does not", PARAM(accelerate), BOOL,
                 i64, QUELL_UNSET, QUELL_UNSET, 1, QUELL_FLAGS, NULL),
    {0},
};

static quell_status create(AVFilterContext *ctx, const quell_device *device, const quell_stream_params *stream,
                           quell_filter **filter) {
    const DeconvolveContext *s = ctx->priv;
    return quell_deconvolve_create(device, stream, &s->params, filter);
}

static quell_status update(AVFilterContext *ctx, quell_filter *filter) {
    const DeconvolveContext *s = ctx->priv;
    return quell_deconvolve_update(filter, &s->params);
}

static av_cold int quell_deconvolve_init(AVFilterContext *ctx) {
    static const QuellMethod method = {.create = create, .update = update, .takes_kernel = 1};
    DeconvolveContext *s = ctx->priv;
    s->params.size = sizeof(s->params); // Every other field is an option.
    s->params.impulse = s->common.impulse;
    return ff_quell_init(ctx, &method, s->params.fwhm == 0 ? "psf" : NULL);
}

QUELL_DEFINE_FILTER(quell_deconvolve, "Undo a blur with a measured or Gaussian PSF, on OpenCL.", DeconvolveContext);
