#!/usr/bin/env bash
# The field and the operation of docs/extending.md work with no other change.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/../guest/guest.sh"
# shellcheck source=tests/manual/manual.sh
source "$SOURCE_DIR/tests/manual/manual.sh"
need cmake cc

# add_row MACRO FILE: after the last such row.
add_row() {
    local row
    row=$(blocks docs/extending.md diff | sed -n "s/^+\($1(\)/\1/p")
    tac "$2" | awk -v row="$row" -v start="^$1\\\\(" '!done && $0 ~ start { print row; done = 1 } 1' | tac >edited
    mv edited "$2"
}
copy_checkout tree
add_row PFZ_FIELD tree/include/perfuzz/attr_fields.def
add_row CALL tree/src/common/prog/ops.def
blocks docs/extending.md c >tree/src/guest/runtime/sync_ring.h
export CCACHE_BASEDIR=$SCRATCH/tree
expect_exit 0 cmake -S tree -B tree/build -DPERFUZZ_TESTS=OFF -DPERFUZZ_WERROR=ON -DPERFUZZ_ARM64_CC=OFF -DCMAKE_BUILD_TYPE=None
expect_exit 0 cmake --build tree/build --target perfuzz --parallel 2
PERFUZZ=$SCRATCH/tree/build/perfuzz

expect_equal "$("$PERFUZZ" attr encode <<<'config5=0x12' | tail -c 17)" 1200000000000000
expect_exit 0 "$PERFUZZ" attr gen --count 2000 --format text
expect_text stdout ' config5=0x'
expect_exit 0 "$PERFUZZ" prog gen --count 300
expect_text stdout ' msync ring='

program new.prog <<'P'
open event=e0 attr type=SOFTWARE config=DUMMY
open event=e1 attr type=SOFTWARE config=DUMMY config5=1
msync ring=r0
mmap ring=r0 event=e0 pages=2
msync ring=r0 on=no
msync ring=r0
P
expect_exit 0 "$PERFUZZ" repro -v new.prog --kernel "$KERNEL"
expect_equal "$(grep -E 'config5|msync' stdout | grep -oE '\b(ok|E[0-9A-Z]+)$' | xargs)" 'E2BIG ENXIO ok EINVAL'
expect_exit 0 "$PERFUZZ" to-c new.prog -o new.c
expect_text new.c 'sync_ring(r0.start, r0.size, 0)'
expect_text new.c '/* config5 */'
expect_exit 0 cc -Wall -Wextra -Werror new.c -o new
