#!/usr/bin/env bash
# However perfuzz ends, no QEMU stays behind. When QEMU ends or hangs, perfuzz tells which it was.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/guest.sh"

cat >qemu <<'SCRIPT'
#!/bin/sh
echo $$ >qemu.pid
exec qemu-system-x86_64 "$@"
SCRIPT
chmod +x qemu
is_gone() {
    ! grep -qs '^State:.[RSDT]' "/proc/$1/status"
}

fuzz --qemu ./qemu >log 2>&1 &
eventually has_run perfuzz-out 5
kill -KILL "$(<qemu.pid)"
eventually jq -e '.boots >= 2 and .lost == 1 and .findings == []' perfuzz-out/summary.json
expect_text perfuzz-out/lost/1/finding.txt 'QEMU was stopped'
kill -KILL $!
eventually is_gone "$(<qemu.pid)"

rm perfuzz-out/summary.json
fuzz --qemu ./qemu >log 2>&1 &
eventually jq -e '.boots >= 3 and .kernel' perfuzz-out/summary.json
programs=$(jq .programs perfuzz-out/summary.json)
eventually has_run perfuzz-out $((programs + 5))
kill -INT $!
wait $! || fail "exit code $?: $(cat log)"
is_gone "$(<qemu.pid)" || fail "QEMU outlived a Ctrl-C"
