#include "interrupt.h"

#include <signal.h>
#include <stdatomic.h>

#include "libavutil/thread.h"
#include "libavutil/time.h"

// Frames that end within this time are not worth dropping.
#define GRACE_MICROSECONDS 1000000

static const int signal_numbers[] = {SIGINT, SIGTERM};
static struct sigaction programs_actions[2];
static atomic_int signal_count;
static AVMutex mutex = AV_MUTEX_INITIALIZER;
static int watchers;

static void count_signal(int number, siginfo_t *info, void *context) {
    const struct sigaction *action = &programs_actions[number == SIGTERM];
    atomic_fetch_add(&signal_count, 1);
    if (action->sa_flags & SA_SIGINFO)
        action->sa_sigaction(number, info, context);
    else
        action->sa_handler(number);
}

static void set_handlers(int own) {
    for (int i = 0; i < 2; i++) {
        struct sigaction action;
        sigaction(signal_numbers[i], NULL, &action);
        if (action.sa_sigaction == count_signal) {
            if (!own)
                sigaction(signal_numbers[i], &programs_actions[i], NULL);
        } else if (own && action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN) {
            programs_actions[i] = action;
            action.sa_flags |= SA_SIGINFO;
            action.sa_sigaction = count_signal;
            sigaction(signal_numbers[i], &action, NULL);
        }
    }
}

static void set_watching(QuellWatch *watch, int watching) {
    if (watch->watching == watching)
        return;
    *watch = (QuellWatch){.watching = watching, .signals = atomic_load(&signal_count)};
    ff_mutex_lock(&mutex);
    watchers += watching ? 1 : -1;
    if (watchers == watching)
        set_handlers(watching);
    ff_mutex_unlock(&mutex);
}

int ff_quell_is_interrupted(void *opaque) {
    QuellWatch *watch = opaque;
    set_watching(watch, 1);
    if (!watch->since && atomic_load(&signal_count) != watch->signals)
        watch->since = av_gettime_relative();
    return watch->since && av_gettime_relative() - watch->since > GRACE_MICROSECONDS;
}

void ff_quell_stop_watching(QuellWatch *watch) {
    set_watching(watch, 0);
}
