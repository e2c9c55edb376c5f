/* The signals that a program brings on itself. None may end it, or keep it from going on. */
#ifndef PFZ_RUNTIME_SIGNALS_H
#define PFZ_RUNTIME_SIGNALS_H

#include "guest/runtime/events.h"

#include <setjmp.h>
#include <signal.h>

#define SIGNALS_BEFORE_DISABLING 128

static _Atomic unsigned own_signal_count, *signal_count = &own_signal_count;

static struct {
    void (*volatile call)(int *event);
    int *volatile event;
    _Atomic int left;
} reaction;

/* The signals from events that this thread has had in its latest workload, and the last of each. */
static _Thread_local volatile struct {
    uint32_t sigios, sigtraps, code, perf_type;
    uint64_t addr, perf_data;
} received;

/* Delivering an overflow's signal can cause the next overflow. */
static void on_overflow(int number, siginfo_t *info, void *context)
{
    const uint64_t *words = (const void *)&info->si_addr; /* older headers name no others */
    int saved_errno = errno;

    if (number == SIGIO) {
        received.sigios++;
        received.code = (uint32_t)info->si_code;
    } else if (number == SIGTRAP && info->si_code == 6 /* TRAP_PERF */) {
        received.sigtraps++;
        received.addr = words[0];
        received.perf_data = words[1];
        received.perf_type = (uint32_t)words[2];
    }
    if (reaction.left > 0 && reaction.left-- > 0)
        reaction.call(reaction.event);
    if (++*signal_count % SIGNALS_BEFORE_DISABLING == 0) {
        switch_own_events(0);
        for (size_t i = 0; i < sizeof events / sizeof *events; i++)
            ioctl(events[i], PERF_EVENT_IOC_DISABLE, PERF_IOC_FLAG_GROUP);
    }
    /* Only another task can disable this one's event, and the return from here may set it off. */
    if (*signal_count > 2 * SIGNALS_BEFORE_DISABLING && number != SIGUSR1)
        sigaddset(&((ucontext_t *)context)->uc_sigmask, number);
    errno = saved_errno;
}

static void catch_signals(void)
{
    struct sigaction action = {.sa_sigaction = on_overflow, .sa_flags = SA_RESTART | SA_SIGINFO};

    sigaction(SIGTRAP, &action, NULL);
    sigaction(SIGIO, &action, NULL);
    sigaction(SIGUSR1, &action, NULL);
    sigprocmask(SIG_SETMASK, &action.sa_mask, NULL);
}

static _Thread_local sigjmp_buf *volatile recovery;

static void on_fault(int number)
{
    if (recovery)
        siglongjmp(*recovery, number);
    _exit(128 + number);
}

/* EFAULT if the function touches memory that it may not. */
static int guarded(void (*function)(void *address, uint64_t value), void *address, uint64_t value)
{
    static _Atomic int is_handled;
    sigjmp_buf here;

    if (!is_handled) {
        sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_NODEFER}, 0);
        sigaction(SIGBUS, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_NODEFER}, 0);
        is_handled = 1;
    }
    if (sigsetjmp(here, 0)) {
        /* The jump may have left the handler of an overflow that the same fault has caused. */
        sigprocmask(SIG_SETMASK, &(sigset_t){0}, NULL);
        recovery = NULL;
        return fail_with(EFAULT);
    }
    recovery = &here;
    function(address, value);
    recovery = NULL;
    return 0;
}

#endif
