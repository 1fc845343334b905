// Frames that are lost when ffmpeg rebuilds its filters, as it frees the old ones without draining them.
//
// A filter that is freed cannot tell this from a run that has all the frames it wants. So it only leaves a count in the
// process, and the warning comes from the filter that takes its place.
#ifndef AVFILTER_QUELL_DROPPED_H
#define AVFILTER_QUELL_DROPPED_H

#include "compat.h"

void ff_quell_note_dropped(int frames);
// For a filter whose inputs are configured.
void ff_quell_report_dropped(AVFilterContext *ctx);

#endif
