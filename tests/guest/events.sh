#!/usr/bin/env bash
# Each kind of event fires under its workload, and each side-band record is written.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/guest.sh"

# writes RECORD OPEN_ARGUMENTS OPERATION...
count=0
writes() {
    count=$((count + 1))
    printf '%s\n' "open event=e0 $2" 'mmap ring=r0 event=e0 pages=9' "${@:3}" 'consume ring=r0' |
        program "programs/$((count + 100))-$1.prog"
}
sampled='size=128 sample_period=1 sample_type=IP'
dummy='attr type=SOFTWARE config=DUMMY'

writes SAMPLE 'attr type=SOFTWARE config=TASK_CLOCK sample_period=100000' 'work kind=spin count=50000'
writes SAMPLE "attr type=SOFTWARE config=PAGE_FAULTS $sampled" 'work kind=fault count=4'
writes SAMPLE "site=data attr type=BREAKPOINT bp_type=W bp_len=8 $sampled" 'work kind=store'
writes SAMPLE "site=call attr type=BREAKPOINT bp_type=X bp_len=8 $sampled" 'work kind=call'
writes SAMPLE "tracepoint=\"task:task_rename\" attr type=TRACEPOINT $sampled" 'work kind=rename'
for config in 0 1; do
    writes SAMPLE "pmu=\"kprobe\" symbol=\"vfs_read\" attr type=RAW config=$config $sampled" 'work kind=file'
    writes SAMPLE "pmu=\"uprobe\" site=call counter=yes attr type=RAW config=$config $sampled" 'work kind=call'
done
writes SAMPLE "pid=c1 cpu=0 flags=PID_CGROUP attr type=SOFTWARE config=PAGE_FAULTS $sampled" \
    'affinity cpu=0' 'cgroup action=enter cgroup=c1' 'work kind=fault count=4'
writes SAMPLE 'attr type=SOFTWARE config=BPF_OUTPUT sample_type=RAW sample_period=1 size=128' \
    "open event=e1 attr type=SOFTWARE config=PAGE_FAULTS $sampled" \
    'bpf bpf=b0 hook=perf_event does=output event=e0' 'ioctl event=e1 request=SET_BPF bpf=b0' \
    'work kind=fault count=4'
writes MMAP "$dummy mmap" 'work kind=map_code'
writes MMAP2 "$dummy mmap mmap2 build_id" 'work kind=map_code'
writes COMM "$dummy comm" 'work kind=rename'
writes FORK "$dummy task" 'work kind=spawn'
writes NAMESPACES "$dummy namespaces" 'work kind=unshare'
writes SWITCH "$dummy context_switch" 'work kind=sleep count=20'
writes CGROUP "$dummy cgroup" 'cgroup action=remove cgroup=c3' 'cgroup action=create cgroup=c3'
writes KSYMBOL "$dummy ksymbol" 'bpf bpf=b0 hook=perf_event does=accept'
writes BPF_EVENT "$dummy bpf_event" 'bpf bpf=b0 hook=perf_event does=accept'
writes TEXT_POKE "$dummy text_poke" 'work kind=patch_text'
writes LOST "$dummy comm" 'ioctl event=e0 request=PAUSE_OUTPUT value=1' 'work kind=rename' \
    'ioctl event=e0 request=PAUSE_OUTPUT value=0' 'work kind=rename'
for record in COMM EXIT; do
    count=$((count + 1))
    program "programs/$((count + 100))-$record.prog" <<P
fork child=t1 as=process
open event=e0 pid=t1 $dummy comm comm_exec task
mmap ring=r0 event=e0 pages=9
t1 sync exec
t1 sync exit
consume ring=r0
P
done

# A traced child's own signals do not leave it stopped.
program programs/202-signalled.prog <<'P'
open event=e0 attr type=SOFTWARE size=128 config=TASK_CLOCK sample_period=200000 inherit remove_on_exec sigtrap
work kind=debug count=20
P

# What one program changes, the next must not see: each of these would make the last one fail.
program programs/200-changes.prog <<'P'
open event=e0 attr type=SOFTWARE config=DUMMY
sysctl setting=event_max_stack value=1
cgroup action=remove cgroup=c3
hotplug cpu=1 on=no
drop
P
program programs/201-clean.prog <<<'open event=e0 pid=c3 cpu=1 flags=PID_CGROUP attr type=SOFTWARE sample_type=CALLCHAIN sample_max_stack=9'

# The BPF map keeps the event, and so the limit, for a moment after the program has ended.
program programs/203-lingers.prog <<'P'
sysctl setting=event_max_stack value=1
open event=e0 attr type=SOFTWARE config=BPF_OUTPUT size=128 sample_type=CALLCHAIN
bpf bpf=b0 hook=perf_event does=output event=e0
P
cp programs/201-clean.prog programs/204-clean.prog

expect_exit 0 "$PERFUZZ" repro programs --kernel "$KERNEL" -v --stuck 30 --ignore "$KNOWN_BUGS"
if grep '^t' stdout | grep -v ' # ok'; then fail "an operation failed"; fi
while read -r record seen; do
    [[ " $seen " == *" $record "* ]] || fail "no $record, but: $seen"
    count=$((count - 1))
done < <(sed -n '/ consume /{s/.*# ok//;h}; /^programs.1/{s/^[^-]*-\([A-Z_2]*\).*/\1/;G;s/\n//p}' stdout)
expect_equal "$count" 0

# A breakpoint or a uprobe on all tasks lingers in a BPF map too, and would double or hide the next program's hits.
for round in 1 2 3; do
    program "traps/programs/${round}1.prog" <<'P'
open event=e0 pid=all cpu=0 site=data attr type=BREAKPOINT bp_type=RW bp_addr=8 bp_len=2
bpf bpf=b0 hook=kprobe does=output event=e0
P
    program "traps/programs/${round}2.prog" <<'P'
affinity cpu=0
open event=e0 site=data attr type=BREAKPOINT bp_type=W bp_len=1
work event=e0 kind=store count=11
P
    program "traps/programs/${round}3.prog" <<'P'
open event=e0 pid=all cpu=0 site=call pmu="uprobe" attr type=RAW
bpf bpf=b0 hook=kprobe does=output event=e0
P
    program "traps/programs/${round}4.prog" <<'P'
affinity cpu=0
open event=e0 site=call attr type=BREAKPOINT bp_type=X bp_len=8
work event=e0 kind=call count=11
P
done
# The programs of a finding run back to back, with no search for leaks between them.
printf 'perfuzz-finding 1\ntitle ABI count-exact: too many breakpoint hits are counted\n' >traps/finding.txt
expect_exit 0 "$PERFUZZ" repro traps --kernel "$KERNEL" --runs 3
expect_text stdout 'no finding (0 of 3)'
