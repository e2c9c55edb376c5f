/* Small valid BPF programs, to attach to events. By number, since older headers lack the names. */
#ifndef PFZ_RUNTIME_BPF_H
#define PFZ_RUNTIME_BPF_H

#include "guest/runtime/calls.h"

#include <sys/epoll.h>

#define hook_kprobe 2 /* BPF_PROG_TYPE_KPROBE */

#define hook_tracepoint 5 /* BPF_PROG_TYPE_TRACEPOINT */

#define hook_perf_event 7 /* BPF_PROG_TYPE_PERF_EVENT */

struct instruction {
    uint8_t code, to : 4, from : 4;
    int16_t offset;
    int32_t value;
};

/* clang-format off */
/* Register 1 starts as the context, and 10 is the top of the stack. */
#define MOVE(to, value) {0xb7, to, 0, 0, value}
#define STACK(to, bytes) {0xbf, to, 10, 0, 0}, {0x07, to, 0, 0, -(bytes)}
#define MAP(to, fd) {0x18, to, 1, 0, fd}, {0, 0, 0, 0, 0}
#define HELPER(number) {0x85, 0, 0, 0, number}
#define RETURN(value) MOVE(0, value), {0x95, 0, 0, 0, 0}
/* clang-format on */

/* The kernel offers its perf helpers only under a licence that is compatible with its own. */
static int load_bpf(uint32_t type, const struct instruction *code, size_t size)
{
    struct {
        uint32_t type, count;
        uint64_t code, licence;
    } request = {type, (uint32_t)(size / sizeof *code), (uintptr_t)code,
                 (uintptr_t) "Dual MIT/GPL"};

    return (int)syscall(SYS_bpf, 5 /* BPF_PROG_LOAD */, &request, sizeof request);
}

/* An epoll instance. An event leaves it once a map has let go of it, some time after its close. */
static int map_watch = -1;

/* Its descriptor stays open, since closing it would empty the map. */
static int map_with(int event)
{
    uint32_t create[] = {4 /* BPF_MAP_TYPE_PERF_EVENT_ARRAY */, 4, 4, 1}, slot = 0;
    int map = (int)syscall(SYS_bpf, 0 /* BPF_MAP_CREATE */, create, sizeof create);
    struct {
        int32_t map, unused;
        uint64_t key, value;
    } update = {map, 0, (uintptr_t)&slot, (uintptr_t)&event};

    map_watch = map_watch < 0 ? epoll_create1(0) : map_watch;
    if (syscall(SYS_bpf, 2 /* BPF_MAP_UPDATE_ELEM */, &update, sizeof update) == 0)
        epoll_ctl(map_watch, EPOLL_CTL_ADD, event, &(struct epoll_event){0});
    return map;
}

static int bpf_accept(uint32_t type, int event)
{
    const struct instruction code[] = {RETURN(1)};

    (void)event;
    return load_bpf(type, code, sizeof code);
}

static int bpf_drop(uint32_t type, int event)
{
    const struct instruction code[] = {RETURN(0)};

    (void)event;
    return load_bpf(type, code, sizeof code);
}

static int bpf_output(uint32_t type, int event)
{
    const struct instruction code[] = {{0x7a, 10, 0, -8, 0},
                                       MAP(2, map_with(event)),
                                       MOVE(3, 0),
                                       STACK(4, 8),
                                       MOVE(5, 8),
                                       HELPER(25 /* perf_event_output */),
                                       RETURN(1)};

    return load_bpf(type, code, sizeof code);
}

static int bpf_read(uint32_t type, int event)
{
    const struct instruction code[] = {MAP(1, map_with(event)),
                                       MOVE(2, 0),
                                       STACK(3, 24),
                                       MOVE(4, 24),
                                       HELPER(55 /* perf_event_read_value */),
                                       RETURN(1)};

    return load_bpf(type, code, sizeof code);
}

static int bpf_stack(uint32_t type, int event)
{
    const struct instruction code[] = {STACK(2, 64), MOVE(3, 64), MOVE(4, 0),
                                       HELPER(67 /* get_stack */), RETURN(1)};

    (void)event;
    return load_bpf(type, code, sizeof code);
}

static int link_bpf(int event, int program)
{
    int32_t request[] = {program, event, 41 /* BPF_PERF_EVENT */, 0};

    return (int)syscall(SYS_bpf, 28 /* BPF_LINK_CREATE */, request, sizeof request);
}

#endif
