#include "dropped.h"

#include <stdatomic.h>

static atomic_int dropped;

void ff_quell_note_dropped(int frames) {
    atomic_fetch_add(&dropped, frames);
}

void ff_quell_report_dropped(AVFilterContext *ctx) {
    const int frames = atomic_exchange(&dropped, 0);
    if (frames == 0)
        return;
    // A decoder's new pool of CUDA frames makes ffmpeg rebuild its filters whatever -reinit_filter says.
    const int is_cuda = ctx->inputs[0]->format == AV_PIX_FMT_CUDA;
    av_log(ctx, AV_LOG_WARNING,
           "The filters were rebuilt, and %d held %s dropped. ffmpeg does that where the size, format, range or matrix "
           "changes. To keep every frame, %sput -reinit_filter 0 before -i, and scale=WIDTH:HEIGHT after this filter\n",
           frames, frames == 1 ? "frame was" : "frames were", is_cuda ? "drop -hwaccel_output_format, " : "");
}
