// quell: denoising with no tuning.
#include "common.h"

#include <math.h>

typedef struct DenoiseContext {
    QuellContext common;
    quell_denoise_params params;
    char *sigma, *gain, *offset, *readnoise, *grain_table;
    int has_frames;
} DenoiseContext;

#define PARAM(field) offsetof(DenoiseContext, params.field)
#define OWN(field) offsetof(DenoiseContext, field)
static const AVOption quell_options[] = {
    QUELL_DOUBLE("strength", "scales the smoothing", PARAM(strength), 1, 0, 100, QUELL_RUNTIME),
    QUELL_DOUBLE("chroma", "scales it again for colour", PARAM(chroma), 1, 0, 100, QUELL_RUNTIME),
    QUELL_CHOICE("preset", "speed against quality", PARAM(preset), QUELL_PRESET_BALANCED, 0, 2, QUELL_FLAGS),
    QUELL_VALUE("preset", "fast", "4 frames, and a tiny network", QUELL_PRESET_FAST),
    QUELL_VALUE("preset", "balanced", "10 frames", QUELL_PRESET_BALANCED),
    QUELL_VALUE("preset", "best", "17 frames, and a larger network", QUELL_PRESET_BEST),
    QUELL_BOOL("live", "use earlier frames only, and hold none back", PARAM(live)),
    QUELL_CHOICE("model", "how the noise depends on the level", PARAM(model), QUELL_MODEL_AUTO, 0, 2, QUELL_FLAGS),
    QUELL_VALUE("model", "auto", "as the picture shows", QUELL_MODEL_AUTO),
    QUELL_VALUE("model", "gaussian", "not at all", QUELL_MODEL_GAUSSIAN),
    QUELL_VALUE("model", "poisson", "as photon counts do", QUELL_MODEL_POISSON),
    QUELL_STRING("sigma", "noise deviation in code values; measured if unset", OWN(sigma), QUELL_RUNTIME),
    QUELL_STRING("gain", "code values for each photon; measured if unset", OWN(gain), QUELL_FLAGS),
    QUELL_STRING("offset", "the camera's black level; measured if unset", OWN(offset), QUELL_FLAGS),
    QUELL_STRING("readnoise", "noise deviation in the dark; measured if unset", OWN(readnoise), QUELL_FLAGS),
    QUELL_DOUBLE("keep", "share of the removed noise to put back", PARAM(keep), 0, 0, 1, QUELL_RUNTIME),
    QUELL_OPTION("dither", "round so that means are kept; auto is for grey, and for smooth colour", PARAM(dither), BOOL,
                 i64, QUELL_UNSET, QUELL_UNSET, 1, QUELL_FLAGS, NULL),
    QUELL_CHOICE("show", "what to output", PARAM(show), QUELL_SHOW_RESULT, 0, 2, QUELL_RUNTIME),
    QUELL_VALUE("show", "result", "the denoised frame", QUELL_SHOW_RESULT),
    QUELL_VALUE("show", "split", "the input on the left, the result on the right", QUELL_SHOW_SPLIT),
    QUELL_VALUE("show", "noise", "what was removed, around mid grey", QUELL_SHOW_NOISE),
    QUELL_COMMON_OPTIONS(QUELL_BORDER_MIRROR, QUELL_BORDER_ZERO, -1),
    // Options may be given by position, so new ones go last.
    QUELL_CHOICE("method", "how to denoise", PARAM(method), QUELL_DENOISE_AUTO, 0, 2, QUELL_FLAGS),
    QUELL_VALUE("method", "auto", "learned for colour, unless span or the noise is given", QUELL_DENOISE_AUTO),
    QUELL_VALUE("method", "classic", "block transforms alone", QUELL_DENOISE_CLASSIC),
    QUELL_VALUE("method", "learned", "with the network", QUELL_DENOISE_LEARNED),
    QUELL_CHOICE("kernel", "the network's kernel, for tests and benchmarks", PARAM(kernel), QUELL_NETWORK_KERNEL_AUTO,
                 0, 3, QUELL_FLAGS),
    QUELL_VALUE("kernel", "auto", "the fastest for the device", QUELL_NETWORK_KERNEL_AUTO),
    QUELL_VALUE("kernel", "tensor", "NVIDIA's tensor cores", QUELL_NETWORK_KERNEL_TENSOR),
    QUELL_VALUE("kernel", "gpu", "plain OpenCL C", QUELL_NETWORK_KERNEL_GPU),
    QUELL_VALUE("kernel", "cpu", "vectors", QUELL_NETWORK_KERNEL_CPU),
    QUELL_OUTPUT_OPTION,
    QUELL_INT("span", "frames used on each side; 0 is the preset's", PARAM(span), 0, 0, 128),
    QUELL_CHOICE("spikes", "single samples that stand far from their neighbours", PARAM(spikes), QUELL_SPIKES_KEEP, 0,
                 1, QUELL_FLAGS),
    QUELL_VALUE("spikes", "keep", "are taken as signal", QUELL_SPIKES_KEEP),
    QUELL_VALUE("spikes", "remove", "are hot pixels or cosmic rays", QUELL_SPIKES_REMOVE),
    QUELL_STRING("grain_table", "a file to write the removed noise to, as AV1 film grain", OWN(grain_table),
                 QUELL_FLAGS),
    QUELL_BOOL("repair", "also take out dust, scratches, dropouts and flicker", PARAM(repair)),
    {0},
};

static int read_options(AVFilterContext *ctx) {
    DenoiseContext *s = ctx->priv;
    s->params.size = sizeof(s->params); // The options set the other fields.
    const struct {
        const char *name, *text;
        double lowest, *value;
    } known[] = {
        {"sigma", s->sigma, 0, &s->params.sigma},
        {"gain", s->gain, 0, &s->params.gain},
        {"offset", s->offset, -FLT_MAX, &s->params.offset},
        {"readnoise", s->readnoise, 0, &s->params.readnoise},
    };
    int ret = 0;
    for (size_t i = 0; i < FF_ARRAY_ELEMS(known) && ret >= 0; i++)
        ret = ff_quell_read_amount(ctx, known[i].name, known[i].text, (QuellAmount){known[i].lowest, NAN, NAN},
                                   known[i].value);
    return ret;
}

static quell_status create(AVFilterContext *ctx, const quell_device *device, const quell_stream_params *stream,
                           quell_filter **filter) {
    DenoiseContext *s = ctx->priv;
    // One table serves the whole stream, through any change of size.
    if (s->grain_table && !s->params.grain_table) {
        const AVRational rate = QUELL_FRAME_RATE(ctx->inputs[0]);
        const quell_status status =
            quell_grain_table_open(ff_quell_log(ctx), s->grain_table, rate.num > 0 && rate.den > 0 ? av_q2d(rate) : 25,
                                   &s->params.grain_table);
        if (status < 0)
            return status;
    }
    return quell_denoise_create(device, stream, &s->params, filter);
}

static void before_push(AVFilterContext *ctx, const AVFrame *frame) {
    DenoiseContext *s = ctx->priv;
    const double seconds = frame->pts == AV_NOPTS_VALUE ? NAN : frame->pts * av_q2d(ctx->inputs[0]->time_base);
    // A filter cannot tell that it replaces another. But videos seldom start later than their first second.
    if (s->params.grain_table && !s->has_frames && seconds > 1)
        av_log(ctx, AV_LOG_WARNING,
               "The grain table starts with the frame at %.3f s. If ffmpeg has rebuilt its filters here, the earlier "
               "part is lost: put -reinit_filter 0 before -i\n",
               seconds);
    s->has_frames = 1;
    quell_grain_table_set_time(s->params.grain_table, seconds);
}

static int finish(AVFilterContext *ctx) {
    DenoiseContext *s = ctx->priv;
    const quell_status status = quell_grain_table_close(s->params.grain_table);
    s->params.grain_table = NULL;
    return ff_quell_error(status);
}

static quell_status update(AVFilterContext *ctx, quell_filter *filter) {
    const DenoiseContext *s = ctx->priv;
    return quell_denoise_update(filter, &s->params);
}

static av_cold int quell_init(AVFilterContext *ctx) {
    static const QuellMethod method = {.read_options = read_options,
                                       .create = create,
                                       .update = update,
                                       .before_push = before_push,
                                       .finish = finish,
                                       .heeds_transfer = 1};
    return ff_quell_init(ctx, &method, NULL);
}

QUELL_DEFINE_FILTER(quell, "Denoise with no tuning, on OpenCL.", DenoiseContext);
