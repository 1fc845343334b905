// Runs raw 16-bit grey frames through a libavfilter graph, from standard input to standard output:
//
//     cc filtergraph.c $(pkg-config --cflags --libs libavfilter libavutil) -o filtergraph
//     quell ./filtergraph 512 512 quell=live=1
//
// It needs nothing of Quell's: the launcher gives it the libavfilter that has the filters.
#include <stdio.h>
#include <stdlib.h>

#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
#include <libavutil/avstring.h>

static void check(int result) {
    if (result >= 0)
        return;
    fprintf(stderr, "%s\n", av_err2str(result));
    exit(1);
}

// Returns 0 at the end of the input.
static int read_frame(AVFrame *frame, int width, int height) {
    frame->format = AV_PIX_FMT_GRAY16LE;
    frame->width = width;
    frame->height = height;
    check(av_frame_get_buffer(frame, 0));
    size_t bytes = 0;
    for (ptrdiff_t row = 0; row < height; row++)
        bytes += fread(frame->data[0] + row * frame->linesize[0], 1, (size_t)2 * width, stdin);
    check(ferror(stdin) || bytes % ((size_t)2 * width * height) ? AVERROR_INVALIDDATA : 0);
    return bytes > 0;
}

static void write_frames(AVFilterContext *sink, AVFrame *frame) {
    int result;
    while ((result = av_buffersink_get_frame(sink, frame)) >= 0) {
        for (ptrdiff_t row = 0; row < frame->height; row++)
            fwrite(frame->data[0] + row * frame->linesize[0], 2, frame->width, stdout);
        av_frame_unref(frame);
    }
    check(result == AVERROR(EAGAIN) || result == AVERROR_EOF ? 0 : result);
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fprintf(stderr, "Usage: filtergraph WIDTH HEIGHT FILTERS <input >output\n");
        return 2;
    }
    const int width = atoi(argv[1]), height = atoi(argv[2]);
    AVFilterGraph *graph = avfilter_graph_alloc();
    AVFrame *frame = av_frame_alloc();
    char *description = av_asprintf("buffer@in=video_size=%dx%d:pix_fmt=gray16le:time_base=1/25,%s,"
                                    "format=gray16le,buffersink@out",
                                    width, height, argv[3]);
    check(graph && frame && description ? 0 : AVERROR(ENOMEM));
    check(avfilter_graph_parse(graph, description, NULL, NULL, NULL));
    check(avfilter_graph_config(graph, NULL));
    AVFilterContext *source = avfilter_graph_get_filter(graph, "buffer@in");
    AVFilterContext *sink = avfilter_graph_get_filter(graph, "buffersink@out");

    for (int64_t count = 0; read_frame(frame, width, height); count++) {
        frame->pts = count;
        check(av_buffersrc_add_frame(source, frame));
        write_frames(sink, frame);
    }
    av_frame_unref(frame);
    check(av_buffersrc_add_frame(source, NULL)); // The frames that were held back come out now.
    write_frames(sink, frame);

    av_free(description);
    av_frame_free(&frame);
    avfilter_graph_free(&graph);
    return fflush(stdout) != 0 || ferror(stdout);
}
