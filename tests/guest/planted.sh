#!/usr/bin/env bash
# The whole path for one crash and one silent fault: found from nothing, minimized, and reproduced in C.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/guest.sh"
need cc addr2line
[[ -f ${PERFUZZ_PLANTED_KERNEL:-} ]] || skip "PERFUZZ_PLANTED_KERNEL names no image; scripts/test --all sets it"
KERNEL=$PERFUZZ_PLANTED_KERNEL

# hunt FAULT TITLE: sets $finding.
hunt() {
    expect_exit 1 fuzz --append "planted=$1" --out "$1" --seed 1 --first --healthy-kernel "$KERNEL" --vmlinux "${KERNEL%/*}/vmlinux"
    finding=$1/$(jq -r --arg title "$2" '.findings[] | select(.title == $title and .repro.c and .repro.operations <= 8).dir' "$1/summary.json")
    [[ -f $finding/repro.c ]] || fail "no small, confirmed '$2': $(jq .findings "$1/summary.json")"
    expect_exit 0 cc -Wall -Wextra -Werror -pthread "$finding/repro.c" -o compiled
    expect_text "$finding/report.txt" 'Privilege: '
    expect_exit 1 "$PERFUZZ" repro "$finding" --kernel "$KERNEL" --runs 2
    expect_text stdout "$2 (2 of 2)"
    expect_exit 0 "$PERFUZZ" repro "$finding" --kernel "$KERNEL" --append quiet
}

hunt poll-without-ring 'NULL pointer dereference in perf_poll'
expect_text "$finding/repro.c" '.comm = 1'
grep -q 'RIP: 0010:perf_poll+.* .*\.[ch]:[0-9]' "$finding/report.txt" || fail "no source line: $(cat "$finding/report.txt")"
expect_exit 1 "$PERFUZZ" repro "$finding/repro.c" --kernel "$KERNEL" --append planted=poll-without-ring --runs 1 \
    --vmlinux "${KERNEL%/*}/vmlinux"
grep -q 'RIP: 0010:perf_poll+.* .*\.[ch]:[0-9]' stdout || fail "no source line from repro: $(cat stdout)"
# Another title is no hit, and no proof that the bug is gone.
sed -i 's/^title .*/title WARNING in something_else/' "$finding/finding.txt"
expect_exit 125 "$PERFUZZ" repro "$finding" --kernel "$KERNEL" --runs 1
expect_text stdout 'also seen, and not counted: NULL pointer'

hunt short-read 'ABI read-layout: a read does not have the size of its read_format'
expect_text "$finding/repro.c" '.read_format = PERF_FORMAT_LOST,'
expect_exit 0 "$PERFUZZ" repro "$finding/repro.prog" --kernel "$KERNEL" --append planted=short-read --no-check read-layout
expect_exit 1 "$PERFUZZ" minimize "$finding/repro.prog" --kernel "$KERNEL" --append planted=short-read --out again
expect_text stdout '2 operations, 5 of 5 runs hit, repro.c confirmed'
sed -i "s/^title .*/title ABI record-ids: a record's ID is not its event's/" "$finding/finding.txt"
expect_exit 125 "$PERFUZZ" repro "$finding" --kernel "$KERNEL" --runs 1
expect_text stdout 'it failed another check'
