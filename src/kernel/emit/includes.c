/* Which of the system's headers a C file needs. */
#include "kernel/emit/emitter.h"

#include <string.h>

/* How the names begin that the runtime takes from each. One that is not here is always needed. */
/* clang-format off */
static const char *const uses[][2] = {
    {"err.h",                 "err warn"},
    {"errno.h",               "errno E"},
    {"fcntl.h",               "open fcntl O_ F_ FD_"},
    {"link.h",                "ElfW"},
    {"linux/capability.h",    "_LINUX_CAP"},
    {"linux/futex.h",         "FUTEX_"},
    {"linux/hw_breakpoint.h", "HW_BREAKPOINT_"},
    {"poll.h",                "poll POLL"},
    {"pthread.h",             "pthread_"},
    {"sched.h",               "sched_ cpu_set_t CLONE_"},
    {"setjmp.h",              "jmp_buf sigjmp_buf"},
    {"signal.h",              "sig SIG POLL_"},
    {"stdatomic.h",           "atomic_"},
    {"stddef.h",              "offsetof"},
    {"stdint.h",              "int8 int16 int32 int64 uint INT UINT"},
    {"stdlib.h",              "strto getenv setenv exit"},
    {"string.h",              "memc memset strc strl strn strsep strstr"},
    {"sys/auxv.h",            "getauxval"},
    {"sys/epoll.h",           "epoll_"},
    {"sys/ioctl.h",           "ioctl _IO"},
    {"sys/mman.h",            "mmap munmap mremap mprotect madvise msync PROT_ MAP_"},
    {"sys/prctl.h",           "prctl"},
    {"sys/ptrace.h",          "ptrace"},
    {"sys/resource.h",        "rlimit rusage"},
    {"sys/stat.h",            "mkdir own_inode"},
    {"sys/timerfd.h",         "timerfd_"},
    {"sys/user.h",            "user"},
    {"sys/wait.h",            "wait"},
    {"time.h",                "clock CLOCK_ timespec"},
};
/* clang-format on */

bool code_needs_header(const pfz_buf *code, const char *header)
{
    for (size_t i = 0; i < PFZ_COUNT(uses); i++) {
        if (strcmp(uses[i][0], header) != 0)
            continue;
        for (pfz_span rest = pfz_span_of(uses[i][1]), prefix; pfz_span_next_word(&rest, &prefix);) {
            if (code_mentions_prefix(code, prefix))
                return true;
        }
        return false;
    }
    return true;
}
