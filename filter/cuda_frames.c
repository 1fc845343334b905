#include "cuda_frames.h"

#if CONFIG_CUDA

#include <unistd.h>

#include "cuda_memory.h"
#include "libavutil/cuda_check.h"
#include "libavutil/imgutils.h"
#include "libavutil/mem.h"

// Copies within a GPU may fail unless their pitch is one that cuMemAllocPitch could give, which is a multiple of this.
#define PITCH_ALIGNMENT 512

// One of a frame's data pointers.
typedef struct SharedArray {
    QuellCudaMemory memory;
    void *buffer;
    int row_bytes, pitch, rows;
} SharedArray;

struct QuellBridge {
    AVFilterContext *ctx;
    AVBufferRef *device_ref;
    enum AVPixelFormat pix_fmt;
    int width, height;
    int array_count;
    SharedArray arrays[QUELL_MAX_PLANES];
    // Recorded after each copy. A wait for the stream would sleep in FFmpeg's context, and wake 0.1 ms late.
    CUevent copied;
};

// Both need `ctx` and `cuda` in scope.
#define CHECK(call) FF_CUDA_CHECK_DL(ctx, cuda->internal->cuda_dl, cuda->internal->cuda_dl->call)
#define LEAVE() CHECK(cuCtxPopCurrent(&(CUcontext){NULL}))

static const AVCUDADeviceContext *cuda_of(const QuellBridge *bridge) {
    return ((const AVHWDeviceContext *)bridge->device_ref->data)->hwctx;
}

int ff_quell_cuda_uuid(AVFilterContext *ctx, const AVHWFramesContext *frames, unsigned char uuid[QUELL_UUID_BYTES]) {
    const AVCUDADeviceContext *cuda = frames->device_ctx->hwctx;
    if (!cuda->internal->cuda_dl->cuDeviceGetUuid) {
        av_log(ctx, AV_LOG_ERROR, "This NVIDIA driver is too old to share memory\n");
        return AVERROR(ENOSYS);
    }
    int ret = CHECK(cuCtxPushCurrent(cuda->cuda_ctx));
    if (ret < 0)
        return ret;
    // FFmpeg does not know the device of a context that a program brings.
    CUdevice device;
    if ((ret = CHECK(cuCtxGetDevice(&device))) >= 0)
        ret = CHECK(cuDeviceGetUuid((CUuuid *)uuid, device));
    LEAVE();
    return ret;
}

static int share(AVFilterContext *ctx, const AVCUDADeviceContext *cuda, const quell_device *device,
                 SharedArray *array) {
    int descriptor;
    const int ret = ff_quell_cuda_allocate(&array->memory, ctx, cuda->internal->cuda_dl,
                                           (size_t)array->pitch * array->rows, &descriptor);
    if (ret < 0 || quell_buffer_import(device, descriptor, array->memory.bytes, &array->buffer) == QUELL_OK)
        return ret;
    close(descriptor);
    return AVERROR(ENOSYS);
}

int ff_quell_bridge_create(QuellBridge **bridge, AVFilterContext *ctx, const quell_device *device,
                           const AVHWFramesContext *frames, enum AVPixelFormat pix_fmt, int width, int height) {
    const int log2_chroma_h = av_pix_fmt_desc_get(pix_fmt)->log2_chroma_h;
    if (log2_chroma_h && frames->height % 2) { // Some versions of FFmpeg copy a row too few, and let U and V overlap.
        av_log(ctx, AV_LOG_ERROR, "CUDA frames in 4:2:0 must have an even height, and these have %d\n", frames->height);
        return AVERROR(EINVAL);
    }
    QuellBridge *made = *bridge = av_mallocz(sizeof(*made));
    if (!made)
        return AVERROR(ENOMEM);
    *made =
        (QuellBridge){ctx, av_buffer_ref(frames->device_ref), pix_fmt, width, height, av_pix_fmt_count_planes(pix_fmt)};
    if (!made->device_ref)
        return AVERROR(ENOMEM);
    const AVCUDADeviceContext *cuda = cuda_of(made);
    int ret = CHECK(cuCtxPushCurrent(cuda->cuda_ctx));
    if (ret < 0)
        return ret;
    ret = CHECK(cuEventCreate(&made->copied, CU_EVENT_DISABLE_TIMING));
    for (int i = 0; i < made->array_count && ret >= 0; i++) {
        made->arrays[i].row_bytes = av_image_get_linesize(pix_fmt, width, i);
        made->arrays[i].pitch = FFALIGN(made->arrays[i].row_bytes, PITCH_ALIGNMENT);
        made->arrays[i].rows = AV_CEIL_RSHIFT(height, i == 1 || i == 2 ? log2_chroma_h : 0);
        ret = share(ctx, cuda, device, &made->arrays[i]);
    }
    LEAVE();
    return ret;
}

int ff_quell_bridge_wait(const QuellBridge *bridge) {
    AVFilterContext *ctx = bridge->ctx;
    const AVCUDADeviceContext *cuda = cuda_of(bridge);
    int ret = CHECK(cuCtxPushCurrent(cuda->cuda_ctx));
    if (ret < 0)
        return ret;
    ret = CHECK(cuEventSynchronize(bridge->copied));
    LEAVE();
    return ret;
}

static void free_arrays(QuellBridge *bridge) {
    AVFilterContext *ctx = bridge->ctx;
    const AVCUDADeviceContext *cuda = cuda_of(bridge);
    for (int i = 0; i < bridge->array_count; i++)
        quell_buffer_release(bridge->arrays[i].buffer);
    if (CHECK(cuCtxPushCurrent(cuda->cuda_ctx)) < 0)
        return;
    if (bridge->copied) {
        CHECK(cuEventSynchronize(bridge->copied));
        CHECK(cuEventDestroy(bridge->copied));
    }
    for (int i = 0; i < bridge->array_count; i++)
        ff_quell_cuda_free(&bridge->arrays[i].memory);
    LEAVE();
}

void ff_quell_bridge_free(QuellBridge **bridge) {
    if (*bridge && (*bridge)->device_ref) {
        free_arrays(*bridge);
        av_buffer_unref(&(*bridge)->device_ref);
    }
    av_freep(bridge);
}

quell_frame ff_quell_bridge_view(const QuellBridge *bridge) {
    quell_frame view = {0};
    for (int i = 0; i < bridge->array_count; i++) {
        view.image[i] = bridge->arrays[i].buffer;
        view.stride[i] = bridge->arrays[i].pitch;
    }
    return view;
}

// In the stream of the frames' device, and so after whatever a decoder or a filter has put there.
static int copy_frame(const QuellBridge *bridge, const AVFrame *frame, int inwards) {
    AVFilterContext *ctx = bridge->ctx;
    const AVHWFramesContext *pool = (const AVHWFramesContext *)frame->hw_frames_ctx->data;
    if (pool->sw_format != bridge->pix_fmt || pool->width < bridge->width || pool->height < bridge->height) {
        av_log(ctx, AV_LOG_ERROR, "CUDA frames changed from %dx%d %s to %dx%d %s. Drop -reinit_filter 0\n", pool->width,
               pool->height, av_get_pix_fmt_name(pool->sw_format), bridge->width, bridge->height,
               av_get_pix_fmt_name(bridge->pix_fmt));
        return AVERROR(EINVAL);
    }
    const AVCUDADeviceContext *cuda = cuda_of(bridge);
    int ret = CHECK(cuCtxPushCurrent(cuda->cuda_ctx));
    if (ret < 0)
        return ret;
    for (int i = 0; i < bridge->array_count && ret >= 0; i++) {
        const SharedArray *array = &bridge->arrays[i];
        const CUdeviceptr theirs = (uintptr_t)frame->data[i], ours = array->memory.address;
        const CUDA_MEMCPY2D rows = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                                    .srcDevice = inwards ? theirs : ours,
                                    .srcPitch = inwards ? frame->linesize[i] : array->pitch,
                                    .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                    .dstDevice = inwards ? ours : theirs,
                                    .dstPitch = inwards ? array->pitch : frame->linesize[i],
                                    .WidthInBytes = array->row_bytes,
                                    .Height = array->rows};
        ret = CHECK(cuMemcpy2DAsync(&rows, cuda->stream));
    }
    const int recorded = CHECK(cuEventRecord(bridge->copied, cuda->stream));
    LEAVE();
    return ret < 0 ? ret : recorded;
}

int ff_quell_bridge_load(const QuellBridge *bridge, const AVFrame *frame) {
    const int ret = copy_frame(bridge, frame, 1);
    return ret < 0 ? ret : ff_quell_bridge_wait(bridge);
}

int ff_quell_bridge_store(const QuellBridge *bridge, AVFrame *frame) {
    return copy_frame(bridge, frame, 0);
}

#endif
