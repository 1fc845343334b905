// quell_nlmeans: non-local means, a drop-in for nlmeans.
#include "common.h"

typedef struct NlmeansContext {
    QuellContext common;
    quell_nlmeans_params params;
    char *h, *sigma;
    int guide;
} NlmeansContext;

// Shows as 1 in the help, yet tells an unset strength from a typed one.
#define UNSET_STRENGTH (1 + DBL_EPSILON)

#define PARAM(field) offsetof(NlmeansContext, params.field)
#define OWN(field) offsetof(NlmeansContext, field)
static const AVOption quell_nlmeans_options[] = {
    QUELL_DOUBLE("s", "strength, as in nlmeans", PARAM(s), UNSET_STRENGTH, 0, FLT_MAX, QUELL_RUNTIME),
    QUELL_INT("p", "patch width", PARAM(p), 7, 0, 201),
    QUELL_INT("pc", "patch width for the other planes; 0 is as p", PARAM(pc), 0, 0, 201),
    QUELL_INT("r", "search window width", PARAM(r), 15, 0, 16385),
    QUELL_INT("rc", "search window width for the other planes; 0 is as r", PARAM(rc), 0, 0, 16385),
    QUELL_DOUBLE("sc", "strength for the other planes; -1 is as s", PARAM(sc), QUELL_UNSET, QUELL_UNSET, FLT_MAX,
                 QUELL_RUNTIME),
    QUELL_STRING("h", "strength in code values, or auto; replaces s and sc", OWN(h), QUELL_RUNTIME),
    QUELL_STRING("sigma", "noise deviation in code values, or auto", OWN(sigma), QUELL_RUNTIME),
    QUELL_CHOICE("estimate", "when auto measures", PARAM(estimate), QUELL_ESTIMATE_FIRST, 0, 1, QUELL_FLAGS),
    QUELL_VALUE("estimate", "first", "on the first frame that has noise", QUELL_ESTIMATE_FIRST),
    QUELL_VALUE("estimate", "every", "on every frame", QUELL_ESTIMATE_EVERY),
    QUELL_CHOICE("weighting", "of the samples in a patch", PARAM(weighting), QUELL_WEIGHTING_BOX, 0, 1, QUELL_FLAGS),
    QUELL_VALUE("weighting", "box", "flat", QUELL_WEIGHTING_BOX),
    QUELL_VALUE("weighting", "gauss", "Gaussian", QUELL_WEIGHTING_GAUSS),
    QUELL_DOUBLE("cutoff", "smaller weights count as 0", PARAM(cutoff), 1.0 / 255, 0, 1, QUELL_FLAGS),
    QUELL_INT("prev", "earlier frames to search", PARAM(prev), 0, 0, 8),
    QUELL_INT("next", "later frames to search", PARAM(next), 0, 0, 8),
    QUELL_BOOL("joint", "one set of weights for all colour planes of equal size", PARAM(joint)),
    QUELL_BOOL("guide", "measure distances on a second input", OWN(guide)),
    QUELL_COMMON_OPTIONS(QUELL_BORDER_SKIP, QUELL_BORDER_SKIP, 0),
    QUELL_VALUE("border", "skip", "nothing, as in nlmeans", QUELL_BORDER_SKIP),
    QUELL_CHOICE("kernel", "force a kernel, for tests and benchmarks", PARAM(kernel), QUELL_NLMEANS_KERNEL_AUTO, 0, 4,
                 QUELL_FLAGS),
    QUELL_VALUE("kernel", "auto", "the fastest that fits", QUELL_NLMEANS_KERNEL_AUTO),
    QUELL_VALUE("kernel", "gpu", "tiled, for GPUs", QUELL_NLMEANS_KERNEL_GPU),
    QUELL_VALUE("kernel", "cpu", "tiled, for CPUs", QUELL_NLMEANS_KERNEL_CPU),
    QUELL_VALUE("kernel", "integral", "integral images, for any size", QUELL_NLMEANS_KERNEL_INTEGRAL),
    QUELL_VALUE("kernel", "bytes", "tiled, for 8 bits on NVIDIA's GPUs", QUELL_NLMEANS_KERNEL_BYTES),
    QUELL_OUTPUT_OPTION,
    {0},
};

static int read_options(AVFilterContext *ctx) {
    NlmeansContext *s = ctx->priv;
    s->params.size = sizeof(s->params); // Every other field is an option.
    const int ret = ff_quell_read_amount(ctx, "h", s->h, (QuellAmount){0, QUELL_UNSET, QUELL_AUTO}, &s->params.h);
    return ret < 0 ? ret
                   : ff_quell_read_amount(ctx, "sigma", s->sigma, (QuellAmount){0, 0, QUELL_AUTO}, &s->params.sigma);
}

static quell_status create(AVFilterContext *ctx, const quell_device *device, const quell_stream_params *stream,
                           quell_filter **filter) {
    const NlmeansContext *s = ctx->priv;
    if (s->params.s == UNSET_STRENGTH && !s->h)
        av_log(ctx, AV_LOG_INFO,
               "s is unset, and its default of 1 does almost nothing. Try s=5, or the quell filter, "
               "which needs no tuning\n");
    return quell_nlmeans_create(device, stream, &s->params, filter);
}

static quell_status update(AVFilterContext *ctx, quell_filter *filter) {
    const NlmeansContext *s = ctx->priv;
    return quell_nlmeans_update(filter, &s->params);
}

static av_cold int quell_nlmeans_init(AVFilterContext *ctx) {
    static const QuellMethod method = {.read_options = read_options, .create = create, .update = update};
    const NlmeansContext *s = ctx->priv;
    return ff_quell_init(ctx, &method, s->guide ? "guide" : NULL);
}

QUELL_DEFINE_FILTER(quell_nlmeans, "Non-local means denoiser on OpenCL.", NlmeansContext);
