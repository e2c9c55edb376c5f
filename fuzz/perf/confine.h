/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Whatever a file makes perf do, it reaches neither this kernel's perf interface nor a socket. */
#ifndef PFZ_FUZZ_PERF_CONFINE_H
#define PFZ_FUZZ_PERF_CONFINE_H

#include "lib/base/util.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define ON_CALL(call, result) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), BPF_STMT(BPF_RET | BPF_K, result)

/* It holds for this process and all that it starts. False with errno on failure. */
static inline bool confine(bool may_start_programs)
{
    const uint32_t refused = SECCOMP_RET_ERRNO | EPERM;
    const uint32_t starting = may_start_programs ? SECCOMP_RET_ALLOW : refused;
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        ON_CALL(perf_event_open, refused),
        ON_CALL(bpf, refused),
        ON_CALL(socket, refused),
        ON_CALL(clone, starting),
        ON_CALL(execve, starting),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                 &(struct sock_fprog){PFZ_COUNT(code), code}) == 0;
}

#endif
