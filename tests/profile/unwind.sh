#!/usr/bin/env bash
# Stacks of optimised programs, against perf script and against what the programs are known to do.
# shellcheck source=tests/interop/recording.sh
source "$(dirname "$0")/../interop/recording.sh"
# shellcheck source=scripts/lib/same-stacks.sh
source "$SOURCE_DIR/scripts/lib/same-stacks.sh"
need g++ c++filt aarch64-linux-gnu-gcc qemu-aarch64
need_recording
programs=$SOURCE_DIR/tests/profile/programs

# fold CALL_GRAPH COMMAND...
fold() {
    "${RECORD[@]}" -e cpu-clock:u --call-graph "$1" -o hot.data "${@:2}" 2>stderr || fail "perf record $*"
    expect_exit 0 "$PERFUZZ" data export --format folded --cost samples hot.data
}

# agrees CALL_GRAPH COMPILER SOURCE OPTION...: in a run this short, start-up is 2%, and perf names its labels otherwise.
agrees() {
    local same all
    "$2" -O2 "$programs/$3" "${@:4}" -pthread -o hot
    fold "$1" ./hot 80
    fold_with_perf "$PERF" hot.data >theirs
    same_stacks theirs stdout >differences
    read -r same all <differences
    ((all > 100 && 100 * same >= 95 * all)) || fail "$*: $(<differences)"
}

agrees fp cc hot.c -fno-omit-frame-pointer
agrees dwarf cc hot.c -fomit-frame-pointer
expect_text stdout ';main;work;ask_time;'
agrees dwarf g++ hot.cc -fomit-frame-pointer
expect_text stdout ';main;(anonymous namespace)::refuse;shapes::polygon<3>::area '

# Through a signal's frame and a realigned stack, in a program with no .eh_frame_hdr.
cat >handler.c <<'C'
#include <signal.h>
__attribute__((noinline)) void spin(volatile int *n) { while (++*n < 50000000) {} }
void handler(int number) { volatile int n[number] __attribute__((aligned(64))), m __attribute__((aligned(64))) = 0; *n = m; spin(n); *n = 0; }
int main(void) { signal(SIGUSR1, handler); return raise(SIGUSR1) != 0; }
C
cc -O2 -static -Wl,--no-eh-frame-hdr handler.c -o handler
fold dwarf,16384 ./handler
grep -qE '^handler;_start;.*;main;.*;__restore_rt;handler;spin [0-9]+$' stdout || fail "no whole stack"

for options in -fomit-frame-pointer '-fno-omit-frame-pointer -mbranch-protection=pac-ret'; do
    # shellcheck disable=SC2086 # several words
    aarch64-linux-gnu-gcc -O2 -static $options "$programs/stopped.c" -o stopped
    qemu-aarch64 -cpu max ./stopped
    "$BUILD_DIR/tests/profile/one_sample" arm64.data user "$PWD/stopped" 400000 0 0 registers stack
    expect_exit 0 "$PERFUZZ" data export --format folded --symfs / arm64.data
    grep -qE '^:1;_start;.*;main;wide;recurse;recurse;recurse;leaf 7$' stdout || fail "no whole stack with $options"
done
