# shellcheck shell=bash
# What the benchmarks of the kernel fuzzer share. Their guests are always emulated.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
export PERFUZZ_ACCEL=tcg
parallel=1

# enter FOLDER [PACKAGE...]: goes there, with a copy of the command, so that building again disturbs no run.
enter() {
    install_packages gcc libc6-dev make cmake qemu-system-x86 jq "${@:2}"
    build "$ROOT/build-bench" --target perfuzz -DCMAKE_BUILD_TYPE=RelWithDebInfo
    mkdir -p "$1" && cd "$1" && install "$ROOT/build-bench/perfuzz" perfuzz
}

# start NAME COMMAND...: runs it in the background, once there is room, with NAME removed first.
start() {
    while (($(jobs -pr | wc -l) >= parallel)); do wait -n || true; done
    say "running $1"
    rm -rf "$1"
    "${@:2}" >"$1.log" 2>&1 </dev/null &
}

build_release() {
    mkdir -p release
    git -C "$ROOT" archive 363c021 | tar -x -C release
    # It counts no operations, so they go into a counter that these runs do not use.
    sed -i 's/totals->programs++;/& totals->in_focus += program->count;/' release/src/campaign/stats.c
    { cmake -S release -B release/build -DPERFUZZ_TESTS=OFF && make -C release/build -j "$(nproc)" perfuzz; } >release.log 2>&1 ||
        die "the release did not build: see $PWD/release.log"
}
