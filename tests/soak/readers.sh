#!/usr/bin/env bash
# The kernel's own reader of KTAP, and a reader of JUnit, count what repro has printed as repro does.
# shellcheck source=tests/soak/fake.sh
source "$(dirname "$0")/fake.sh"
need junitparser
kunit=${PERFUZZ_COVERAGE_KERNEL:-}
kunit=${kunit%/*}/source/tools/testing/kunit/kunit.py
[[ -x $kunit ]] || skip "PERFUZZ_COVERAGE_KERNEL names no image with its source; scripts/test --all sets it"

program $'set/a <&"\xff\x01# SKIP.prog' <<<'open event=e0 attr type=SOFTWARE'
program set/b.prog <<<panic
program set/c.prog <<<'open event=e0 attr type=SOFTWARE config=DUMMY'

expect_exit 1 "$PERFUZZ" repro set "${FAKE[@]}"
mv stdout results.ktap
PYTHONDONTWRITEBYTECODE=1 expect_exit 1 "$kunit" parse "$PWD/results.ktap"
expect_text stdout 'Ran 3 tests: passed: 2, failed: 1'
expect_no_text stdout ERROR

expect_exit 1 "$PERFUZZ" repro set "${FAKE[@]}" --format junit
mv stdout results.xml
# It counts the cases afresh.
expect_exit 0 junitparser merge results.xml merged.xml
expect_text merged.xml '<testsuites tests="3" failures="1" errors="0" skipped="0"'
expect_text results.xml '<failure message="panic: '

expect_exit 125 "$PERFUZZ" repro missing "${FAKE[@]}" --format junit
mv stdout results.xml
expect_exit 0 junitparser merge results.xml merged.xml
expect_text merged.xml 'errors="1"'
