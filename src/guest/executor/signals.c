/* The signals that a program brings on itself. None may end it, or keep it from its next operation.
 */
#include "guest/executor/task.h"

#include <linux/perf_event.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SIGNALS_BEFORE_BRAKING = 128
};

static _Thread_local sigjmp_buf *volatile recovery;
static _Atomic unsigned signal_count;

/* Delivering an overflow's signal can cause the next overflow. */
static void on_overflow(int number)
{
    int saved_errno = errno;
    (void)number;
    self.run->seen.signalled = true;
    if (++signal_count % SIGNALS_BEFORE_BRAKING == 0) {
        self.run->seen.braked = true;
        syscall(SYS_prctl, PR_TASK_PERF_EVENTS_DISABLE, 0, 0, 0, 0);
        for (size_t i = 0; i < PROG_EVENTS; i++) {
            if (self.fds.events[i] >= 0)
                syscall(SYS_ioctl, self.fds.events[i], PERF_EVENT_IOC_DISABLE, PERF_IOC_FLAG_GROUP);
        }
    }
    errno = saved_errno;
}

static void on_fault(int number)
{
    (void)number;
    if (recovery)
        siglongjmp(*recovery, 1);
    _exit(EXIT_FAILURE);
}

void signals_install(void)
{
    static const struct {
        int number;
        void (*handler)(int);
    } handlers[] = {
        {SIGTRAP, on_overflow}, {SIGIO, on_overflow}, {SIGUSR1, on_overflow},
        {SIGSEGV, on_fault},    {SIGBUS, on_fault},   {SIGCHLD, SIG_IGN},
    };
    for (size_t i = 0; i < PFZ_COUNT(handlers); i++) {
        int flags = handlers[i].handler == on_fault ? SA_NODEFER : SA_RESTART;
        sigaction(handlers[i].number,
                  &(struct sigaction){.sa_handler = handlers[i].handler, .sa_flags = flags}, NULL);
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

int guarded(void (*function)(const void *context), const void *context)
{
    sigjmp_buf here;
    int status = EFAULT;
    if (sigsetjmp(here, 0) == 0) {
        recovery = &here;
        function(context);
        status = 0;
    }
    recovery = NULL;
    return status;
}
