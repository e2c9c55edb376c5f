#!/usr/bin/env bash
# What strace and perf print of an attr decodes to what perf has saved, and attr check says why a call has failed.
# shellcheck source=tests/support/test.sh
source "$(dirname "$0")/../support/test.sh"
need perf strace jq

record=(perf record -e 'cpu-clock:u' -k mono -c 1000000 --call-graph 'dwarf,512' -o own.data)
strace -v -o verbose.log -e trace=perf_event_open "${record[@]}" true 2>/dev/null || skip "perf cannot record here"
perf evlist -v -i own.data >evlist.log
strace -X raw -v -o raw.log "${record[@]}" true 2>/dev/null
"${record[@]}" -vv true >perf.log 2>&1
expect_exit 0 "$PERFUZZ" data stats --json own.data
saved=$(grep -o '"hex": *"[0-9a-f]*"' stdout | head -n 1 | cut -d '"' -f 4 | "$PERFUZZ" attr decode)
[[ $saved == *sample_stack_user=512* ]] || fail "no attr in the recording: $saved"
fold -s -w 72 verbose.log | sed 's/$/\r/' >mailed.log
sed 's/^/> > /' perf.log >quoted.log
for log in quoted.log verbose.log raw.log perf.log evlist.log mailed.log; do
    expect_exit 0 "$PERFUZZ" attr decode "$log"
    grep -qxF "$saved" stdout || fail "$log does not give: $saved"
done

cat >failed.log <<'LOG'
execve("./a.out", ["./a.out"], 0x7ffd /* 20 vars */) = 0
perf_event_open({type=PERF_TYPE_SOFTWARE, size=PERF_ATTR_SIZE_VER7, config=PERF_COUNT_SW_DUMMY, sample_period=0, sample_type=0, read_format=0, sigtrap=1, precise_ip=0 /* arbitrary skid */, ...}, 0, -1, -1, 0) = -1 EINVAL (Invalid argument)
[pid 7] perf_event_open({type=PERF_TYPE_SOFTWARE, size=0 /* PERF_ATTR_SIZE_??? */, config=PERF_COUNT_SW_DUMMY, ...}, -1, -1, -1, 0) = -1 EINVAL (Invalid argument)
perf_event_open({type=PERF_TYPE_SOFTWARE, size=PERF_ATTR_SIZE_VER0, config=0, read_format=0, ...}, 0, 90, -1, 0) = 3<anon_inode:[perf_event]>
perf_event_open({type=PERF_TYPE_SOFTWARE, size=PERF_ATTR_SIZE_VER0, config=0, read_format=0, pinned=1, ...}, 0, 90, 3<anon_inode:[perf_event]>, 0) = -1 EINVAL (Invalid argument)
perf_event_open({type=PERF_TYPE_SOFTWARE, size=PERF_ATTR_SIZE_VER0, config=0, read_format=0, ...}, 0, -1, -1, 0) = -1 EACCES (Permission denied)
perf_event_open({type=PERF_TYPE_BREAKPOINT, size=PERF_ATTR_SIZE_VER7, config=0, read_format=0, ...}, 0, -1, -1, 0) = -1 ENOSPC (No space left on device)
perf_event_open({type=PERF_TYPE_SOFTWARE, size=PERF_ATTR_SIZE_VER0, config=0, __reserved_1=0x2000000 /* Bits 63..38 */}, 0, -1, -1, 0) = -1 EINVAL (Invalid argument)
LOG
expect_exit 1 "$PERFUZZ" attr check --json failed.log
expect_equal "$(jq -r '.broken[0].rule // "-"' stdout | xargs)" \
    'sigtrap-survives-exec no-task-and-no-cpu - pinned-member kernel-forbidden - reserved-bits'
expect_equal "$(cat stderr)" ''
expect_exit 1 "$PERFUZZ" attr check failed.log
expect_text stdout 'line 7: no rule explains its ENOSPC'
head -c 100 <(tail -n 1 failed.log) >cut.log
expect_exit 1 "$PERFUZZ" attr decode cut.log
expect_text stderr 'cut.log: line 1: the attr is cut short'

cat >mixed.log <<'LOG'
type=BOGUS
perf_event_open({type=PERF_TYPE_SOFTWARE, config=0}, -1, -1, -1, 0) = -1 EMFILE
ioctl(3, VIDIOC_REQBUFS, {type=V4L2_BUF_TYPE_VIDEO_CAPTURE, count=3}) = 0
mmap: size: 4096
type=SOFTWARE sigtrap=1
perf_event_attr:
  type 1
------
sys_perf_event_open: pid 9  cpu 0  group_fd -1  flags 0x8 = 5
sys_perf_event_open: pid 9  cpu 1  group_fd -1  flags 0x8
sys_perf_event_open failed, error -19
LOG
expect_exit 1 "$PERFUZZ" attr check --json mixed.log
expect_equal "$(jq -r '"\(.line) \(.valid) \(.failed_with)"' stdout | xargs)" '2 false EMFILE 5 false null 6 true ENODEV'
expect_equal "$(grep -o 'line [0-9]*' stderr)" 'line 1'
expect_exit 1 "$PERFUZZ" attr check mixed.log
expect_text stdout 'no rule explains its EMFILE; but it would also get EINVAL'
