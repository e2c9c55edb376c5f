#include "common/os/signals.h"

#include <signal.h>
#include <stddef.h>

static volatile sig_atomic_t stop_requested;

static void request_stop(int number)
{
    (void)number;
    stop_requested = 1;
}

/* Unlike SIG_IGN, a handler is not inherited by the programs that we start. */
static void do_nothing(int number)
{
    (void)number;
}

void signals_catch_stop(void)
{
    struct sigaction stop = {.sa_handler = request_stop, .sa_flags = SA_RESTART};
    struct sigaction survive = {.sa_handler = do_nothing, .sa_flags = SA_RESTART};
    struct sigaction hangup;
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGTERM, &stop, NULL);
    bool under_nohup = sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN;
    if (!under_nohup)
        sigaction(SIGHUP, &stop, NULL);
    sigaction(SIGPIPE, &survive, NULL);
    sigaction(SIGXFSZ, &survive, NULL);
}

bool signals_stop_requested(void)
{
    return stop_requested;
}
