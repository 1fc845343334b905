// quell_bandpass: keeps structures between two sizes, and removes stripes.
#include "common.h"

typedef struct BandpassContext {
    QuellContext common;
    quell_bandpass_params params;
} BandpassContext;

#define PARAM(field) offsetof(BandpassContext, params.field)
static const AVOption quell_bandpass_options[] = {
    QUELL_DOUBLE("small", "the smallest structures to keep, in samples; 0 is all", PARAM(smallest), 3, 0, 1e6,
                 QUELL_FLAGS),
    QUELL_DOUBLE("large", "the largest structures to keep, in samples; 0 is all", PARAM(largest), 40, 0, 1e6,
                 QUELL_FLAGS),
    QUELL_CHOICE("stripes", "the lines to remove", PARAM(stripes), QUELL_STRIPES_NONE, 0, 2, QUELL_FLAGS),
    QUELL_VALUE("stripes", "none", "none", QUELL_STRIPES_NONE),
    QUELL_VALUE("stripes", "horizontal", "those along rows", QUELL_STRIPES_HORIZONTAL),
    QUELL_VALUE("stripes", "vertical", "those along columns", QUELL_STRIPES_VERTICAL),
    QUELL_DOUBLE("stripe_length", "remove lines longer than this", PARAM(stripe_length), 200, 0, 1e6, QUELL_FLAGS),
    QUELL_DOUBLE("stripe_width", "remove lines narrower than this", PARAM(stripe_width), 10, 0, 1e6, QUELL_FLAGS),
    QUELL_COMMON_OPTIONS(QUELL_BORDER_MIRROR, QUELL_BORDER_ZERO, 0),
    QUELL_OUTPUT_OPTION,
    {0},
};

static quell_status create(AVFilterContext *ctx, const quell_device *device, const quell_stream_params *stream,
                           quell_filter **filter) {
    const BandpassContext *s = ctx->priv;
    return quell_bandpass_create(device, stream, &s->params, filter);
}

static av_cold int quell_bandpass_init(AVFilterContext *ctx) {
    static const QuellMethod method = {.create = create};
    BandpassContext *s = ctx->priv;
    s->params.size = sizeof(s->params); // Every other field is an option.
    return ff_quell_init(ctx, &method, NULL);
}

QUELL_DEFINE_FILTER(quell_bandpass, "Keep structures between two sizes and remove stripes, on OpenCL.",
                    BandpassContext);
