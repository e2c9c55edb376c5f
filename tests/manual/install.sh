#!/usr/bin/env bash
# The README and the pages on installing and on the library, in a copy of the checkout. Then that is
# deleted, and what was installed and packaged must work from anywhere.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/../guest/guest.sh"
# shellcheck source=tests/manual/manual.sh
source "$SOURCE_DIR/tests/manual/manual.sh"
need cmake cpack cc c++ git pkg-config dpkg-deb dpkg-shlibdeps file readelf nm

export PERFUZZ_CACHE=${PERFUZZ_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/perfuzz} CCACHE_BASEDIR=$SCRATCH/checkout
export HOME=$SCRATCH/home PATH=$SCRATCH/home/.local/bin:$PATH
copy_checkout checkout
git init -q -b main checkout && git -C checkout add . &&
    git -C checkout -c user.name=test -c user.email=test@example.org commit -qm copy
git clone -q --bare checkout perfuzz.git
cd checkout
mkdir -p arch/x86/boot
cp "$KERNEL" arch/x86/boot/bzImage
cp corpus/data/lbr.data perf.data
run_page docs/install.md
run_page README.md
mv perf.data build/packages ..
cd ..
rm -rf checkout

# The three trees, each in a place that it was not made for.
odd="$SCRATCH/a b,c"
mkdir "$odd"
cp -a home/.local "$odd/installed"
dpkg-deb -x packages/perfuzz_*.deb "$odd/deb"
tar -xzf packages/perfuzz-*.tar.gz -C "$odd"
expect_exit 0 dpkg-deb -f packages/perfuzz_*.deb Depends
grep -qxE 'libc6 \(>= [0-9.]+\)' stdout || fail "the package needs more than libc"
for prefix in "$odd"/{installed,deb/usr,perfuzz-*}; do
    for name in corpus data-seeds known-bugs scripts afl-mutator libfuzzer-mutator; do
        [[ $("$prefix/bin/perfuzz" path "$name") == "$prefix"/* ]] || fail "$prefix lacks $name"
    done
    [[ -f $prefix/share/man/man1/perfuzz.1 && -f $prefix/share/bash-completion/completions/perfuzz ]] || fail "$prefix lacks a page"
    expect_exit 0 "$prefix/share/perfuzz/scripts/build-kernel" --help
    cp "$KERNEL" "$prefix/kernel, copied"
    expect_exit 0 "$prefix/bin/perfuzz" fuzz --kernel "$prefix/kernel, copied" --out "$prefix/out" --time 1 --seed-corpus \
        --ignore "$prefix/share/perfuzz/known-bugs.txt"
    expect_json "$prefix/out/summary.json" '.modes.corpus.opens_ok > 0'
done

# counts_samples PROGRAM: the manual's example, however it was linked.
counts_samples() {
    expect_equal "$("$1" perf.data | grep -c ' at ')" "$(perfuzz data stats --json perf.data | jq .samples)"
}
is_shared() {
    readelf -d "$1" | grep -F '[libperfuzz.so.0]' >/dev/null
}
libraries=("$HOME"/.local/lib*)
export PKG_CONFIG_PATH=${libraries[0]}/pkgconfig LD_LIBRARY_PATH=${libraries[0]}
blocks docs/library.md c | sed '/^}/q' >example.c
run_page docs/library.md
counts_samples ./example
is_shared example || fail "pkg-config did not give the shared library"
read -ra flags < <(pkg-config --static --cflags --libs perfuzz)
expect_exit 0 cc -static example.c "${flags[@]}" -o static
counts_samples ./static
expect_equal "perfuzz $(pkg-config --modversion perfuzz)" "$(perfuzz --version)"

for header in home/.local/include/perfuzz/*.h; do
    for compiler in 'cc -std=c11 -x c' 'c++ -std=c++11 -x c++'; do
        # shellcheck disable=SC2086 # the compiler and its options
        expect_exit 0 $compiler -Wall -Wextra -Wpedantic -Werror -fsyntax-only "${flags[0]}" - <<<"#include <perfuzz/${header##*/}>"
    done
done
expect_exit 0 c++ -std=c++20 -x c++ example.c "${flags[@]}" -o from-c++
counts_samples ./from-c++
unset LD_LIBRARY_PATH

# with_cmake FOLDER LINES CMAKE_OPTION: the lines come before the program.
with_cmake() {
    mkdir "$1" && cp example.c "$1"
    printf '%s\n' 'cmake_minimum_required(VERSION 3.18)' 'project(outside C)' "$2" \
        'add_executable(shared example.c)' 'target_link_libraries(shared PRIVATE perfuzz::shared)' >"$1/CMakeLists.txt"
    expect_exit 0 cmake -S "$1" -B "$1/build" "$3"
    expect_exit 0 env "CCACHE_BASEDIR=$SCRATCH/$1" cmake --build "$1/build" --parallel 2
    counts_samples "$1/build/example"
    counts_samples "$1/build/shared"
    if is_shared "$1/build/example" || ! is_shared "$1/build/shared"; then fail "the targets are mixed up"; fi
}
mv home/.local moved
PATH=$SCRATCH/moved/bin:$PATH
blocks docs/library.md cmake >lines
with_cmake found "$(head -n 3 lines)" "-DCMAKE_PREFIX_PATH=$SCRATCH/moved"
with_cmake fetched "$(tail -n +4 lines && sed -n 2,3p lines)" "-DPERFUZZ_URL=file://$SCRATCH/perfuzz.git"
expect_exit 0 env LDFLAGS=-static cmake -S fetched/build/_deps/perfuzz-src -B all-static -DPERFUZZ_TOOL=OFF -DPERFUZZ_TESTS=OFF
grep -qx PERFUZZ_SHARED:BOOL=OFF all-static/CMakeCache.txt || fail "a static build would link a shared library"
[[ -z $(find fetched/build -name perfuzz -type f) ]] || fail "FetchContent built the command too"
