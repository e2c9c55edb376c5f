#!/usr/bin/env bash
# A folder that is replayed in batches, on several guests, still gives each program its own result.
# shellcheck source=tests/soak/fake.sh
source "$(dirname "$0")/fake.sh"

for number in {100..299}; do program "set/$number.prog" <<<'open event=e0 attr type=SOFTWARE'; done
echo 't0 sync close event=e12' >>set/140.prog
echo 't0 sync panic' | tee -a set/143.prog >>set/270.prog
echo 't0 sync close event=e12' >>set/210.prog

for jobs in 1 3; do
    expect_exit 1 "$PERFUZZ" repro set "${FAKE[@]:0:4}" --append fake.leaks --jobs "$jobs"
    expect_equal "$(grep -oE '^(not )?ok [0-9]+' stdout | grep -oE '[0-9]+' | xargs)" "$(seq 200 | xargs)"
    expect_equal "$(sed -nE 's|^not ok .* set/([0-9]+).prog # found: ([a-zA-Z]+).*|\1 \2|p' stdout | xargs)" \
        '140 ABI 143 panic 210 ABI 270 panic'
    expect_equal "$(grep -c '^not ok' stdout)" 4
done

expect_exit 1 "$PERFUZZ" repro set/140.prog "${FAKE[@]:0:4}" --append fake.leaks --json
expect_json stdout '.violation | .check == "leak-memory" and .seen == 3 and .relation == "==" and .expected == 0'

# A C file that fails on the healthy kernel too proves nothing.
need cc
CC=cc
program polls.prog <<<$'open event=e0 attr type=SOFTWARE\npoll event=e0'
fake_image healthy && fake_image faulty && echo fake.polls >>faulty
expect_exit 1 "$PERFUZZ" minimize polls.prog "${FAKE[@]}" --append fake.polls --healthy-kernel healthy --out proven
expect_text stdout 'repro.c confirmed'
expect_exit 1 "$PERFUZZ" minimize polls.prog "${FAKE[@]}" --append fake.polls --healthy-kernel faulty --out unproven
expect_text unproven/findings/*/report.txt 'did not pass on the healthy kernel'
expect_exit 125 "$PERFUZZ" minimize polls.prog "${FAKE[@]}" --healthy-kernel polls.prog
expect_text stderr 'not a Linux kernel image'

# A fault that needs the events that a campaign holds gets them as operations.
CC=false
expect_exit 1 fuzz --append fake.needs-held --out raw --first --no-minimize
expect_exit 1 "$PERFUZZ" repro raw/findings/* "${FAKE[@]:0:4}"
expect_exit 0 "$PERFUZZ" repro set/10?.prog "${FAKE[@]:0:4}" --append fake.needs-held
expect_exit 1 fuzz --append fake.needs-held --out held --first
expect_json held/summary.json '.findings[0].repro | .state == "minimized" and .operations == 2'
