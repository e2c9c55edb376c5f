#!/usr/bin/env bash
# What the kernel does not report by itself: a task that SIGKILL does not end, and leaked objects.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/guest.sh"
# shellcheck source=scripts/lib/guest.sh
source "$SOURCE_DIR/scripts/lib/guest.sh"
need cc busybox cpio
[[ -f ${PERFUZZ_PLANTED_KERNEL:-} ]] || skip "PERFUZZ_PLANTED_KERNEL names no image; scripts/test --all sets it"
planted=(--kernel "$PERFUZZ_PLANTED_KERNEL")

program spins.prog <<'P'
open event=e0 attr type=SOFTWARE config=DUMMY inherit=1
fork child=t1 as=process
ioctl event=e0 request=RESET
P
expect_exit 1 "$PERFUZZ" repro spins.prog "${planted[@]}" --append planted=endless-retry --stuck 2 --silence 12
# A function that the loop calls may take all of the time.
grep -qE 'unkillable task in _?perf_' stdout || fail "$(cat stdout)"
expect_text stdout ' _perf_ioctl+'

# The child cannot disable this event, and each return from its handler sets it off again.
program storm.prog <<'P'
fork child=t1 as=process
open event=e0 pid=t1 tracepoint="raw_syscalls:sys_enter" attr type=TRACEPOINT sample_period=1 remove_on_exec=1 sigtrap=1
t1 sync work kind=syscall
P
expect_exit 0 "$PERFUZZ" repro storm.prog "${planted[@]}" --runs 1

program leaks.prog <<'P'
work kind=spawn
open event=e0 pid=c3 cpu=0 flags=PID_CGROUP attr type=SOFTWARE config=DUMMY disabled=1 pinned=1
P
expect_exit 1 "$PERFUZZ" minimize leaks.prog "${planted[@]}" --append planted=leak-cgroup --healthy-kernel "$PERFUZZ_PLANTED_KERNEL"
expect_text stdout 'ABI leak-objects: each run leaves more in cgroups: 1 operation'
expect_text stdout 'repro.c confirmed'
expect_exit 0 "$PERFUZZ" repro perfuzz-out/findings "${planted[@]}" --append quiet

# A stock kernel's slab caches count what is held. Files come and go meanwhile.
cat >census.c <<'C'
#include "guest/runtime/census.h"
#include "guest/runtime/identity.h"
#include <sys/wait.h>
int main(void)
{
    static const char *const kinds[] = {"perf_event", "filp", "task_struct", "mm_struct"};
    int64_t before[4];
    for (int i = 0; i < 4; i++)
        before[i] = count_objects(kinds[i]);
    for (int i = 0; i < 100; i++)
        open_dummy(-1);
    /* Its CPU is idle afterwards, and keeps its address space. */
    if (fork() == 0)
        _exit(run_on_cpu(!sched_getcpu()));
    wait(NULL);
    usleep(200000);
    for (int i = 0; i < 4; i++)
        printf("%lld ", (long long)(count_objects(kinds[i]) - before[i]));
}
C
expect_exit 0 cc -D_GNU_SOURCE -I "$SOURCE_DIR/src" census.c -o census
GUEST_APPEND=slab_nomerge guest_run guest "$KERNEL" 200 ./census <<<'sleep 2; census >/out/growth' || fail "$(tail guest/console)"
read -r events files tasks spaces <guest/out/growth || true
((events == 100 && files >= 68 && files <= 132 && tasks <= 0 && spaces <= 0)) ||
    fail "grown by $events events, $files files, $tasks tasks and $spaces address spaces"
