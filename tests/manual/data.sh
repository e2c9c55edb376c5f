#!/usr/bin/env bash
# The pages on attrs, perf.data files and parsers, and those on benchmarks.
# shellcheck source=tests/support/test.sh
source "$(dirname "$0")/../support/test.sh"
# shellcheck source=tests/manual/manual.sh
source "$SOURCE_DIR/tests/manual/manual.sh"
need perf cc clang cmake afl-fuzz afl-clang-fast
compgen -G "$(clang -print-runtime-dir)/libclang_rt.fuzzer*" >/dev/null || skip "libFuzzer is not installed"

use_built_command
copy_checkout tree
cd tree
export CCACHE_BASEDIR=$PWD
cc -x c - -o program <<<'int main(void) { for (volatile int i = 0; i < 20000000; i++) {} }'
perf record -e cpu-clock:u -o probe.data ./program >/dev/null 2>&1 || skip "perf cannot record here"
cat >target.c <<'C'
#include <stddef.h>
int LLVMFuzzerTestOneInput(const char *data, size_t size) { static volatile int seen; if (size && *data == 'P') seen++; return 0; }
C
unset ASAN_OPTIONS UBSAN_OPTIONS PERFUZZ_FUZZ_BUILD
export AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1 AFL_SKIP_CPUFREQ=1 AFL_NO_AFFINITY=1 AFL_NO_UI=1
# A perf that hangs would be shrunk for long after the time is up.
stand_in "$SCRATCH/bin/perf" <<<"exec timeout 2 $(command -v perf) \"\$@\""

run_page docs/export.md
expect_text stacks.folded program
run_page docs/data-commands.md
run_page docs/attrs.md
run_page docs/fuzz-parsers.md
run_page docs/data-benchmark.md
run_page docs/kernel-benchmark.md
run_page docs/parser-benchmark.md
run_page docs/soak.md
blocks docs/programs.md text >example.prog
expect_exit 0 perfuzz prog print example.prog
