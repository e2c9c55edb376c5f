#!/usr/bin/env bash
# The two mutator libraries find a bug in a target that knows nothing of this project.

# shellcheck source=tests/support/test.sh
source "$(dirname "$0")/../support/test.sh"
need clang afl-fuzz afl-clang-fast nm
source=$SOURCE_DIR/tests/mutator/foreign_target.c
archive=$BUILD_DIR/fuzz/libperfuzz-libfuzzer-mutator.a
library=$BUILD_DIR/fuzz/libperfuzz-afl-mutator.so
compgen -G "$(clang -print-runtime-dir)/libclang_rt.fuzzer*" >/dev/null || skip "libFuzzer is not installed"

expect_equal "$(nm -g --defined-only -j "$archive" | grep -v '^$\|:' | xargs)" "LLVMFuzzerCustomCrossOver LLVMFuzzerCustomMutator"
expect_equal "$(nm -D --defined-only -j "$library" | grep -cv '^afl_custom_')" 0
mkdir seeds
cp "$SOURCE_DIR/corpus/minimal.data" seeds

expect_exit 0 clang -fsanitize=fuzzer "$source" -Wl,-u,LLVMFuzzerCustomMutator "$archive" -o with-libfuzzer
expect_exit 77 ./with-libfuzzer -seed=1 -runs=50000 -max_len=4096 "$(mktemp -dp .)" seeds
expect_text stderr "deadly signal"

expect_exit 0 afl-clang-fast -fsanitize=fuzzer "$source" -o with-afl
expect_exit 0 env -u ASAN_OPTIONS -u UBSAN_OPTIONS AFL_CUSTOM_MUTATOR_LIBRARY="$library" AFL_CUSTOM_MUTATOR_ONLY=1 \
    AFL_DISABLE_TRIM=1 AFL_BENCH_UNTIL_CRASH=1 AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1 AFL_SKIP_CPUFREQ=1 \
    AFL_NO_AFFINITY=1 AFL_NO_UI=1 afl-fuzz -s 1 -E 200000 -G 4096 -i seeds -o afl -- ./with-afl
compgen -G 'afl/default/crashes/id:*' >/dev/null || fail "AFL++ found nothing"
