#!/usr/bin/env bash
# kill -9 of perfuzz or of QEMU at 50 random moments loses and tears nothing, and the campaign resumes.
# shellcheck source=tests/soak/fake.sh
source "$(dirname "$0")/fake.sh"
need pgrep

expect_exit 0 "$SOURCE_DIR/scripts/soak" kills --kernel image --seconds 0.4 --out out -- "${FAKE[@]:2}" --append fake.crash
grep -qE '^[0-9]+ kills of perfuzz and [1-9][0-9]* of QEMU lost none of [1-9][0-9]* programs and [12] findings' stdout ||
    fail "the kills met too little"

# What a killed writer left is swept away once it is old. Another campaign may be writing a new one.
left=(out/campaign/{,corpus/,findings/}.partial-1-1)
touch -d '2 hours ago' "${left[@]}"
touch out/campaign/corpus/.partial-2-2
expect_exit 0 fuzz --out out/campaign --time 1 --no-minimize
expect_equal "$(find out/campaign -name '.partial-[12]-[12]')" out/campaign/corpus/.partial-2-2
