#include "common.h"

#include "dropped.h"
#include "hardware.h"
#include "libavutil/eval.h"
#include "libavutil/mem.h"
#include "open_files.h"

static int open_device(AVFilterContext *ctx) {
    QuellContext *s = ctx->priv;
    quell_device_params params;
    quell_device_defaults(&params, sizeof(params));
    params.log = ff_quell_log(ctx);
    params.selector = s->selector;
    return ff_quell_open_device(ctx, params, &s->device);
}

static int describe_input(AVFilterContext *ctx, unsigned input, quell_format *format) {
    const QuellContext *s = ctx->priv;
    const QuellShape *shape = &s->shapes[input];
    const quell_memory memory = ff_quell_memory_of(ctx->inputs[input]);
    if (ff_quell_describe_format(format, shape->pix_fmt, memory, shape->width, shape->height)) {
        format->transfer = shape->is_linear ? QUELL_TRANSFER_LINEAR : QUELL_TRANSFER_DISPLAY;
        return 0;
    }
    av_log(ctx, AV_LOG_ERROR, "Cannot filter frames of the format %s\n", av_get_pix_fmt_name(shape->pix_fmt));
    return AVERROR(ENOSYS);
}

static void free_bridges(QuellContext *s) {
    for (int i = 0; CONFIG_CUDA && i < 2; i++)
        ff_quell_bridge_free(&s->bridges[i]);
}

static int make_bridge(AVFilterContext *ctx, unsigned input) {
    QuellContext *s = ctx->priv;
    if (!CONFIG_CUDA || ctx->inputs[input]->format != AV_PIX_FMT_CUDA)
        return 0;
    const QuellShape *shape = &s->shapes[input];
    const int ret = ff_quell_bridge_create(&s->bridges[input], ctx, s->device, ff_quell_hw_frames(ctx->inputs[input]),
                                           shape->pix_fmt, shape->width, shape->height);
    return ret < 0 ? ff_quell_advise_download(ctx, ret) : 0;
}

int ff_quell_create_filter(AVFilterContext *ctx) {
    QuellContext *s = ctx->priv;
    quell_filter_destroy(s->filter);
    s->filter = NULL;
    s->draining = s->second_is_known = 0;
    ff_quell_pool_uninit(&s->pool);
    free_bridges(s);

    quell_format formats[2];
    int ret;
    for (unsigned i = 0; i < ctx->nb_inputs; i++)
        if ((ret = describe_input(ctx, i, &formats[i])) < 0 || (ret = make_bridge(ctx, i)) < 0)
            return ret;
    quell_stream_params stream;
    quell_stream_defaults(&stream, sizeof(stream));
    stream.format = &formats[0];
    stream.second = ctx->nb_inputs > 1 ? &formats[1] : NULL;
    stream.planes = s->planes;
    stream.bits = s->bits;
    stream.border = s->border;
    stream.interlaced = s->interlaced < 0 ? QUELL_AUTO : s->interlaced;
    stream.async_depth = s->async_depth;
    stream.output = s->output;
    if ((ret = ff_quell_error(s->method->create(ctx, s->device, &stream, &s->filter))) < 0)
        return ret;

    const QuellShape *shape = &s->shapes[0];
    const int on_device = formats[0].memory != QUELL_MEMORY_HOST;
    const char *hardware = s->bridges[0] ? "CUDA" : "OpenCL";
    av_log(ctx, AV_LOG_INFO, "Filtering %dx%d %s (%s frames) on %s\n", shape->width, shape->height,
           av_get_pix_fmt_name(shape->pix_fmt), on_device ? hardware : "software", quell_device_name(s->device));
    int step;
    const int reach = quell_filter_reach(s->filter, &step);
    av_log(ctx, AV_LOG_VERBOSE, "In frames: delay=%d reach=%d step=%d\n", quell_filter_delay(s->filter), reach, step);
    const enum AVPixelFormat result = ff_quell_result_format(shape->pix_fmt, s->output);
    return on_device ? 0 : ff_quell_pool_init(&s->pool, s->device, result, shape->width, shape->height);
}

static int config_output(AVFilterLink *outlink) {
    AVFilterContext *ctx = outlink->src;
    QuellContext *s = ctx->priv;
    for (unsigned i = 0; i < ctx->nb_inputs; i++) {
        AVFilterLink *link = ctx->inputs[i];
        const AVHWFramesContext *frames = ff_quell_hw_frames(link);
        if (ff_quell_memory_of(link) != QUELL_MEMORY_HOST && !frames) {
            av_log(ctx, AV_LOG_ERROR, "OpenCL and CUDA frames need a hardware frames context on the input\n");
            return AVERROR(EINVAL);
        }
        s->shapes[i] = (QuellShape){frames ? frames->sw_format : link->format, link->w, link->h, 0};
    }
    ff_quell_report_dropped(ctx);
    int ret = open_device(ctx);
    if (ret < 0 || (ret = ff_quell_create_filter(ctx)) < 0)
        return ret;
    const AVHWFramesContext *frames = ff_quell_hw_frames(ctx->inputs[0]);
    return frames ? ff_quell_make_hw_pool(outlink, frames, s->output) : 0;
}

const AVFilterPad ff_quell_outputs[1] = {
    {.name = "default", .type = AVMEDIA_TYPE_VIDEO, .config_props = config_output}};

int ff_quell_query_formats(AVFilterContext *ctx) {
    const QuellContext *s = ctx->priv;
    return ff_quell_offer_formats(ctx, s->output);
}

static int read_options(AVFilterContext *ctx) {
    const QuellContext *s = ctx->priv;
    return s->method->read_options ? s->method->read_options(ctx) : 0;
}

int ff_quell_init(AVFilterContext *ctx, const QuellMethod *method, const char *second_input) {
    QuellContext *s = ctx->priv;
    s->method = method;
    s->pending = av_fifo_alloc2(1, sizeof(QuellPending), AV_FIFO_FLAG_AUTO_GROW);
    if (!s->pending)
        return AVERROR(ENOMEM);
    int ret = ff_append_inpad(ctx, &(AVFilterPad){.name = "default", .type = AVMEDIA_TYPE_VIDEO});
    if (ret >= 0 && second_input)
        ret = ff_append_inpad(ctx, &(AVFilterPad){.name = second_input, .type = AVMEDIA_TYPE_VIDEO});
    if (ret >= 0)
        ret = ff_quell_refuse_open_file(ctx, "grain_table");
    return ret < 0 ? ret : read_options(ctx);
}

void ff_quell_free_pending(QuellPending *pending) {
    av_frame_free(&pending->frame);
    av_frame_free(&pending->second);
}

static void free_frames(QuellContext *s) {
    if (s->pending && !s->failure && !s->output_is_closed)
        ff_quell_note_dropped((int)av_fifo_can_read(s->pending));
    for (QuellPending pending; s->pending && av_fifo_read(s->pending, &pending, 1) >= 0;)
        ff_quell_free_pending(&pending);
    av_fifo_freep2(&s->pending);
    av_frame_free(&s->second);
}

void ff_quell_uninit(AVFilterContext *ctx) {
    QuellContext *s = ctx->priv;
    quell_filter_destroy(s->filter);
    if (s->method && s->method->finish)
        s->method->finish(ctx);
    free_frames(s);
    ff_quell_pool_uninit(&s->pool);
    free_bridges(s);
    quell_device_close(s->device);
}

int ff_quell_read_amount(AVFilterContext *ctx, const char *name, const char *text, QuellAmount kind, double *amount) {
    if (!text || !*text) {
        *amount = kind.unset;
    } else if (!strcmp(text, "auto")) {
        *amount = kind.automatic;
    } else if (av_expr_parse_and_eval(amount, text, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
                                      AV_LOG_DEBUG - AV_LOG_ERROR, ctx) < 0 ||
               !(*amount >= kind.lowest)) {
        av_log(ctx, AV_LOG_ERROR, "%s is '%s', but must be a number from %g up, or auto\n", name, text, kind.lowest);
        return AVERROR(EINVAL);
    }
    return 0;
}

// A command that is refused leaves the option as it was.
int ff_quell_process_command(AVFilterContext *ctx, const char *command, const char *argument, char *response,
                             int response_size, int flags) {
    QuellContext *s = ctx->priv;
    QuellContext *saved = av_mallocz(QUELL_PRIV_SIZE(ctx));
    if (!saved)
        return AVERROR(ENOMEM);
    saved->class = s->class;
    int ret = av_opt_copy(saved, s);
    if (ret >= 0 && (ret = ff_filter_process_command(ctx, command, argument, response, response_size, flags)) >= 0) {
        ret = read_options(ctx);
        if (ret >= 0 && s->filter && s->method->update)
            ret = ff_quell_error(s->method->update(ctx, s->filter));
        if (ret < 0 && av_opt_copy(s, saved) >= 0)
            read_options(ctx);
    }
    av_opt_free(saved);
    av_free(saved);
    return ret;
}
