# shellcheck shell=bash
# Sourced by the tests whose guest is fake_qemu. No kernel runs, so the ABI checks are off.
# shellcheck source=tests/support/campaign.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support/campaign.sh"

fake_image "$SCRATCH/image"
FAKE_QEMU=$BUILD_DIR/tests/soak/fake_qemu
FAKE=(--kernel "$SCRATCH/image" --qemu "$FAKE_QEMU" --no-check all)
# Those that its answers fail.
export PREDICTIONS=rules,privilege,call-result,record-due,record-lost,record-value,control-page,notification
# Compiling C reproducers would take most of the time.
export CC=false

# fuzz OPTION...: in the background, its process is perfuzz's own, so that signals reach it.
fuzz() {
    if ((BASHPID != $$)); then exec "$PERFUZZ" fuzz "${FAKE[@]}" --seed 1 "$@"; fi
    "$PERFUZZ" fuzz "${FAKE[@]}" --seed 1 "$@"
}

# fuzz_until FOLDER FILTER OPTION...: stops the campaign once that is true of its summary, and exits as it does.
fuzz_until() {
    local folder=$1 filter=$2
    fuzz --out "$folder" "${@:3}" &
    eventually jq -e "$filter" "$folder/summary.json"
    kill -INT $! 2>/dev/null || true
    wait $!
}
