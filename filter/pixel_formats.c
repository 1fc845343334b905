#include "pixel_formats.h"

static int sample_bytes(const AVPixFmtDescriptor *desc) {
    return (desc->comp[0].depth + desc->comp[0].shift + 7) / 8;
}

// Every format whose samples are whole, alike and evenly spaced. A short list would let FFmpeg reduce the depth of
// other input to suit the output before the filter sees it.
static int is_native(enum AVPixelFormat pix_fmt) {
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(pix_fmt);
    const uint64_t foreign =
        AV_PIX_FMT_FLAG_HWACCEL | AV_PIX_FMT_FLAG_PAL | AV_PIX_FMT_FLAG_BITSTREAM | AV_PIX_FMT_FLAG_BAYER;
    if (!desc || desc->flags & foreign || desc->comp[0].depth < 8 || pix_fmt == AV_PIX_FMT_UYYVYY411)
        return 0;
    if (sample_bytes(desc) > 2 && !(desc->flags & AV_PIX_FMT_FLAG_FLOAT))
        return 0;
    for (int i = 1; i < desc->nb_components; i++)
        if (desc->comp[i].depth != desc->comp[0].depth || desc->comp[i].shift != desc->comp[0].shift)
            return 0;
    return 1;
}

static int is_hardware(enum AVPixelFormat pix_fmt) {
    return (CONFIG_OPENCL && pix_fmt == AV_PIX_FMT_OPENCL) || (CONFIG_CUDA && pix_fmt == AV_PIX_FMT_CUDA);
}

static AVFilterFormats *native_formats(void) {
    AVFilterFormats *formats = NULL;
    for (const AVPixFmtDescriptor *desc = av_pix_fmt_desc_next(NULL); desc; desc = av_pix_fmt_desc_next(desc)) {
        const enum AVPixelFormat pix_fmt = av_pix_fmt_desc_get_id(desc);
        if ((is_native(pix_fmt) || is_hardware(pix_fmt)) && ff_add_format(&formats, pix_fmt) < 0)
            return NULL;
    }
    return formats;
}

enum AVPixelFormat ff_quell_result_format(enum AVPixelFormat pix_fmt, quell_output output) {
    if (output == QUELL_OUTPUT_SAME || is_hardware(pix_fmt))
        return pix_fmt;
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(pix_fmt);
    if (is_native(pix_fmt) && desc->nb_components == 1)
        return AV_PIX_FMT_GRAYF32;
    if (is_native(pix_fmt) && desc->flags & AV_PIX_FMT_FLAG_RGB && desc->flags & AV_PIX_FMT_FLAG_PLANAR)
        return desc->flags & AV_PIX_FMT_FLAG_ALPHA ? AV_PIX_FMT_GBRAPF32 : AV_PIX_FMT_GBRPF32;
    return AV_PIX_FMT_NONE;
}

// The output's format follows from the input's. So this waits until all that the input may still be lead to the same.
static int offer_floats(AVFilterContext *ctx) {
    const AVFilterFormats *offered = ctx->inputs[0]->incfg.formats;
    if (!offered || !offered->nb_formats)
        return AVERROR(EAGAIN);
    const enum AVPixelFormat result = ff_quell_result_format(offered->formats[0], QUELL_OUTPUT_FLOAT);
    for (unsigned i = 1; i < offered->nb_formats; i++)
        if (ff_quell_result_format(offered->formats[i], QUELL_OUTPUT_FLOAT) != result)
            return AVERROR(EAGAIN);
    if (result == AV_PIX_FMT_NONE) {
        av_log(
            ctx, AV_LOG_ERROR,
            "output=float is for grey and planar RGB, and the input is %s. Put format=gray16 or format=gbrp16 first\n",
            av_get_pix_fmt_name(offered->formats[0]));
        return AVERROR(EINVAL);
    }
    const int ret = ff_formats_ref(native_formats(), &ctx->inputs[0]->outcfg.formats);
    return ret < 0 ? ret : ff_formats_ref(ff_make_formats_list_singleton(result), &ctx->outputs[0]->incfg.formats);
}

int ff_quell_offer_formats(AVFilterContext *ctx, quell_output output) {
    int ret = output == QUELL_OUTPUT_FLOAT ? offer_floats(ctx) : 0;
    if (ret < 0)
        return ret;
    if (ctx->nb_inputs > 1) {
        AVFilterFormatsConfig *second = &ctx->inputs[1]->outcfg;
        ret = ff_formats_ref(native_formats(), &second->formats);
        if (ret < 0 || (ret = quell_accept_any_tags(second)) < 0)
            return ret;
    }
    return output == QUELL_OUTPUT_FLOAT ? 0 : ff_set_common_formats(ctx, native_formats());
}

int ff_quell_describe_format(quell_format *format, enum AVPixelFormat pix_fmt, quell_memory memory, int width,
                             int height) {
    if (!is_native(pix_fmt))
        return 0;
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(pix_fmt);
    const int bytes = sample_bytes(desc);
    // X, Y and Z are three kinds of light, as R, G and B are.
    const int rgb = desc->flags & AV_PIX_FMT_FLAG_RGB || pix_fmt == AV_PIX_FMT_XYZ12LE || pix_fmt == AV_PIX_FMT_XYZ12BE;

    quell_format_defaults(format, sizeof(*format));
    format->width = width;
    format->height = height;
    if (desc->flags & AV_PIX_FMT_FLAG_FLOAT)
        format->sample = bytes == 2 ? QUELL_SAMPLE_F16 : QUELL_SAMPLE_F32;
    else
        format->sample = bytes == 2 ? QUELL_SAMPLE_U16 : QUELL_SAMPLE_U8;
    format->depth = desc->comp[0].depth;
    format->shift = desc->comp[0].shift;
    format->big_endian = memory != QUELL_MEMORY_IMAGES && desc->flags & AV_PIX_FMT_FLAG_BE;
    format->colour = rgb ? QUELL_COLOUR_RGB : QUELL_COLOUR_YUV;
    format->memory = memory;
    format->plane_count = desc->nb_components;
    format->has_alpha = (desc->flags & AV_PIX_FMT_FLAG_ALPHA) != 0;

    for (int i = 0; i < desc->nb_components; i++) {
        // Packed RGB is numbered like its planar twin: G, B, R.
        const int index = rgb && i < 3 ? (i + 1) % 3 : i;
        const AVComponentDescriptor *component = &desc->comp[index];
        const int chroma = desc->nb_components > 2 && (i == 1 || i == 2);
        quell_plane *plane = &format->planes[i];
        plane->array = component->plane;
        plane->step = component->step / bytes;
        // FFmpeg gives a four-channel image the channel order that puts each component in its own channel.
        plane->offset = memory == QUELL_MEMORY_IMAGES && plane->step == 4 ? index : component->offset / bytes;
        plane->log2_subsampling_x = chroma ? desc->log2_chroma_w : 0;
        plane->log2_subsampling_y = chroma ? desc->log2_chroma_h : 0;
    }
    return 1;
}
