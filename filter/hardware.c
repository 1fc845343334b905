#include "hardware.h"

#include "cuda_frames.h"
#include "messages.h"
#include "pixel_formats.h"
#if CONFIG_OPENCL
#define CL_TARGET_OPENCL_VERSION 120
#include "libavutil/hwcontext_opencl.h"
#endif

AVHWFramesContext *ff_quell_hw_frames(AVFilterLink *link) {
    const AVBufferRef *frames = QUELL_HW_FRAMES(link);
    return frames && ff_quell_memory_of(link) != QUELL_MEMORY_HOST ? (AVHWFramesContext *)frames->data : NULL;
}

quell_memory ff_quell_memory_of(const AVFilterLink *link) {
    if (link->format == AV_PIX_FMT_CUDA)
        return QUELL_MEMORY_IMPORTED;
    return link->format == AV_PIX_FMT_OPENCL ? QUELL_MEMORY_IMAGES : QUELL_MEMORY_HOST;
}

static const AVHWFramesContext *first_frames(AVFilterContext *ctx, enum AVPixelFormat kind) {
    for (unsigned i = 0; i < ctx->nb_inputs; i++)
        if (ctx->inputs[i]->format == kind)
            return ff_quell_hw_frames(ctx->inputs[i]);
    return NULL;
}

static void borrow_device(av_unused AVFilterContext *ctx, av_unused quell_device_params *params) {
#if CONFIG_OPENCL
    const AVHWFramesContext *frames = first_frames(ctx, AV_PIX_FMT_OPENCL);
    const AVHWDeviceContext *device = frames ? frames->device_ctx : NULL;
    if (!device && ctx->hw_device_ctx && !params->selector && !first_frames(ctx, AV_PIX_FMT_CUDA))
        device = (AVHWDeviceContext *)ctx->hw_device_ctx->data;
    if (device && device->type == AV_HWDEVICE_TYPE_OPENCL) {
        const AVOpenCLDeviceContext *opencl = device->hwctx;
        params->cl_context = opencl->context;
        params->cl_device = opencl->device_id;
    }
#endif
}

static int replace_device(const quell_device_params *params, quell_device **device) {
    quell_device *old = *device;
    const quell_status status = quell_device_open(params, device);
    quell_device_close(old);
    return ff_quell_error(status);
}

// Each CUDA input opens the device in turn, so that libquell refuses a second one on another GPU.
static int open_for_cuda(AVFilterContext *ctx, quell_device_params params, quell_device **device) {
    unsigned char uuid[QUELL_UUID_BYTES];
    params.uuid = uuid;
    for (unsigned i = 0; CONFIG_CUDA && i < ctx->nb_inputs; i++) {
        if (ctx->inputs[i]->format != AV_PIX_FMT_CUDA)
            continue;
        int ret = ff_quell_cuda_uuid(ctx, ff_quell_hw_frames(ctx->inputs[i]), uuid);
        if (ret < 0 || (ret = replace_device(&params, device)) < 0)
            return ff_quell_advise_download(ctx, ret);
        params.cl_context = quell_device_context(*device);
    }
    return 0;
}

int ff_quell_open_device(AVFilterContext *ctx, quell_device_params params, quell_device **device) {
    borrow_device(ctx, &params);
    return first_frames(ctx, AV_PIX_FMT_CUDA) ? open_for_cuda(ctx, params, device) : replace_device(&params, device);
}

int ff_quell_make_hw_pool(AVFilterLink *outlink, const AVHWFramesContext *input, quell_output kind) {
    av_buffer_unref(&QUELL_HW_FRAMES(outlink));
    QUELL_HW_FRAMES(outlink) = av_hwframe_ctx_alloc(input->device_ref);
    if (!QUELL_HW_FRAMES(outlink))
        return AVERROR(ENOMEM);
    AVHWFramesContext *output = ff_quell_hw_frames(outlink);
    output->format = input->format;
    output->sw_format = ff_quell_result_format(input->sw_format, kind);
    output->width = input->width;
    output->height = input->height;
    return av_hwframe_ctx_init(QUELL_HW_FRAMES(outlink));
}
