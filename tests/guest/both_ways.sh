#!/usr/bin/env bash
# Each operation of a generated program has the same result under the executor and in its C file.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/guest.sh"
# shellcheck source=scripts/lib/guest.sh
source "$SOURCE_DIR/scripts/lib/guest.sh"
need cc busybox cpio

"$PERFUZZ" prog gen --seed 1 --count 90 --out programs
program programs/rare.prog <<'P'
open event=e0 pmu="uprobe" site=load counter=yes attr type=RAW size=72
open event=e1 pid=c2 cpu=1 flags=PID_CGROUP attr type=SOFTWARE config=CPU_CLOCK read_format=ID
work kind=bad_load count=2 event=e0
mmap ring=r0 event=e0 pages=2 access=none
consume ring=r0
ioctl event=e0 request=SET_OUTPUT to=none
read event=file size=8
cgroup action=remove cgroup=c3
sysctl setting=event_max_stack value=3
hotplug cpu=1 on=no
affinity cpu=1
fork child=t1 as=process
t1 sync consume ring=r0
t1 sync fork child=t2 as=thread
t2 sync drop size=0 keep=perfmon
t2 sync exec
t2 sync open event=e2 pid=t0 tracepoint="sched:sched_switch" attr type=TRACEPOINT
t2 sync read event=e1
t2 sync exit
bpf bpf=b0 hook=kprobe does=read event=e1
link event=e0 bpf=b0
P
program programs/ends.prog <<'P'
file use=call
file use=create
open event=e0 pmu="uprobe" symbol="/proc/self/fd/900" attr type=RAW sample_period=1
notify event=e0
on_signal event=e0 then=close
file use=call
work kind=linger count=20 depth=5000
read event=e0
file use=truncate
file use=call
file use=remove
work kind=contain
fork child=t1 as=process
t1 sync fork child=t2 as=thread
kill pid=t2
open event=e1 pid=t1 attr type=SOFTWARE
kill pid=t1
P
# Who wins a race is no result. Nor is POLLIN, which depends on the clock, so revents count from POLLERR up.
sed -i -E 's/^(t[0-9]) async/\1 sync/; s/kind=busy/kind=spin/' programs/*.prog
# A handler's call races too, if a clock sends the signal.
sed -i '/ on_signal /d' programs/0*.prog

# Either way runs twice, since a few answers depend on where the scheduler has put a task.
"$PERFUZZ" repro -v programs --kernel "$KERNEL" --runs 2 --no-check all >executor.log || true
cc -dM -E -include errno.h - </dev/null | awk '$2 ~ /^E[A-Z0-9]+$/ { print $2, $3 }' >errnos
echo ENOTSUPP 524 >>errnos
mkdir executor c
awk 'FILENAME == "errnos" { number[$1] = $2; next }
    /^t[0-9] / {
        result = $0; sub(/.* # /, "", result); split(result, words, " ")
        lines[++count] = words[1] == "ok" ? "0 " ($3 == "read" ? words[2] : $3 == "poll" ? int(words[2] / 8) : "") : words[1] == "missing" ? "missing" : (words[1] in number ? number[words[1]] : words[1]) " "
    }
    /^programs\// {
        name = $1; gsub(/^programs\/|\.prog:$/, "", name)
        for (i = 1; i <= count; i++) print lines[i] >("executor/" name "." 1 + (i > count / 2))
        close("executor/" name ".1"); close("executor/" name ".2"); count = 0
    }' errnos executor.log

binaries=()
for results in executor/*.1; do
    name=$(basename "$results" .1)
    grep -q missing "$results" && continue
    "$PERFUZZ" to-c -v "programs/$name.prog" -o "c/$name.c"
    binaries+=("c/c-$name")
    expect_exit 0 cc "-O$((${#binaries[@]} % 4 == 0 ? 2 : 0))" -pthread "$(grep -om 1 -- -no-pie "c/$name.c" || echo -pie)" "c/$name.c" -o "c/c-$name"
done
((${#binaries[@]} >= 40)) || fail "only ${#binaries[@]} programs can run here"
[[ -f c/c-rare ]] || fail "the rare operations cannot run here"
# EBADF with no file and once the handler has closed the event, EFAULT past the file's end, and ESRCH once killed.
expect_equal "$(xargs <executor/ends.1)" '9 0 0 0 0 0 0 9 0 14 0 0 0 0 0 3 3'

guest_run guest "$KERNEL" 500 "${binaries[@]}" <<'SCRIPT' || fail "the guest failed: $(tail -n 30 guest/console)"
mount -t cgroup -o perf_event cgroup /sys/fs/cgroup || mount -t cgroup2 cgroup2 /sys/fs/cgroup
echo 2 >/proc/sys/kernel/perf_event_paranoid
settings() {
    cat /proc/sys/kernel/perf_event_[pm]* /sys/devices/system/cpu/online | grep -vx "$(cat /proc/sys/kernel/perf_event_max_sample_rate)"
    find /sys/fs/cgroup -type d
}
settings >/out/before
for program in /bin/c-*; do
    for run in 1 2; do $program >>/out/${program#/bin/c-}.$run; done
done
settings >/out/after
SCRIPT
diff guest/out/{before,after} || fail "a C file did not put everything back"

for binary in "${binaries[@]}"; do
    name=${binary#c/c-} agree=false
    for run in 1 2; do
        awk -F '[:, ]+' 'FNR == NR { split($0, words, " "); unit[FNR - 1] = words[3] == "read" ? 1 : words[3] == "poll" ? 8 : 0; count = FNR - 1; next }
            { results[$1] = $5 " " (unit[$1] && !$5 ? int($3 / unit[$1]) : "") }
            END { for (i = 1; i <= count; i++) print results[i] }' "programs/$name.prog" "guest/out/$name.$run" >in-c
        if cmp -s in-c "executor/$name.1" || cmp -s in-c "executor/$name.2"; then agree=true; fi
    done
    $agree || fail "$name: errno, bytes read and revents, by the executor and in C:
$(paste "executor/$name.2" in-c <(tail -n +2 "programs/$name.prog") | awk -F '\t' '$1 != $2 { print NR ": " $0 }')"
done
