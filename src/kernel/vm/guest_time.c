/*
 * A kernel tells a stall by its own clock, which runs on while QEMU does not, and which it may have
 * calibrated wrongly. Either would be a finding that is none.
 */
#include "common/os/clock.h"
#include "kernel/vm/state.h"

#include <string.h>
#include <time.h>

enum {
    SHORTEST_PAUSE_MS = 1500,
    /* The slowest detector looks every 10 s. A real hang is reported again, or falls silent. */
    AFTERMATH_MS = 12000,
    CLOCK_SLACK_MS = 500,
};

void guest_time_start(machine *m)
{
    m->time = (guest_time){.started_at = clock_now_ms()};
    m->time.has_cpu_clock = is_guest(m) && !clock_getcpuclockid(m->process.pid, &m->time.cpu_clock);
}

/* A signal, a frozen cgroup and a laptop's sleep all show as time in which QEMU used no CPU. */
void guest_time_observe(machine *m)
{
    guest_time *t = &m->time;
    uint64_t used = t->has_cpu_clock && !m->exited ? clock_ns(t->cpu_clock) : 0;
    uint64_t now = clock_ns(CLOCK_BOOTTIME), passed = now - t->ran_at_ns;
    /* That clock lags by up to a tick, so the report may come before it moves again. */
    if (t->used_ns && passed / 1000000 > SHORTEST_PAUSE_MS && used - t->used_ns < passed / 20)
        t->pause_ends_at = m->watched_ms + AFTERMATH_MS;
    t->ran_at_ns = used > t->used_ns ? now : t->ran_at_ns;
    t->used_ns = PFZ_MAX(used, t->used_ns);
}

bool guest_was_paused(const machine *m)
{
    return m->watched_ms < m->time.pause_ends_at;
}

/* A guest cannot have been up for longer than its QEMU. */
bool guest_clock_runs_fast(const machine *m)
{
    uint64_t passed = clock_now_ms() - m->time.started_at;
    return is_guest(m) && m->shared->clock_ms > passed + passed / 4 + CLOCK_SLACK_MS;
}

bool title_is_of_stall(const char *title)
{
    static const char *const kinds[] = {"RCU stall", "soft lockup",      "hard lockup",
                                        "hung task", "workqueue lockup", "unkillable task"};
    for (size_t i = 0; i < PFZ_COUNT(kinds); i++) {
        if (strncmp(title, kinds[i], strlen(kinds[i])) == 0)
            return true;
    }
    return false;
}
