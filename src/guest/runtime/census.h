/* Counts, as root, the kernel's objects of one kind. What it does not show counts as 0. */
#ifndef PFZ_RUNTIME_CENSUS_H
#define PFZ_RUNTIME_CENSUS_H

#include "guest/runtime/files.h"

#include <sched.h>

/* Those that were removed count for as long as something refers to them. */
static int64_t count_cgroups(void)
{
    char text[4096];
    char *row = strstr(read_file("/proc/cgroups", text, sizeof text), "perf_event\t");

    return row ? strtoll(strchr(row + strlen("perf_event\t"), '\t'), NULL, 10) : 0;
}

/* Freed objects count until the cache is shrunk: they lie with a CPU, or in KASAN's quarantine. */
static int64_t count_in_cache(const char *cache)
{
    char path[96];

    snprintf(path, sizeof path, "/sys/kernel/slab/%s/shrink", cache);
    write_file(path, "1");
    snprintf(path, sizeof path, "/sys/kernel/slab/%s/objects", cache);
    int64_t count = read_number(path, "");
    return count < 0 ? 0 : count;
}

/* An idle CPU holds on to the last address space that it ran, also a dead task's. */
static void visit_each_cpu(void)
{
    cpu_set_t all, one;

    sched_getaffinity(0, sizeof all, &all);
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        CPU_ZERO(&one);
        CPU_SET(cpu, &one);
        if (CPU_ISSET(cpu, &all))
            sched_setaffinity(0, sizeof one, &one);
    }
    sched_setaffinity(0, sizeof all, &all);
}

static int can_count(const char *kind)
{
    char path[96];

    snprintf(path, sizeof path, "/sys/kernel/slab/%s/objects", kind);
    return strcmp(kind, "cgroups") == 0 ? count_cgroups() > 0
                                        : geteuid() == 0 && read_number(path, "") >= 0;
}

static int64_t count_objects(const char *kind)
{
    if (strcmp(kind, "mm_struct") == 0)
        visit_each_cpu();
    /* The kernel's own threads come and go. Each live task has one of these. */
    int is_of_task = strcmp(kind, "task_struct") == 0 || strcmp(kind, "pid") == 0;
    int64_t count = strcmp(kind, "cgroups") == 0 ? count_cgroups() : count_in_cache(kind);

    return count && is_of_task ? count - read_number("/proc/loadavg", "/") : count;
}

#endif
