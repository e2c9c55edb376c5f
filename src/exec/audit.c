/* Measures what the kernel has reserved for events. It shows none of this, so each is inferred. */
#include "exec/task.h"
#include "os/clock.h"
#include "os/file.h"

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
    RETRY_US = 50000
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
static uint64_t overflow_of(uint32_t uid, int event, size_t ring_bytes)
{
    syscall(SYS_setresuid, uid, -1, -1);
    void *ring = mmap(NULL, ring_bytes, PROT_READ, MAP_SHARED, event, 0);
    uint64_t kb = pinned_kb();
    if (ring != MAP_FAILED)
        munmap(ring, ring_bytes);
    syscall(SYS_setresuid, 0, -1, -1);
    return kb;
}

static uint64_t locked_memory(uint32_t uid)
{
    size_t page = (size_t)getpagesize(), pages = 1;
    while (pages < (size_t)sysconf(_SC_NPROCESSORS_CONF))
        pages *= 2;
    char allowance[24];
    if (!setting_read(SETTING_MLOCK_KB, allowance, sizeof allowance))
        return 0;
    /* With one page for each CPU, a small ring is enough. */
    setting_write(SETTING_MLOCK_KB, (int64_t)page / 1024);
    int event = open_on_cpu(
        &(struct perf_event_attr){.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY}, 0);
    uint64_t kb = overflow_of(uid, event, (pages + 1) * page);
    kb += uid ? 0 : overflow_of(PROG_NOBODY, event, (pages + 1) * page);
    close(event);
    setting_write(SETTING_MLOCK_KB, strtoll(allowance, NULL, 10));
    return kb;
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

static holdings measure(uint32_t uid)
{
    if (geteuid() != 0)
        return (holdings){0};
    return (holdings){{
        [LEAK_LOCKED_MEMORY] = locked_memory(uid),
        [LEAK_BREAKPOINT_SLOTS] = free_breakpoint_slots(),
        [LEAK_PROBES] = probes(),
    }};
}

holdings audit_start(uint32_t uid)
{
    /* A user's account, and any leak in it, vanishes unless something refers to it: this file. */
    if (geteuid() == 0 && syscall(SYS_setresuid, uid ? uid : PROG_NOBODY, -1, -1) == 0) {
        open("/", O_RDONLY | O_CLOEXEC);
        syscall(SYS_setresuid, 0, -1, -1);
    }
    return measure(uid);
}

uint32_t audit_check(holdings *baseline, uint32_t uid, uint64_t patience_ms)
{
    uint32_t leaks = (uint32_t)pfz_low_bits(LEAK_LIMIT);
    for (uint64_t waited_ms = 0;; waited_ms += RETRY_US / 1000) {
        holdings now = measure(uid);
        for (leak_kind kind = 0; kind < LEAK_LIMIT; kind++)
            leaks &= ~((uint32_t)(now.amounts[kind] == baseline->amounts[kind]) << kind);
        if (leaks && waited_ms >= patience_ms)
            *baseline = now;
        if (!leaks || waited_ms >= patience_ms)
            return leaks;
        clock_sleep_us(RETRY_US);
    }
}
