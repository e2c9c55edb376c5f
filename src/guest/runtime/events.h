/* Operations on an event's descriptor. */
#ifndef PFZ_RUNTIME_EVENTS_H
#define PFZ_RUNTIME_EVENTS_H

#include "guest/runtime/calls.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

#ifndef PERF_EVENT_IOC_PAUSE_OUTPUT
#define PERF_EVENT_IOC_PAUSE_OUTPUT _IOW('$', 9, uint32_t)
#endif

#ifndef PERF_EVENT_IOC_QUERY_BPF
#define PERF_EVENT_IOC_QUERY_BPF _IOWR('$', 10, void *)
#endif

#ifndef PERF_EVENT_IOC_MODIFY_ATTRIBUTES
#define PERF_EVENT_IOC_MODIFY_ATTRIBUTES _IOW('$', 11, void *)
#endif

#define PERF_EVENT_IOC_UNKNOWN _IO('$', 255)

static uint64_t id_of(int event)
{
    uint64_t id = 0;

    ioctl(event, PERF_EVENT_IOC_ID, &id);
    return id;
}

/* Gives revents. */
static int poll_event(int event, int milliseconds)
{
    struct pollfd wanted = {event, POLLIN, 0};

    return poll(&wanted, 1, milliseconds) < 0 ? -1 : wanted.revents;
}

/* The epoll instance stays open, so the event's later wake-ups and its release meet it. */
static int watch_with_epoll(int event, int edge_triggered)
{
    struct epoll_event wanted = {.events = EPOLLIN | (edge_triggered ? (uint32_t)EPOLLET : 0)};
    int epoll = epoll_create1(0);

    if (epoll < 0 || epoll_ctl(epoll, EPOLL_CTL_ADD, event, &wanted) != 0)
        return -1;
    return epoll_wait(epoll, &wanted, 1, 0);
}

static int ask_for_sigio(int event, int on)
{
    if (fcntl(event, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, (pid_t)syscall(SYS_gettid)}) ||
        fcntl(event, F_SETSIG, SIGIO))
        return -1;
    return fcntl(event, F_SETFL, on ? O_ASYNC : 0);
}

static int switch_own_events(int on)
{
    return prctl(on ? PR_TASK_PERF_EVENTS_ENABLE : PR_TASK_PERF_EVENTS_DISABLE, 0, 0, 0, 0);
}

#endif
