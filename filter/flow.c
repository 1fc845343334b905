// Moves frames between FFmpeg's links and libquell. The inputs pair by order, and the first alone sets the timing.
#include "common.h"
#include "hardware.h"
#include "libavutil/avstring.h"
#include "libavutil/hwcontext.h"

static quell_frame view_of(const AVFrame *frame, const QuellBridge *bridge) {
    if (CONFIG_CUDA && bridge)
        return ff_quell_bridge_view(bridge);
    quell_frame view = {0};
    for (int i = 0; i < QUELL_MAX_PLANES; i++) {
        if (frame->format == AV_PIX_FMT_OPENCL) {
            view.image[i] = frame->data[i];
        } else {
            view.data[i] = frame->data[i];
            view.stride[i] = frame->linesize[i];
        }
    }
    return view;
}

static int load(const AVFrame *frame, const QuellBridge *bridge) {
    return CONFIG_CUDA && bridge ? ff_quell_bridge_load(bridge, frame) : 0;
}

// Once a frame is pushed, libquell reads only OpenCL images again. The others' memory, which a long span would pile up
// and a hardware decoder has little of, can go.
static void keep_only_properties(AVFrame *frame) {
    for (int i = 0; frame && frame->format != AV_PIX_FMT_OPENCL && i < AV_NUM_DATA_POINTERS; i++) {
        av_buffer_unref(&frame->buf[i]);
        frame->data[i] = NULL;
    }
}

static QuellShape shape_of(const QuellMethod *method, const AVFrame *frame) {
    const AVHWFramesContext *frames = frame->hw_frames_ctx ? (AVHWFramesContext *)frame->hw_frames_ctx->data : NULL;
    return (QuellShape){frames ? frames->sw_format : frame->format, frame->width, frame->height,
                        method->heeds_transfer && frame->color_trc == AVCOL_TRC_LINEAR};
}

static int set_measurements(const quell_filter *filter, AVFrame *frame) {
    const quell_measurement *measurement;
    int ret = 0;
    for (int i = 0; ret >= 0 && (measurement = quell_filter_measurement(filter, i)); i++)
        ret = av_dict_set(&frame->metadata, av_asprintf("lavfi.quell.%s", measurement->name), measurement->text,
                          AV_DICT_DONT_STRDUP_KEY);
    return ret;
}

// Whether a later filter wants frames in memory of its own: hwmap takes no others, and pad saves a copy by it.
static int has_allocator(const AVFilterLink *link) {
    while (link->dstpad->get_buffer.video == ff_null_get_video_buffer)
        link = link->dst->outputs[0];
    return link->dstpad->get_buffer.video != NULL;
}

static int get_downstream_buffer(AVFilterLink *link, AVFrame *out, int width, int height) {
    AVFrame *frame = ff_get_video_buffer(link, width, height);
    if (!frame)
        return AVERROR(ENOMEM);
    av_frame_move_ref(out, frame);
    av_frame_free(&frame);
    if (out->width >= width && out->height >= height)
        return 0;
    av_log(link->src, AV_LOG_ERROR,
           "The frames have grown to %dx%d, but the next filter has room for %dx%d. Put scale before it\n", width,
           height, out->width, out->height);
    return AVERROR(EINVAL);
}

static int get_output_buffer(AVFilterContext *ctx, AVFrame *out, int width, int height) {
    QuellContext *s = ctx->priv;
    AVFilterLink *link = ctx->outputs[0];
    if (ff_quell_hw_frames(link))
        return av_hwframe_get_buffer(QUELL_HW_FRAMES(link), out, 0);
    // Under -reinit_filter 0, the link keeps the format of the first frame.
    if (link->format == s->pool.pix_fmt && has_allocator(link))
        return get_downstream_buffer(link, out, width, height);
    return ff_quell_pool_get(&s->pool, out);
}

static int fill_output(AVFilterContext *ctx, AVFrame *out, const AVFrame *in) {
    QuellContext *s = ctx->priv;
    int ret = get_output_buffer(ctx, out, in->width, in->height);
    if (ret < 0 || (CONFIG_CUDA && s->bridges[0] && (ret = ff_quell_bridge_wait(s->bridges[0])) < 0))
        return ret;
    out->width = in->width;
    out->height = in->height;
    const quell_frame view = view_of(out, s->bridges[0]);
    if ((ret = av_frame_copy_props(out, in)) < 0 || (ret = ff_quell_error(quell_filter_pull(s->filter, &view))) < 0)
        return ret;
    if (CONFIG_CUDA && s->bridges[0] && (ret = ff_quell_bridge_store(s->bridges[0], out)) < 0)
        return ret;
    return set_measurements(s->filter, out);
}

static int send_output(AVFilterContext *ctx) {
    QuellContext *s = ctx->priv;
    QuellPending pending = {0};
    av_fifo_read(s->pending, &pending, 1);
    AVFrame *out = av_frame_alloc();
    const int ret = out ? fill_output(ctx, out, pending.frame) : AVERROR(ENOMEM);
    ff_quell_free_pending(&pending);
    if (ret < 0) {
        av_frame_free(&out);
        return ret;
    }
    return ff_filter_frame(ctx->outputs[0], out);
}

static int start_draining(QuellContext *s) {
    s->draining = 1;
    return ff_quell_error(quell_filter_push(s->filter, NULL, NULL, 0));
}

static int second_is_due(const AVFilterContext *ctx) {
    const QuellContext *s = ctx->priv;
    return ctx->nb_inputs > 1 && !s->second_is_last;
}

// Takes note of the shapes of the waiting frames, and says whether the filter was created for others.
static int shapes_changed(AVFilterContext *ctx) {
    QuellContext *s = ctx->priv;
    int changed = 0;
    for (int i = 0; i <= second_is_due(ctx); i++) {
        const QuellShape shape = shape_of(s->method, ff_inlink_peek_frame(ctx->inputs[i], 0));
        changed |= memcmp(&shape, &s->shapes[i], sizeof(shape)) != 0;
        s->shapes[i] = shape;
    }
    return changed;
}

static void take_second(AVFilterContext *ctx) {
    QuellContext *s = ctx->priv;
    AVFrame *frame = NULL;
    ff_inlink_consume_frame(ctx->inputs[1], &frame);
    // Memory that is still held cannot have been written to, so a looped kernel need not be looked at again.
    s->second_is_known = s->second_is_known && s->method->takes_kernel &&
                         !memcmp(frame->data, s->second->data, sizeof(frame->data)) &&
                         !memcmp(frame->linesize, s->second->linesize, sizeof(frame->linesize));
    av_frame_free(&s->second);
    s->second = frame;
    if (s->impulse == QUELL_IMPULSE_FIRST) {
        s->second_is_last = 1;
        ff_inlink_set_status(ctx->inputs[1], AVERROR_EOF);
    }
}

// Keeps the second input's frame for as long as the device may read it, and passes on a kernel's metadata.
static int pair_with_second(const QuellContext *s, QuellPending *pending) {
    pending->second = av_frame_clone(s->second);
    if (!pending->second)
        return AVERROR(ENOMEM);
    if (!s->method->takes_kernel)
        return 0;
    return av_dict_copy(&pending->frame->metadata, s->second->metadata, AV_DICT_DONT_OVERWRITE);
}

static int push(AVFilterContext *ctx, const AVFrame *frame, unsigned flags) {
    QuellContext *s = ctx->priv;
    if (s->method->before_push)
        s->method->before_push(ctx, frame);
    const int is_new = s->second && !s->second_is_known;
    s->second_is_known = s->second != NULL;
    int ret;
    if ((ret = load(frame, s->bridges[0])) < 0 || (is_new && (ret = load(s->second, s->bridges[1])) < 0))
        return ret;
    const quell_frame view = view_of(frame, s->bridges[0]);
    const quell_frame second_view = is_new ? view_of(s->second, s->bridges[1]) : view;
    return ff_quell_error(quell_filter_push(s->filter, &view, is_new ? &second_view : NULL, flags));
}

// Each input that is due has a frame waiting.
static int take_input(AVFilterContext *ctx) {
    QuellContext *s = ctx->priv;
    if (shapes_changed(ctx))
        return start_draining(s);

    QuellPending pending = {0};
    ff_inlink_consume_frame(ctx->inputs[0], &pending.frame);
    // Before a second input overwrites is_disabled.
    const unsigned flags =
        (ctx->is_disabled ? QUELL_PUSH_BYPASS : 0) | (QUELL_IS_INTERLACED(pending.frame) ? QUELL_PUSH_INTERLACED : 0);
    if (second_is_due(ctx))
        take_second(ctx);
    int ret = s->second ? pair_with_second(s, &pending) : 0;
    if (ret < 0 || (ret = av_fifo_write(s->pending, &pending, 1)) < 0) {
        ff_quell_free_pending(&pending);
        return ret;
    }
    ret = push(ctx, pending.frame, flags);
    keep_only_properties(pending.frame);
    keep_only_properties(pending.second);
    return ret;
}

static int wait_for_second_input(AVFilterContext *ctx) {
    QuellContext *s = ctx->priv;
    int status;
    int64_t pts;
    if (!ff_inlink_acknowledge_status(ctx->inputs[1], &status, &pts)) {
        ff_inlink_request_frame(ctx->inputs[1]);
        return FFERROR_NOT_READY;
    }
    s->second_is_last = s->method->takes_kernel && s->second;
    if (s->second_is_last)
        return 0;
    av_log(ctx, AV_LOG_ERROR,
           s->method->takes_kernel ? "The %s stream has no frames\n"
                                   : "The %s ended before the main input. It needs one frame for each\n",
           ctx->input_pads[1].name);
    return AVERROR_INVALIDDATA;
}

// Does one piece of work, or returns FFERROR_NOT_READY.
static int step(AVFilterContext *ctx) {
    QuellContext *s = ctx->priv;
    AVFilterLink *input = ctx->inputs[0];
    if (quell_filter_ready(s->filter))
        return send_output(ctx);
    if (s->status) {
        const int ret = s->method->finish ? s->method->finish(ctx) : 0;
        if (ret < 0)
            return ret;
        ff_outlink_set_status(ctx->outputs[0], s->status, s->status_pts);
        return FFERROR_NOT_READY;
    }
    if (s->draining)
        return ff_quell_create_filter(ctx);
    if (ff_inlink_queued_frames(input))
        return second_is_due(ctx) && !ff_inlink_queued_frames(ctx->inputs[1]) ? wait_for_second_input(ctx)
                                                                              : take_input(ctx);
    if (ff_inlink_acknowledge_status(input, &s->status, &s->status_pts)) {
        if (ctx->nb_inputs > 1)
            ff_inlink_set_status(ctx->inputs[1], AVERROR_EOF);
        return start_draining(s);
    }
    if (ff_outlink_frame_wanted(ctx->outputs[0]))
        ff_inlink_request_frame(input);
    return FFERROR_NOT_READY;
}

int ff_quell_activate(AVFilterContext *ctx) {
    QuellContext *s = ctx->priv;
    s->output_is_closed = ff_outlink_get_status(ctx->outputs[0]) != 0;
    FF_FILTER_FORWARD_STATUS_BACK_ALL(ctx->outputs[0], ctx);
    const int ret = s->failure ? s->failure : step(ctx);
    if (ret == FFERROR_NOT_READY)
        return ret;
    // FFmpeg may carry on after an error, and must then meet the same one and no stray frame.
    s->failure = FFMIN(ret, 0);
    if (ret >= 0)
        ff_filter_set_ready(ctx, 100);
    return ret;
}
