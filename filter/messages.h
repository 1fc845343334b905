// libquell's messages and errors, as FFmpeg's.
#ifndef AVFILTER_QUELL_MESSAGES_H
#define AVFILTER_QUELL_MESSAGES_H

#include <quell/quell.h>

#include "compat.h"

int ff_quell_error(quell_status status);
quell_log ff_quell_log(AVFilterContext *ctx);
// Follows the message that says why CUDA frames cannot be shared. Returns `error`.
int ff_quell_advise_download(AVFilterContext *ctx, int error);

#endif
