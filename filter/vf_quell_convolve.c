// quell_convolve: convolution or correlation with a kernel from the second input.
#include "common.h"

typedef struct ConvolveContext {
    QuellContext common;
    quell_convolve_params params;
} ConvolveContext;

#define PARAM(field) offsetof(ConvolveContext, params.field)
static const AVOption quell_convolve_options[] = {
    QUELL_CHOICE("mode", "which way round the kernel lies", PARAM(mode), QUELL_MODE_CONVOLVE, 0, 1, QUELL_FLAGS),
    QUELL_VALUE("mode", "convolve", "an impulse gives the kernel", QUELL_MODE_CONVOLVE),
    QUELL_VALUE("mode", "correlate", "for template matching", QUELL_MODE_CORRELATE),
    QUELL_KERNEL_OPTIONS(PARAM(background)),
    QUELL_OPTION("normalize", "scale the kernel to sum to 1; auto does unless correlating", PARAM(normalize), BOOL, i64,
                 QUELL_UNSET, QUELL_UNSET, 1, QUELL_FLAGS, NULL),
    QUELL_CHOICE("domain", "what the second input is", PARAM(domain), QUELL_DOMAIN_SPACE, 0, 1, QUELL_FLAGS),
    QUELL_VALUE("domain", "space", "a kernel", QUELL_DOMAIN_SPACE),
    QUELL_VALUE("domain", "frequency", "a gain, with frequency 0 at its centre", QUELL_DOMAIN_FREQUENCY),
    QUELL_COMMON_OPTIONS(QUELL_BORDER_MIRROR, QUELL_BORDER_ZERO, 0),
    QUELL_OUTPUT_OPTION,
    {0},
};

static quell_status create(AVFilterContext *ctx, const quell_device *device, const quell_stream_params *stream,
                           quell_filter **filter) {
    const ConvolveContext *s = ctx->priv;
    return quell_convolve_create(device, stream, &s->params, filter);
}

static av_cold int quell_convolve_init(AVFilterContext *ctx) {
    static const QuellMethod method = {.create = create, .takes_kernel = 1};
    ConvolveContext *s = ctx->priv;
    s->params.size = sizeof(s->params); // Every other field is an option.
    s->params.impulse = s->common.impulse;
    return ff_quell_init(ctx, &method, "kernel");
}

QUELL_DEFINE_FILTER(quell_convolve, "Convolve with a kernel of any size, on OpenCL.", ConvolveContext);
