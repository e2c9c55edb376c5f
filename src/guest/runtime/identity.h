/* Where a task runs, and as whom. */
#ifndef PFZ_RUNTIME_IDENTITY_H
#define PFZ_RUNTIME_IDENTITY_H

#include "guest/runtime/calls.h"

#include <linux/capability.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>

/* -1 is any CPU. */
static int run_on_cpu(int cpu)
{
    cpu_set_t cpus;

    memset(&cpus, cpu == -1 ? 0xff : 0, sizeof cpus);
    if (cpu >= 0 && cpu < CPU_SETSIZE)
        CPU_SET((size_t)cpu, &cpus);
    return sched_setaffinity(0, sizeof cpus, &cpus);
}

/* The raw calls change this thread alone. */
static int become(uid_t user, uint64_t capabilities)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    uint32_t low = (uint32_t)capabilities, high = (uint32_t)(capabilities >> 32);
    struct __user_cap_data_struct sets[] = {{low, low, 0}, {high, high, 0}};

    if (syscall(SYS_setgroups, 0, NULL) || syscall(SYS_setresgid, user, user, user) ||
        (capabilities && prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0)) ||
        syscall(SYS_setresuid, user, user, user) ||
        (capabilities && syscall(SYS_capset, &header, sets)))
        return -1;
    /* Without this the program's other tasks could not attach events to it. */
    return prctl(PR_SET_DUMPABLE, 1, 0, 0, 0);
}

static int become_nobody(uint64_t locked_bytes, uint64_t capabilities)
{
    setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){locked_bytes, locked_bytes});
    return become(65534, capabilities);
}

static void allow_many_files(void)
{
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){4096, 4096});
}

#endif
