#!/usr/bin/env bash
# The field and the operation of docs/extending.md work with no other change.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/../guest/guest.sh"
# shellcheck source=tests/manual/manual.sh
source "$SOURCE_DIR/tests/manual/manual.sh"
need cmake cc

# insert FILE PATTERN <TEXT: before the last line that matches.
insert() {
    local line
    line=$(grep -n -- "$2" "tree/$1" | tail -n 1)
    { head -n $((${line%%:*} - 1)) "tree/$1" && cat && echo && tail -n "+${line%%:*}" "tree/$1"; } >edited
    mv edited "tree/$1"
}
copy_checkout tree
blocks docs/extending.md diff | sed -n 's/^+PFZ_FIELD/PFZ_FIELD/p' | sed -i "$(grep -n '^PFZ_FIELD' tree/include/perfuzz/attr_fields.def |
    tail -n 1 | cut -d : -f 1)r /dev/stdin" tree/include/perfuzz/attr_fields.def
blocks docs/extending.md c | sed -n '/^static pid_t/,/^}/p' | insert src/guest/runtime/tasks.h '^#endif'
blocks docs/extending.md c | sed -n '/^static void step_/,/^}/p' | insert src/common/model/steps.c 'const steps'
blocks docs/extending.md c | sed -n '/^OP(/,/))$/p' | insert src/common/prog/ops.def '^#undef A$'
export CCACHE_BASEDIR=$SCRATCH/tree
expect_exit 0 cmake -S tree -B tree/build -DPERFUZZ_TESTS=OFF -DPERFUZZ_WERROR=ON -DPERFUZZ_ARM64_CC=OFF -DCMAKE_BUILD_TYPE=None
expect_exit 0 cmake --build tree/build --target perfuzz --parallel 2
PERFUZZ=$SCRATCH/tree/build/perfuzz

expect_equal "$("$PERFUZZ" attr encode <<<'config5=0x12' | tail -c 17)" 1200000000000000
expect_exit 0 "$PERFUZZ" attr gen --count 2000 --format text
expect_text stdout ' config5=0x'
expect_exit 0 "$PERFUZZ" prog gen --count 300
expect_text stdout ' daemon child='

program new.prog <<'P'
open event=e0 attr type=SOFTWARE config=DUMMY
open event=e1 attr type=SOFTWARE config=DUMMY config5=1
daemon child=t1
t1 sync read event=e0
read event=e0
P
expect_exit 0 "$PERFUZZ" repro -v new.prog --kernel "$KERNEL"
expect_equal "$(sed -nE 's/^t[01] .* # (ok|E[0-9A-Z]+).*/\1/p' stdout | xargs)" 'ok E2BIG ok EBADF ok'
expect_exit 0 "$PERFUZZ" to-c new.prog -o new.c
expect_text new.c 'start_with(fork_without_events, 1, t1)'
expect_text new.c '/* config5 */'
expect_exit 0 cc -Wall -Wextra -Werror -pthread new.c -o new
