/* Calls from the handler of an overflow's signal, as a program that monitors itself makes them. */
#ifndef PFZ_RUNTIME_HANDLERS_H
#define PFZ_RUNTIME_HANDLERS_H

#include "guest/runtime/rings.h"
#include "guest/runtime/work.h"

/* For the next few signals. */
static int on_signal(void (*call)(int *event), int *event, uint64_t count)
{
    reaction.call = call;
    reaction.event = event;
    reaction.left = count < 8 ? (int)count : 8;
    return 0;
}

/* NOLINTBEGIN(readability-non-const-parameter): they share one type */

static void then_enable(int *event)
{
    ioctl(*event, PERF_EVENT_IOC_ENABLE, PERF_IOC_FLAG_GROUP);
}

static void then_disable(int *event)
{
    ioctl(*event, PERF_EVENT_IOC_DISABLE, 0);
}

static void then_refresh(int *event)
{
    ioctl(*event, PERF_EVENT_IOC_REFRESH, 1);
}

static void then_reset(int *event)
{
    ioctl(*event, PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP);
}

static void then_period(int *event)
{
    ioctl(*event, PERF_EVENT_IOC_PERIOD, &(uint64_t){50000000});
}

static void then_read(int *event)
{
    syscall(SYS_read, *event, (uint64_t[128]){0}, sizeof(uint64_t[128]));
}

static void then_close(int *event)
{
    close_event(event);
}

static void then_unmap(int *event)
{
    (void)event;
    for (size_t i = 0; i < sizeof rings / sizeof *rings; i++)
        unmap_ring(&rings[i], 0, 0);
}

static void then_join(int *event)
{
    open_dummy(*event);
}

static void then_spawn(int *event)
{
    (void)event;
    reaction.left = 0;
    work_spawn(1);
}

/* NOLINTEND(readability-non-const-parameter) */

#endif
