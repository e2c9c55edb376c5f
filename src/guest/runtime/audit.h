/* Measures, as root, what the kernel has reserved for events. It shows none of this directly. */
#ifndef PFZ_RUNTIME_AUDIT_H
#define PFZ_RUNTIME_AUDIT_H

#include "guest/runtime/sites.h"
#include "guest/runtime/system.h"

#include <linux/hw_breakpoint.h>
#include <sys/mman.h>

/* A user's account, and any leak in it, vanishes unless something refers to it: this file. */
static void keep_account(uid_t user)
{
    if (syscall(SYS_setresuid, user, -1, -1) == 0) {
        plain_file();
        syscall(SYS_setresuid, 0, -1, -1);
    }
}

/* A ring is charged to the real user's allowance, and what does not fit there shows as pinned. */
static int64_t pinned_by_ring(uid_t user, int event, int64_t pages)
{
    syscall(SYS_setresuid, user, -1, -1);
    void *memory = mmap(NULL, (size_t)pages * PAGE, PROT_READ, MAP_SHARED, event, 0);
    int64_t kb = read_number("/proc/self/status", "VmPin:");
    if (memory != MAP_FAILED)
        munmap(memory, (size_t)pages * PAGE);
    syscall(SYS_setresuid, 0, -1, -1);
    return kb > 0 ? kb / (getpagesize() / 1024) : 0;
}

/* From a guess, finds an allowance that a small ring overflows in part. -1 is past telling. */
static int64_t locked_pages(uid_t user, int64_t guess)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .disabled = 1};
    struct path setting = setting_path("event_mlock_kb");
    int64_t allowance = read_number(setting.text, ""), cpus = sysconf(_SC_NPROCESSORS_ONLN);
    int64_t pages = 2, least = 0, most = 1 << 24, used = -1;
    int event = perf_event_open(&attr, -1, 0, -1, PERF_FLAG_FD_CLOEXEC);

    while (pages <= cpus)
        pages = 2 * pages - 1;
    for (int64_t per_cpu = guess / cpus + 1, step = 1; used < 0 && least <= most; step *= 2) {
        write_number(setting.text, per_cpu * (getpagesize() / 1024));
        int64_t pinned = pinned_by_ring(user, event, pages);
        if (pinned > 0 && pinned < pages)
            used = per_cpu * cpus + pinned - pages;
        *(pinned ? &least : &most) = per_cpu + (pinned ? 1 : -1);
        per_cpu = least + step < (least + most) / 2 ? least + step : (least + most) / 2;
    }
    close(event);
    write_number(setting.text, allowance);
    return used;
}

/* Of root and of one more user. */
static int64_t locked_memory(uid_t user)
{
    keep_account(user);
    return locked_pages(0, 0) + locked_pages(user, 0);
}

static int64_t free_breakpoint_slots(void)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_BREAKPOINT,
                                   .size = sizeof attr,
                                   .disabled = 1,
                                   .bp_type = HW_BREAKPOINT_W,
                                   .bp_addr = (uintptr_t)site_data,
                                   .bp_len = HW_BREAKPOINT_LEN_8};
    int fds[17], count = 0;
    int64_t total = 0;

    for (long cpu = 0, cpus = sysconf(_SC_NPROCESSORS_CONF); cpu < cpus && cpu < 16; cpu++) {
        while (count < 17 && (fds[count] = perf_event_open(&attr, -1, (int)cpu, -1, 0)) >= 0)
            count++;
        for (total += count; count;)
            close(fds[--count]);
    }
    return total;
}

/* debugfs lists kprobes. A uprobe on all tasks shows in our own code, as a trap instruction. */
static int64_t probes_in_place(void)
{
    const uintptr_t sites[] = {(uintptr_t)site_call, (uintptr_t)site_recurse, (uintptr_t)site_load,
                               (uintptr_t)site_fork};
    int fd = open("/sys/kernel/debug/kprobes/list", O_RDONLY | O_CLOEXEC);
    char text[1024];
    int64_t sum = 0;

    for (size_t i = 0; i < sizeof sites / sizeof *sites; i++)
        sum = (sum + *(const volatile uint8_t *)sites[i]) * 1031;
    for (ssize_t size; (size = read(fd, text, sizeof text)) > 0;) {
        while (size)
            sum += text[--size] == '\n';
    }
    close(fd);
    return sum;
}

/* Where a byte that is not zero first gets E2BIG, whatever size is written back; or 0. */
static uint32_t kernel_attr_size(void)
{
    for (uint32_t size = PERF_ATTR_SIZE_VER0; size < 1024; size += 8) {
        union {
            char bytes[1024];
            struct perf_event_attr attr;
        } asked = {{0}};

        asked.attr = (struct perf_event_attr){
            .type = PERF_TYPE_SOFTWARE, .size = sizeof asked, .disabled = 1, .exclude_kernel = 1};
        asked.bytes[size] = 1;
        int fd = perf_event_open(&asked, 0, -1, -1, 0);
        if (fd < 0 && errno == E2BIG)
            return size;
        close(fd);
    }
    return 0;
}

#endif
