#!/usr/bin/env bash
# --this-kernel, a full disk and a kernel without perf. All of it runs inside a guest.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/guest.sh"
# shellcheck source=scripts/lib/guest.sh
source "$SOURCE_DIR/scripts/lib/guest.sh"
need busybox cpio

guest_run guest "$KERNEL" 500 "$PERFUZZ" <<'SCRIPT' || fail "the guest failed: $(tail -n 30 guest/console)"
export ASAN_OPTIONS=detect_leaks=0
settings() {
    grep . /proc/sys/kernel/perf_* /sys/devices/system/cpu/online /proc/mounts
}
# Until the campaign in the folder has run a program.
await() {
    until grep -qs '"programs":[1-9]' "$1/summary.json" || ! kill -0 $!; do sleep 0.2; done
}
cd /out
settings >before

perfuzz fuzz --this-kernel --out warned --seed 1 >warned.log 2>&1 &
await warned
ls warned/journal >journal
echo 'kernel BUG at a/test.c:1!' >/dev/kmsg
until grep -qs '"title"' warned/summary.json || ! kill -0 $!; do sleep 0.2; done
kill -TERM $!
wait $!
echo $? >warned.code
settings >after

perfuzz fuzz --this-kernel --out killed --seed 1 --print-programs >printed 2>killed.log &
await killed
kill -KILL $!
while [ "$(cat /proc/sys/kernel/perf_event_paranoid)" = 2 ]; do sleep 0.2; done
settings >after-kill

mkdir /small
mount -t tmpfs -o size=64k none /small
perfuzz fuzz --this-kernel --out /small/out --time 300 >full.log 2>&1
echo $? >full.code

mount -t tmpfs none /proc/sys/kernel
perfuzz fuzz --this-kernel --out /tmp/no-perf --time 1 >no-perf.log 2>&1
echo $? >no-perf.code
SCRIPT

cd guest/out
expect_equal "$(<warned.code)" 1
expect_json warned/summary.json '.opens_ok > 0 and [.findings[] | select(.known | not).title] == ["kernel BUG"]'
expect_text journal .prog
[[ ! -e warned/journal ]] || fail "a clean end left its journal"
expect_text printed 'perfuzz-program 1'
diff before after || fail "settings were not restored"
diff before after-kill || fail "settings were not restored after kill -9"
expect_equal "$(<full.code)" 125
expect_text full.log 'No space left on device'
expect_equal "$(<no-perf.code)" 125
expect_text no-perf.log CONFIG_PERF_EVENTS
