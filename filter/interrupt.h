// Lets Ctrl-C end a frame that takes minutes. libavfilter has no interrupt callback, and ffmpeg looks at its own flag
// only between frames.
#ifndef AVFILTER_QUELL_INTERRUPT_H
#define AVFILTER_QUELL_INTERRUPT_H

#include <stdint.h>

// Starts as zeros.
typedef struct QuellWatch {
    int watching;
    int signals;   // The count when it began to watch.
    int64_t since; // When it saw the first signal after that, or 0.
} QuellWatch;

// A quell_interrupt's check, on a QuellWatch. The first call puts a handler in front of the program's own for SIGINT
// and SIGTERM, so filters that never take long leave them alone. Returns 1 once such a signal is a second old.
int ff_quell_is_interrupted(void *opaque);
// The last to stop puts the program's handlers back.
void ff_quell_stop_watching(QuellWatch *watch);

#endif
