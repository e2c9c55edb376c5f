/*
 * The runtime: what operations do. The executor compiles these files, and a C reproducer quotes the
 * paragraphs that it needs. So they use libc alone and name nothing that the headers of Linux 4.4
 * lack, and a paragraph refers only to those before it. A function that fails gives -1 and errno.
 */
#ifndef PFZ_RUNTIME_CALLS_H
#define PFZ_RUNTIME_CALLS_H

#include <errno.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define PAGE ((size_t)getpagesize())

#define NOT_OPEN (1 << 20)

#define NO_SUCH_PID 0x3fffff

static int events[] = {-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};

static int bpf_progs[] = {-1, -1};

static int fail_with(int error)
{
    errno = error;
    return -1;
}

static int perf_event_open(void *attr, pid_t pid, int cpu, int group_fd, unsigned long flags)
{
    return (int)syscall(SYS_perf_event_open, attr, pid, cpu, group_fd, flags);
}

/* Gives the first event, and leaves the copies open. */
static int open_copies(uint64_t copies, void *attr, pid_t pid, int cpu, int group,
                       unsigned long flags)
{
    int first = perf_event_open(attr, pid, cpu, group, flags);

    while (first >= 0 && copies-- && perf_event_open(attr, pid, cpu, group, flags) >= 0)
        continue;
    return first;
}

/* One that any user may have, on the calling task. */
static int open_dummy(int group_fd)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .exclude_kernel = 1};

    return perf_event_open(&attr, 0, -1, group_fd, 0);
}

/* Whether no other event, and none of the standard streams, has that descriptor. */
static int is_new_descriptor(long fd)
{
    int holders = 0;

    for (size_t i = 0; i < sizeof events / sizeof *events; i++)
        holders += events[i] == fd;
    return fd > 2 && holders <= 1;
}

static uint64_t now_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static int close_event(int *event)
{
    int fd = *event;

    *event = -1;
    return close(fd);
}

#endif
