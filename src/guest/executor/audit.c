/* Notices what programs leave behind in the kernel. */
#include "guest/runtime/audit.h"
#include "common/os/clock.h"
#include "guest/executor/executor.h"

enum {
    RETRY_US = 10000
};

static int64_t probes_of_programs(void)
{
    return probes_in_place() - (access(DEBUGFS "/kprobes/list", R_OK) == 0 ? schedule_probes() : 0);
}

int64_t audit_traps(void)
{
    return geteuid() == 0 ? probes_of_programs() * 31 + free_breakpoint_slots() : 0;
}

static void measure(holdings *now, uint32_t kinds)
{
    if (geteuid() != 0)
        return;
    for (size_t i = 0; (kinds >> LEAK_LOCKED_MEMORY & 1) && i < PFZ_COUNT(now->users); i++)
        now->locked_pages[i] = locked_pages(now->users[i], PFZ_MAX(now->locked_pages[i], 0));
    if (kinds >> LEAK_BREAKPOINT_SLOTS & 1)
        now->breakpoint_slots = free_breakpoint_slots();
    if (kinds >> LEAK_PROBES & 1)
        now->probes = probes_of_programs();
}

holdings audit_start(uint32_t uid)
{
    holdings start = {{0, uid ? uid : PROG_NOBODY}};
    if (geteuid() == 0)
        keep_account(start.users[1]);
    measure(&start, UINT32_MAX);
    return start;
}

static uint32_t differences(const holdings *a, const holdings *b)
{
    bool in_memory = memcmp(a->locked_pages, b->locked_pages, sizeof a->locked_pages) != 0;
    return (uint32_t)in_memory << LEAK_LOCKED_MEMORY |
           (uint32_t)(a->breakpoint_slots != b->breakpoint_slots) << LEAK_BREAKPOINT_SLOTS |
           (uint32_t)(a->probes != b->probes) << LEAK_PROBES;
}

static int32_t growth(const holdings *before, const holdings *now)
{
    int64_t pages = 0;
    for (size_t i = 0; i < PFZ_COUNT(now->users); i++) {
        if (before->locked_pages[i] < 0 || now->locked_pages[i] < before->locked_pages[i])
            return -1;
        pages += now->locked_pages[i] - before->locked_pages[i];
    }
    return (int32_t)PFZ_MIN(pages, INT32_MAX);
}

void audit_check(holdings *baseline, uint64_t patience_ms, evidence *seen)
{
    holdings now = *baseline;
    uint32_t leaks = UINT32_MAX;
    for (uint64_t start = clock_now_ms(), rounds = 0;; rounds++) {
        measure(&now, leaks);
        leaks = differences(baseline, &now);
        /* A ring is uncharged as it is unmapped, so a kernel that leaks them is not waited for. */
        bool is_usual = baseline->has_leaked_memory && leaks == 1u << LEAK_LOCKED_MEMORY;
        if (!leaks || (rounds && (is_usual || clock_now_ms() - start >= patience_ms)))
            break;
        clock_sleep_us(RETRY_US);
    }
    seen->leaks = leaks;
    seen->leaked_pages = leaks >> LEAK_LOCKED_MEMORY & 1 ? growth(baseline, &now) : 0;
    now.has_leaked_memory |= seen->leaked_pages != 0;
    *baseline = now;
}

int64_t audit_lost_allowance_kb(const holdings *start, const holdings *now)
{
    int64_t pages = 0, cpus = sysconf(_SC_NPROCESSORS_ONLN);
    for (size_t i = 0; i < PFZ_COUNT(now->users); i++)
        pages = PFZ_MAX(pages, now->locked_pages[i] - start->locked_pages[i]);
    return (pages + cpus - 1) / cpus * (getpagesize() / 1024);
}
