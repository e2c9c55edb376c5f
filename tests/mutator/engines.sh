#!/usr/bin/env bash
# scripts/fuzz-parser passes sound code and reports a planted bug, with each engine.

# shellcheck source=tests/support/test.sh
source "$(dirname "$0")/../support/test.sh"
need cmake make clang llvm-symbolizer afl-fuzz afl-clang-fast
compgen -G "$(clang -print-runtime-dir)/libclang_rt.fuzzer*" >/dev/null || skip "libFuzzer is not installed"

mkdir tree seeds
cp -r "$SOURCE_DIR"/{CMakeLists.txt,fuzz,include,scripts,src} tree
echo 'type=1' >seeds/one
unset PERFUZZ_FUZZ_BUILD
fuzz=(tree/scripts/fuzz-parser --harness report --seeds seeds)

expect_exit 2 "${fuzz[@]}" --engine honggfuzz
expect_exit 2 "${fuzz[@]}" --time 0
expect_exit 2 "${fuzz[@]}" --harness absent
expect_exit 125 "${fuzz[@]}" --reproduce absent
mkdir -p mine/report && echo notes >mine/report/libfuzzer.log
expect_exit 125 "${fuzz[@]}" --out mine
expect_text stderr 'mine/report/libfuzzer.log is not from this script'
expect_text mine/report/libfuzzer.log notes

for engine in libfuzzer afl; do
    expect_exit 0 "${fuzz[@]}" --engine "$engine" --time 1 --out "sound-$engine"
    grep -qE '^report: [1-9][0-9]* executions .* coverage [1-9][0-9]* of [0-9]+ edges, 0 findings' stdout ||
        fail "no figures from $engine"
done

# Any text with a # in it now reads one byte past its end.
sed -i '/^bool report_find(/,/^{/s/^{/{ if (pfz_span_find(console, "#") != SIZE_MAX \&\& console.data[console.size]) return false;/' \
    tree/src/kernel/console/report.c
for engine in afl libfuzzer; do
    expect_exit 1 "${fuzz[@]}" --engine "$engine" --time 100 --out "planted-$engine"
    grep -q 'FOUND AddressSanitizer: .* in report_find' stdout || fail "$engine missed it"
done

finding=$(find planted-libfuzzer/report/findings -type f ! -name '*.txt' | head -n 1)
expect_exit 1 tree/scripts/fuzz-parser --reproduce "$finding"
expect_text stdout "heap-buffer-overflow"
echo "a long line with a # in it" >seeds/two
echo notes >seeds/two.min
expect_exit 125 "${fuzz[@]}" --minimize seeds/two --time 2
expect_text seeds/two.min notes
ln -f seeds/two seeds/two.min
expect_exit 0 "${fuzz[@]}" --minimize seeds/two --time 2
expect_text seeds/two 'a long line'
(($(wc -c <seeds/two.min) < $(wc -c <seeds/two))) || fail "the input is no smaller"

# AFL++ itself would skip a seed that crashes.
expect_exit 1 "${fuzz[@]}" --engine afl --time 1 --out seeded
