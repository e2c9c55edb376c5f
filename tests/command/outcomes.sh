#!/usr/bin/env bash
# What data fuzz counts as a finding, and what it says about a run that tested little.
# shellcheck disable=SC2016

# shellcheck source=tests/support/test.sh
source "$(dirname "$0")/../support/test.sh"

# fuzz EXIT_CODE SCRIPT: the script runs after the input is read.
fuzz() {
    expect_exit "$1" "$PERFUZZ" data fuzz --seed 1 --runs 20 --timeout 1 --shrink-time 0 --out out -- sh -c "cat; $2"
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

# A kernel's findings and the user's files stay where they are.
mkdir out/findings && cp -r "$SOURCE_DIR"/corpus/version-1/findings/panic-* out/findings/kernel
echo mine >out/findings/notes
for _ in 1 2; do fuzz 1 'kill -KILL $$'; done
expect_equal "$(cd out/findings && echo kernel* notes*) $(cd out/earlier/3/findings && echo ./*-*)" \
    "kernel notes $(cd out/findings && echo ./sigkill-*)"
expect_equal "$(find out/earlier/3/findings -mindepth 1 -maxdepth 1 | wc -l)" 1

# A failure that was not judged is no pass: one before any input was read, or one not tried again.
expect_exit 125 "$PERFUZZ" data fuzz --seed 1 --runs 30 -- sh -c 'if mkdir early; then kill -SEGV $$; fi; cat'
expect_text stderr '1 failure(s) of sh could not be judged'
expect_no_text stdout 'Nothing found'
"$PERFUZZ" data fuzz --seed 1 --time 0 --timeout 600 -- sh -c 'cat; echo >>count
    case $(wc -l <count) in 30) kill -KILL $$ ;; 31) touch again; sleep 600 ;; esac' >stdout 2>stderr &
until [[ -e again ]]; do
    kill -0 $! || fail "it ended by itself"
    sleep 0.1
done
kill -TERM $!
wait $! && fail "it passed"
expect_equal $? 125
expect_text stderr 'could not be judged'

# A finding stands, even when the results cannot be printed.
expect_exit 1 bash -c '"$@" >/dev/full' - "$PERFUZZ" data fuzz --runs 1 --shrink-time 0 -- sh -c 'cat; kill -SEGV $$'

# What happens once is the machine's doing.
fuzz 0 'if mkdir stalled; then sleep 30; fi'
expect_text out/summary.json '"hangs":0,'
expect_text out/summary.json '"unconfirmed":1,'
fuzz 0 'if mkdir killed; then kill -KILL $$; fi'
expect_text stderr 'not when tried again: 1'

# A finding does not hide that nothing was accepted.
fuzz 1 'if mkdir crashed; then kill -SEGV $$; fi; echo "bad option" >&2; exit 3'
expect_text stderr 'refused or failed on every well-formed file (exit code 3: bad option)'
