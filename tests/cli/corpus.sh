#!/usr/bin/env bash
# perfuzz corpus merge and import.
# shellcheck source=tests/support/test.sh
source "$(dirname "$0")/../support/test.sh"

"$PERFUZZ" prog gen --seed 1 --count 5 --out five
"$PERFUZZ" prog gen --seed 1 --count 8 --out eight
sed -i 's/$/\r/' eight/*
expect_exit 0 "$PERFUZZ" corpus merge all five eight
expect_text stdout '8 added, 5 there already'

# A bad program is named, and costs the others nothing.
echo nonsense >five/bad.prog
expect_exit 1 "$PERFUZZ" corpus merge other five
expect_text stderr 'five/bad.prog: line 1'
expect_text stdout '5 added'

"$PERFUZZ" data gen --seed 3 --out made && mv made/* recording
expect_exit 0 "$PERFUZZ" corpus import imported recording "$SOURCE_DIR"/corpus/data/*.data
expect_exit 0 "$PERFUZZ" prog print imported/*.prog
expect_text stdout 'config=CPU_CLOCK'
expect_text stdout 'consume ring=r0'
expect_exit 0 "$PERFUZZ" corpus import imported recording
expect_text stdout ' 0 added'
expect_exit 1 "$PERFUZZ" corpus import imported five/bad.prog
