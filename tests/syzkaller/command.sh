#!/usr/bin/env bash
# corpus import reads syzkaller's programs, and says what it leaves out.
# shellcheck source=tests/support/test.sh
source "$(dirname "$0")/../support/test.sh"

cp "$SOURCE_DIR/corpus/seeds/syzkaller/every-kind" .
expect_exit 0 "$PERFUZZ" corpus import one every-kind
# shellcheck disable=SC2016 # it is part of the name
expect_text stdout 'every-kind: line 7: left out socketpair$unix'
expect_equal "$(grep -c 'left out' stdout)" 1
expect_text stdout 'line 2: syzkaller repeats the whole program'
diff - one/*.prog <<'PROGRAM' || fail "it is another program"
perfuzz-program 1
t0 sync open event=e0 flags=FD_CLOEXEC attr type=SOFTWARE size=128 config=PAGE_FAULTS sample_period=1 sample_type=IP|TID
t0 sync mmap ring=r0 event=e0 pages=3
t0 sync fork child=t1 as=process
t0 sync fail count=3
t0 sync open event=e1 pid=t1 cpu=1 site=data attr type=BREAKPOINT size=128 config=0x0 disabled=1 bp_type=W bp_addr=0x8 bp_len=0x4
t0 sync ioctl event=e1 request=SET_FILTER filter="id == '1'"
t0 sync fork child=t2 as=thread
t2 async ioctl event=e0 request=PERIOD value=5
t2 async ioctl event=e0 request=PERIOD value=5
t2 async ioctl event=e0 request=PERIOD value=5
t0 sync read event=e0 size=32
t0 sync munmap ring=r0 offset=1 pages=1
t0 sync open event=e2 pid=all cpu=0 group=e0 flags=FD_OUTPUT copies=4 attr type=SOFTWARE size=64 config=DUMMY
t0 sync exec
t0 sync close event=e0
PROGRAM
expect_exit 0 "$PERFUZZ" to-c one/*.prog

{ printf '\xef\xbb\xbf' && sed 's/$/\r\n\r/' every-kind; } >windows.SYZ
expect_exit 0 "$PERFUZZ" corpus import one windows.SYZ
expect_text stdout '1 program: 0 added, 1 there already'
echo 'close(r0' >cut.syz
expect_exit 1 "$PERFUZZ" corpus import two cut.syz every-kind
expect_text stderr 'cut.syz: line 1, column 9'
expect_text stdout '1 program: 1 added'

cat >around <<'SYZ'
pipe(&(0x7f0000000000)={<r0=>0xffffffffffffffff, <r1=>0xffffffffffffffff})
r2 = perf_event_open(&(0x7f0000000040)={0x1, 0x40}, 0x0, 0xffffffffffffffff, r1, 0x0)
close_range(r2, r2, 0x4)
ppoll(&(0x7f0000000100)=[{0x5}], 0x1, 0x0, 0x0, 0x0)
SYZ
expect_exit 0 "$PERFUZZ" corpus import three around
expect_text three/*.prog 'group=file'
expect_text three/*.prog 'poll event=e0 value=100'
echo '12:00:01 executing program 0:' | cat - around >log
expect_exit 1 "$PERFUZZ" corpus import three log
expect_text stderr 'line 1: this is a log'
