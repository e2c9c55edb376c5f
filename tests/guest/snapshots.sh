#!/usr/bin/env bash
# After a crash a guest goes on from its snapshot, with its boot's log, and boots if that is refused.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/guest.sh"

cat >qemu <<'SCRIPT'
#!/usr/bin/env bash
[[ $* == *-incoming* ]] && start=restore || start=boot
echo "$start" >>"${0%/*}/starts"
[[ $start == restore && -e ${0%/*}/refuse ]] ||
    exec qemu-system-x86_64 "$@" -trace runstate_set -trace migrate_set_state -D "${0%/*}/$start.trace"
SCRIPT
chmod +x qemu
program crash.prog <<<$'open event=e0 attr type=SOFTWARE\npanic'
repro=("$PERFUZZ" repro crash.prog --kernel "$KERNEL" --qemu "$PWD/qemu")

expect_exit 1 "${repro[@]}" --runs 5
expect_text stdout '(5 of 5)'
expect_equal "$(xargs <starts)" 'boot boot restore restore restore'
# QEMU itself says that the guest stood still before it was saved.
expect_equal "$(grep -oE 'new_state .*paused|new state setup' boot.trace | awk '{print $NF}' | tr -d '(' | xargs)" 'paused setup'

rm starts && touch refuse
expect_exit 1 "${repro[@]}" --runs 3
expect_text stdout '(3 of 3)'
expect_equal "$(xargs <starts)" 'boot boot restore boot'

rm starts refuse
mkdir corpus && cp crash.prog corpus/a.prog && sed 's/e0/e1/' crash.prog >corpus/b.prog
expect_exit 1 fuzz --qemu "$PWD/qemu" --corpus corpus --time 3 --no-minimize
expect_equal "$(head -n 3 starts | xargs)" 'boot restore restore'
expect_text perfuzz-out/findings/*/repeats/2/console.log 'Linux version'
