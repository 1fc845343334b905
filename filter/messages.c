#include "messages.h"

int ff_quell_error(quell_status status) {
    switch (status) {
    case QUELL_ERROR_ARGUMENT:
        return AVERROR(EINVAL);
    case QUELL_ERROR_NO_DEVICE:
        return AVERROR(ENODEV);
    case QUELL_ERROR_LIMIT:
        return AVERROR(ERANGE);
    case QUELL_ERROR_MEMORY:
        return AVERROR(ENOMEM);
    case QUELL_ERROR_BUILD:
        return AVERROR_EXTERNAL;
    default:
        return status < 0 ? AVERROR(EIO) : 0;
    }
}

static void write_log(void *ctx, quell_log_level level, const char *message) {
    static const int levels[] = {AV_LOG_ERROR, AV_LOG_WARNING, AV_LOG_INFO, AV_LOG_VERBOSE};
    av_log(ctx, levels[level], "%s\n", message);
}

quell_log ff_quell_log(AVFilterContext *ctx) {
    return (quell_log){write_log, ctx};
}

int ff_quell_advise_download(AVFilterContext *ctx, int error) {
    av_log(ctx, AV_LOG_ERROR,
           "Cannot filter these CUDA frames on their GPU. To pass them through the host, drop -hwaccel_output_format "
           "or put hwdownload and format before the filter\n");
    return error;
}
