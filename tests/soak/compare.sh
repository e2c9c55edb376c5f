#!/usr/bin/env bash
# compare tells a crash that a series brings from one that it removes, and from one that both kernels have.
# shellcheck source=tests/soak/fake.sh
source "$(dirname "$0")/fake.sh"
{ cat image && echo fake.crash; } >crashing
compare=("$PERFUZZ" compare "${FAKE[@]:2}" --seed 1 --json)

expect_exit 1 "${compare[@]}" --kernel image --against crashing --time 300 --first
expect_json stdout '.differences[0] | .kind == "new-finding" and (.title | startswith("panic: a "))'
expect_exit 1 "$PERFUZZ" repro "perfuzz-compare/$(jq -r '.differences[0].program' stdout)" --kernel crashing "${FAKE[@]:2}"
expect_exit 1 "${compare[@]}" --kernel crashing --against image --time 300 --first
expect_json stdout '.differences[0].kind == "vanished-finding"'
{ cat crashing && echo fake.rarely; } >rarely
expect_exit 1 "${compare[@]}" --kernel image --against rarely --time 300 --first
expect_json stdout '.differences[0].kind == "new-finding"'

expect_exit 0 "${compare[@]}" --kernel crashing --against crashing --time 5
expect_json stdout '.differences == [] and .walked == .walk_length and .untested == null'

# What depends on the boot is no difference, however often it hits on one.
{ cat image && echo fake.two-boots; } >by-boot
expect_exit 125 "$PERFUZZ" compare --qemu "$FAKE_QEMU" --no-check "${PREDICTIONS/call-result,/}" --seed 1 --json \
    --kernel image --against by-boot --time 2
expect_json stdout '.differences == [] and (.not_counted.patched | any(contains("close-on-exec")))'

# A walk that is cut short has not compared the kernels.
expect_exit 125 "${compare[@]}" --kernel image --against image --append fake.slow --time 1
expect_json stdout '.differences == [] and .walked < .walk_length and (.untested | contains("walk"))'
