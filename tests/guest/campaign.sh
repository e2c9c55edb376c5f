#!/usr/bin/env bash
# A campaign: several guests, resuming, an ordinary user, and a kernel that refuses everything.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/guest.sh"

fuzz --jobs 2 --seed 1 >log 2>&1 &
eventually has_run perfuzz-out 200
eventually jq -e '.boots >= 2' perfuzz-out/summary.json
expect_exit 125 fuzz
expect_text stderr 'another campaign is running here'
kill -INT $!
wait $! || fail "exit code $?: $(cat log)"
expect_text log '% accepted)'
expect_no_text log $'\033'
expect_json perfuzz-out/summary.json '.running == false and .findings == [] and .corpus > 0'
expect_json perfuzz-out/summary.json '.opens_ok >= .opens / 2 and .rings_holding.SAMPLE > 0'
expect_json perfuzz-out/summary.json \
    '[.modes.counting, .modes.sampling, .modes."system-wide"] | all(.opens_ok >= 0.9 * .opens)'

programs=$(jq .programs perfuzz-out/summary.json)
ls perfuzz-out/corpus >before
expect_exit 0 fuzz --time 2
expect_json perfuzz-out/summary.json ".boots >= 3 and .programs > $programs"
while read -r name; do [[ -f perfuzz-out/corpus/$name ]] || fail "$name is lost"; done <before

expect_exit 0 fuzz --out nobody --user nobody --time 2 --seed 1
expect_json nobody/summary.json '.opens_ok > 0 and (.pmus.kprobe.opens_ok // 0) == 0'
expect_exit 125 fuzz --out closed --user nobody --paranoid 3 --time 2
expect_text stderr 'try --paranoid 2'
