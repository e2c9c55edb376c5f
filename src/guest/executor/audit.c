/* Measures what the kernel has reserved for events. It shows none of this, so each is inferred. */
#include "common/os/clock.h"
#include "common/os/file.h"
#include "guest/executor/task.h"

#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_CPUS = 16,
    MOST_SLOTS = 17,
    MOST_PAGES_PER_CPU = 1 << 24,
    RETRY_US = 10000
};

static int open_on_cpu(struct perf_event_attr *attr, int cpu)
{
    attr->size = sizeof *attr;
    attr->disabled = 1;
    return (int)syscall(SYS_perf_event_open, attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static uint64_t pinned_kb(void)
{
    pfz_buf status = {0};
    file_read("/proc/self/status", 1 << 16, &status, NULL);
    const char *line = strstr(pfz_buf_string(&status), "VmPin:");
    uint64_t kb = line ? strtoull(line + strlen("VmPin:"), NULL, 10) : 0;
    pfz_buf_free(&status);
    return kb;
}

/* A ring is charged to the real user's allowance, and what does not fit there shows as pinned. */
static int64_t overflow_of(uint32_t uid, int event, int64_t ring_pages)
{
    size_t page = (size_t)getpagesize();
    syscall(SYS_setresuid, uid, -1, -1);
    void *ring = mmap(NULL, (size_t)ring_pages * page, PROT_READ, MAP_SHARED, event, 0);
    uint64_t kb = pinned_kb();
    if (ring != MAP_FAILED)
        munmap(ring, (size_t)ring_pages * page);
    syscall(SYS_setresuid, 0, -1, -1);
    return (int64_t)(kb * 1024 / page);
}

/* Searches for an allowance that a small ring overflows in part, which tells how much is in use. */
static int64_t locked_pages(uint32_t uid, int event, int64_t guess)
{
    int64_t cpus = sysconf(_SC_NPROCESSORS_ONLN), ring = 2;
    while (ring <= cpus)
        ring = 2 * ring - 1;
    int64_t least = 0, most = MOST_PAGES_PER_CPU, step = 1;
    for (int64_t per_cpu = PFZ_MAX(guess, 0) / cpus + 1; least <= most; step *= 2) {
        setting_write(SETTING_MLOCK_KB, per_cpu * (getpagesize() / 1024));
        int64_t overflow = overflow_of(uid, event, ring);
        if (overflow > 0 && overflow < ring)
            return per_cpu * cpus + overflow - ring;
        *(overflow ? &least : &most) = per_cpu + (overflow ? 1 : -1);
        per_cpu = PFZ_MIN(least + step, (least + most) / 2);
    }
    return -1;
}

static void measure_locked_memory(holdings *now)
{
    char allowance[24];
    if (!setting_read(SETTING_MLOCK_KB, allowance, sizeof allowance))
        return;
    int event = open_on_cpu(
        &(struct perf_event_attr){.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY}, 0);
    for (size_t i = 0; i < PFZ_COUNT(now->users); i++)
        now->locked_pages[i] = locked_pages(now->users[i], event, now->locked_pages[i]);
    close(event);
    setting_write(SETTING_MLOCK_KB, strtoll(allowance, NULL, 10));
}

static uint64_t free_breakpoint_slots(void)
{
    struct perf_event_attr watch = {.type = PERF_TYPE_BREAKPOINT,
                                    .bp_type = HW_BREAKPOINT_W,
                                    .bp_addr = (uintptr_t)site_data,
                                    .bp_len = HW_BREAKPOINT_LEN_8};
    uint64_t total = 0;
    for (int cpu = 0, cpus = (int)PFZ_MIN(sysconf(_SC_NPROCESSORS_CONF), MOST_CPUS); cpu < cpus;
         cpu++) {
        int fds[MOST_SLOTS];
        size_t count = 0;
        while (count < MOST_SLOTS && (fds[count] = open_on_cpu(&watch, cpu)) >= 0)
            count++;
        total += count;
        while (count)
            close(fds[--count]);
    }
    return total;
}

/* A uprobe on all tasks shows in our own code, as a trap instruction. */
static uint64_t mix_in_uprobes(uint64_t sum)
{
    for (site_id site = SITE_CALL; site < SITE_LIMIT; site++)
        sum = sum * 257 + *(const volatile uint8_t *)site_address(site);
    return sum;
}

/* debugfs lists kprobes. */
static uint64_t probes(void)
{
    pfz_buf list = {0};
    file_read(DEBUGFS "/kprobes/list", 1 << 20, &list, NULL);
    uint64_t sum = 0;
    for (size_t i = 0; i < list.size; i++)
        sum += list.data[i] == '\n';
    pfz_buf_free(&list);
    return mix_in_uprobes(sum);
}

uint64_t audit_traps(void)
{
    return geteuid() == 0 ? mix_in_uprobes(free_breakpoint_slots()) : 0;
}

static void measure(holdings *now, uint32_t kinds)
{
    if (geteuid() != 0)
        return;
    if (kinds >> LEAK_LOCKED_MEMORY & 1)
        measure_locked_memory(now);
    if (kinds >> LEAK_BREAKPOINT_SLOTS & 1)
        now->breakpoint_slots = free_breakpoint_slots();
    if (kinds >> LEAK_PROBES & 1)
        now->probes = probes();
}

holdings audit_start(uint32_t uid)
{
    holdings start = {{0, uid ? uid : PROG_NOBODY}};
    /* A user's account, and any leak in it, vanishes unless something refers to it: this file. */
    if (geteuid() == 0 && syscall(SYS_setresuid, start.users[1], -1, -1) == 0) {
        open("/", O_RDONLY | O_CLOEXEC);
        syscall(SYS_setresuid, 0, -1, -1);
    }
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
