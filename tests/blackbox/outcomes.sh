#!/usr/bin/env bash
# What data fuzz counts as a finding, and what it says about a run that tested little.
# shellcheck disable=SC2016

# shellcheck source=tests/support/test.sh
source "$(dirname "$0")/../support/test.sh"

# fuzz EXIT_CODE SCRIPT: the script runs after the input is read.
fuzz() {
    expect_exit "$1" "$PERFUZZ" data fuzz --runs 3 --timeout 1 --shrink-time 0 --out out -- sh -c "cat; $2"
}

# A SIGKILL is a crash, also behind a shell. A helper's is not, nor is a mere exit code.
fuzz 1 'kill -KILL $$'
expect_text out/summary.json '"title":"SIGKILL"'
expect_text stderr 'failed on every well-formed file (SIGKILL)'
fuzz 1 'sh -c "kill -KILL \$\$"; exit $?'
fuzz 125 'sh -c "kill -KILL \$\$"; exit 1'
fuzz 125 'exit 137'

# The findings of those first two runs are kept apart.
[[ ! -e out/findings ]] || fail "old findings pass for new ones"
expect_equal "$(echo out/earlier/*)" "out/earlier/1 out/earlier/2"
expect_text out/earlier/2/summary.json '"title":"SIGKILL"'
expect_text out/earlier/1/findings/sigkill-*/report.txt SIGKILL

# What happens once is the machine's doing.
fuzz 0 'if mkdir stalled; then sleep 30; fi'
expect_text out/summary.json '"hangs":0,'
expect_text out/summary.json '"unconfirmed":1,'
fuzz 0 'if mkdir killed; then kill -KILL $$; fi'
expect_text stderr 'not when tried again: 1'

# A finding does not hide that nothing was accepted.
fuzz 1 'if mkdir crashed; then kill -SEGV $$; fi; echo "bad option" >&2; exit 3'
expect_text stderr 'refused or failed on every well-formed file (exit code 3: bad option)'
