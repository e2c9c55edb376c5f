/*
 * The first event of a software kind or a tracepoint patches the kernel's code, and the last one's
 * close does so again and waits for RCU. An idle event of that kind spares programs both.
 */
#include "guest/executor/run.h"
#include "guest/runtime/calls.h"

enum {
    MOST_HELD = 24
};

static struct {
    uint64_t key; /* 0 for none */
    int fd;
} held[MOST_HELD];

static void hold(uint32_t type, uint32_t config)
{
    static size_t oldest;
    uint64_t key = (uint64_t)type << 32 | config;
    for (size_t i = 0; i < MOST_HELD; i++) {
        if (held[i].key == key)
            return;
    }
    oldest = (oldest + 1) % MOST_HELD;
    if (held[oldest].key)
        close(held[oldest].fd);
    struct perf_event_attr attr = {
        .type = type, .config = config, .disabled = 1, .exclude_kernel = 1};
    /* On the keeper, which sleeps. */
    held[oldest].fd = perf_event_open(&attr, getppid(), -1, -1, PERF_FLAG_FD_CLOEXEC);
    held[oldest].key = key;
}

void hold_events_for(const run_state *run)
{
    for (size_t i = 0; i < run->program.count; i++) {
        uint8_t software_id = run->program.ops[i].plan.held_software_id;
        if (run->ops[i].tracepoint_id > 0)
            hold(PERF_TYPE_TRACEPOINT, (uint32_t)run->ops[i].tracepoint_id);
        else if (software_id)
            hold(PERF_TYPE_SOFTWARE, software_id);
    }
}

void hold_nothing(void)
{
    for (size_t i = 0; i < MOST_HELD; i++) {
        if (held[i].key)
            close(held[i].fd);
        held[i].key = 0;
    }
}
