#!/usr/bin/env bash
# Over many programs and reboots, descriptors, children, memory and a finding's size do not grow.
# shellcheck source=tests/soak/fake.sh
source "$(dirname "$0")/fake.sh"
need pgrep
# The sanitizer would hold on to freed memory.
ASAN_OPTIONS+=:quarantine_size_mb=1

# measure BOOTS: the campaign's figures once it has booted that often.
measure() {
    eventually jq -e ".boots >= $1" perfuzz-out/summary.json
    kill -STOP $!
    descriptors=$(find "/proc/$!/fd" -mindepth 1 | wc -l)
    children=$(pgrep -c -P $! || true)
    memory=$(awk '$1 == "VmHWM:" { print $2 }' "/proc/$!/status")
    disk=$(du -sk perfuzz-out/findings | cut -f 1)
    kill -CONT $!
}

fuzz --append fake.crash --no-minimize --unguided >log 2>&1 &
measure 60
early_memory=$memory early_disk=$disk
measure $(($(jq .boots perfuzz-out/summary.json) * 3))
# A boot has a few more open for a moment, and a leak would show each time.
for _ in 1 2 3 4; do ((descriptors <= 16)) || measure $(($(jq .boots perfuzz-out/summary.json) + 1)); done
((descriptors <= 16)) || fail "$descriptors descriptors"
((children <= 1)) || fail "$children children"
((memory <= early_memory * 5 / 4 + 8192)) || fail "memory grew from $early_memory to $memory KiB"
((disk <= early_disk + 2048)) || fail "findings grew from $early_disk to $disk KiB"
kill -INT $! && wait $! && fail "a campaign with findings exited 0"
for finding in perfuzz-out/findings/*/; do
    (($(find "$finding" -name finding.txt | wc -l) <= 5)) || fail "$finding keeps too many repeats"
done
