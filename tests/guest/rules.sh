#!/usr/bin/env bash
# The kernel refuses each attr that breaks a rule, with the errno that `attr check` names.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/guest.sh"

# Software events alone, cut to the fields that this kernel is sure to have. A breakpoint's or a
# dynamic PMU's numbers are made up.
"$PERFUZZ" attr gen --seed 1 --count 6000 --mode broken-rule | grep '^type=SOFTWARE' | grep -v 'bytes@1[3-7][0-9]=' |
    sed -E 's/ (defer_[a-z]*|aux_(start_paused|pause|resume)|config[34]|sample_simd[a-z_]*)=[^ ]*//g' >attrs
"$PERFUZZ" attr check attrs >verdicts || true
paste -d '\t' verdicts attrs | grep -v '^ok' | awk 'seen[$2]++ < 8' >cases
cut -f 2 cases | sed 's/^/open event=e0 attr /' | program rules.prog
echo 't0 sync open event=e0 attr type=SOFTWARE config=DUMMY' >>rules.prog

expect_exit 0 "$PERFUZZ" repro rules.prog --kernel "$KERNEL" -v
sed -n 's/^t0 .* # //p' stdout | head -n -1 | paste -d ' ' - cases | awk '$1 != $2' >wrong
[[ ! -s wrong ]] || fail "the kernel's errno, and then ours: $(cat wrong)"
rules=$(cut -d ' ' -f 2 cases | sort -u | wc -l)
((rules >= 24)) || fail "only $rules rules were tried"
