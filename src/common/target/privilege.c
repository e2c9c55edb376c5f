#include "common/target/rules.h"

#include "lib/base/util.h"

#include <linux/capability.h>

#define CAP(name) PFZ_BIT(CAP_##name)
/* CAP_PERFMON, which older headers lack, is part of CAP_SYS_ADMIN. */
#define PERFMON (PFZ_BIT(38) | CAP(SYS_ADMIN))
#define NEVER INT64_MIN

unsigned privileges_denied(int64_t paranoid, uint64_t capabilities)
{
    static const struct {
        privilege granted;
        int64_t up_to_paranoid;
        uint64_t to_any_of;
    } grants[] = {
        {PRIVILEGE_KERNEL, 1, PERFMON},
        {PRIVILEGE_CPU, 0, PERFMON},
        {PRIVILEGE_TRACEPOINT, -1, PERFMON},
        {PRIVILEGE_PERFMON, NEVER, PERFMON},
        {PRIVILEGE_SYS_ADMIN, NEVER, CAP(SYS_ADMIN)},
        {PRIVILEGE_UNLIMITED_RINGS, -1, CAP(IPC_LOCK)},
        {PRIVILEGE_OBSERVE, NEVER, PERFMON | CAP(SYS_PTRACE)},
        {PRIVILEGE_SIGNAL, NEVER, CAP(KILL) | CAP(SYS_PTRACE)},
    };
    unsigned denied = 0;
    for (size_t i = 0; i < PFZ_COUNT(grants); i++) {
        if (paranoid > grants[i].up_to_paranoid && !(capabilities & grants[i].to_any_of))
            denied |= grants[i].granted;
    }
    return denied;
}
