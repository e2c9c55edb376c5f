/*
 * The first event of a software kind or a tracepoint patches the kernel's code, and the last one's
 * close does so again and waits for RCU. An idle event of that kind spares programs both.
 */
#include "guest/executor/run.h"
#include "guest/runtime/calls.h"

enum {
    MOST_IDLE = 24
};

static struct {
    uint64_t key; /* 0 for none */
    int fd;
} idle[MOST_IDLE];

static void keep_open(uint32_t type, uint32_t config)
{
    static size_t oldest;
    uint64_t key = (uint64_t)type << 32 | config;
    for (size_t i = 0; i < MOST_IDLE; i++) {
        if (idle[i].key == key)
            return;
    }
    oldest = (oldest + 1) % MOST_IDLE;
    if (idle[oldest].key)
        close(idle[oldest].fd);
    struct perf_event_attr attr = {
        .type = type, .config = config, .disabled = 1, .exclude_kernel = 1};
    /* On the keeper, which sleeps. */
    idle[oldest].fd = perf_event_open(&attr, getppid(), -1, -1, PERF_FLAG_FD_CLOEXEC);
    idle[oldest].key = key;
}

void idle_events_open(const run_state *run)
{
    for (size_t i = 0; i < run->program.count; i++) {
        uint8_t software_id = run->program.ops[i].plan.idle_software_id;
        if (run->ops[i].tracepoint_id > 0)
            keep_open(PERF_TYPE_TRACEPOINT, (uint32_t)run->ops[i].tracepoint_id);
        else if (software_id)
            keep_open(PERF_TYPE_SOFTWARE, software_id);
    }
}

void idle_events_close(void)
{
    for (size_t i = 0; i < MOST_IDLE; i++) {
        if (idle[i].key)
            close(idle[i].fd);
        idle[i].key = 0;
    }
}
