// quell_bilateral: the Gaussian bilateral filter.
#include "common.h"

typedef struct BilateralContext {
    QuellContext common;
    quell_bilateral_params params;
    int guide;
} BilateralContext;

#define PARAM(field) offsetof(BilateralContext, params.field)
static const AVOption quell_bilateral_options[] = {
    QUELL_DOUBLE("sigmaS", "deviation in space, in samples of the first plane", PARAM(sigma_s), 3, 0, 4096,
                 QUELL_FLAGS),
    QUELL_DOUBLE("sigmaR", "deviation in range, as a share of full scale", PARAM(sigma_r), 0.02, 0, FLT_MAX,
                 QUELL_RUNTIME),
    QUELL_INT("radius", "half the window; 0 is 3 sigmaS", PARAM(radius), 0, 0, 12288),
    QUELL_CHOICE("method", "how to compute it", PARAM(method), QUELL_BILATERAL_EXACT, 0, 1, QUELL_FLAGS),
    QUELL_VALUE("method", "exact", "by the formula", QUELL_BILATERAL_EXACT),
    QUELL_VALUE("method", "fast", "approximately, at the same cost for any sigmaS", QUELL_BILATERAL_FAST),
    QUELL_BOOL("joint", "one set of weights for all colour planes of equal size", PARAM(joint)),
    QUELL_BOOL("guide", "measure differences on a second input", offsetof(BilateralContext, guide)),
    QUELL_COMMON_OPTIONS(QUELL_BORDER_CLAMP, QUELL_BORDER_ZERO, 0),
    QUELL_CHOICE("kernel", "force a kernel, for tests and benchmarks", PARAM(kernel), QUELL_BILATERAL_KERNEL_AUTO, 0, 4,
                 QUELL_FLAGS),
    QUELL_VALUE("kernel", "auto", "the fastest that fits", QUELL_BILATERAL_KERNEL_AUTO),
    QUELL_VALUE("kernel", "slide", "sliding strips, for GPUs", QUELL_BILATERAL_KERNEL_SLIDE),
    QUELL_VALUE("kernel", "tile", "tiles, for wide windows on GPUs", QUELL_BILATERAL_KERNEL_TILE),
    QUELL_VALUE("kernel", "cpu", "tiles, for CPUs", QUELL_BILATERAL_KERNEL_CPU),
    QUELL_VALUE("kernel", "direct", "straight from the frame, for any radius", QUELL_BILATERAL_KERNEL_DIRECT),
    QUELL_OUTPUT_OPTION,
    {0},
};

static quell_status create(AVFilterContext *ctx, const quell_device *device, const quell_stream_params *stream,
                           quell_filter **filter) {
    const BilateralContext *s = ctx->priv;
    return quell_bilateral_create(device, stream, &s->params, filter);
}

static quell_status update(AVFilterContext *ctx, quell_filter *filter) {
    const BilateralContext *s = ctx->priv;
    return quell_bilateral_update(filter, &s->params);
}

static av_cold int quell_bilateral_init(AVFilterContext *ctx) {
    static const QuellMethod method = {.create = create, .update = update};
    BilateralContext *s = ctx->priv;
    s->params.size = sizeof(s->params); // Every other field is an option.
    return ff_quell_init(ctx, &method, s->guide ? "guide" : NULL);
}

QUELL_DEFINE_FILTER(quell_bilateral, "Bilateral filter on OpenCL.", BilateralContext);
