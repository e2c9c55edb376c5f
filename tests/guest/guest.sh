# shellcheck shell=bash
# Sourced by every test that boots a guest. scripts/test fetches and builds the kernels.
# shellcheck source=tests/support/campaign.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support/campaign.sh"
need qemu-system-x86_64
[[ -f ${PERFUZZ_STOCK_KERNEL:-} ]] || skip "PERFUZZ_STOCK_KERNEL names no image; scripts/test sets it"
KERNEL=$PERFUZZ_STOCK_KERNEL
export KERNEL

KNOWN_BUGS=$("$PERFUZZ" path known-bugs)

# fuzz OPTION...: in the background, its process is perfuzz's own, so that signals reach it.
# With schedules it would now and then find a real race that no list has.
fuzz() {
    local command=("$PERFUZZ" fuzz --kernel "$KERNEL" --ignore "$KNOWN_BUGS" --no-schedules "$@")
    if ((BASHPID != $$)); then exec "${command[@]}"; fi
    "${command[@]}"
}
