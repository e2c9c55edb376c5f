# shellcheck shell=bash
# Sourced by the scripts that fuzz parsers: the harnesses, their builds and their inputs.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

FUZZ_BUILD=${PERFUZZ_FUZZ_BUILD:-$ROOT/build-fuzz}
mapfile -t HARNESSES < <(sed -n 's/^pfz_harness(\([a-z]*\).*/\1/p' "$ROOT/fuzz/harness/CMakeLists.txt")

export ASAN_OPTIONS=handle_abort=1:detect_leaks=1:allocator_may_return_null=0
export UBSAN_OPTIONS=print_stacktrace=1
# While an engine runs, speed counts for more than where memory was allocated: replay tells that.
# LeakSanitizer needs two frames of it.
export FAST_ASAN_OPTIONS=malloc_context_size=2:quarantine_size_mb=1:thread_local_quarantine_size_kb=64:max_malloc_fill_size=0
# The symbolizer would otherwise ask a server about every library.
export DEBUGINFOD_URLS=

# choose_harnesses NAME[,NAME...]|all: sets the array `chosen`.
choose_harnesses() {
    local name
    IFS=, read -ra chosen <<<"$1"
    [[ $1 != all ]] || chosen=("${HARNESSES[@]}")
    ((${#chosen[@]})) || usage_error "--harness needs a name"
    for name in "${chosen[@]}"; do
        [[ $name =~ ^[a-z]+$ && " ${HARNESSES[*]} " == *" $name "* ]] ||
            usage_error "no harness is called '$name'; there are: ${HARNESSES[*]}"
    done
}

# require_count OPTION VALUE
require_count() {
    [[ $2 =~ ^[1-9][0-9]{0,8}$ ]] || usage_error "$1 takes a whole number from 1, not '$2'"
}

# Whether the harness reads perf.data, and so is driven by the mutator.
takes_perf_data() {
    grep -q "^pfz_harness($1 PERF_DATA" "$ROOT/fuzz/harness/CMakeLists.txt"
}

# Prints the name of a harness's libFuzzer program that has no mutator.
plain_program() {
    if takes_perf_data "$1"; then echo "fuzz-$1-plain"; else echo "fuzz-$1"; fi
}

# Prints the folders that hold a harness's committed inputs.
committed_inputs() {
    local folder
    for folder in "$ROOT/corpus/seeds/$1" "$ROOT/corpus/regressions/$1"; do
        [[ ! -d $folder ]] || echo "$folder"
    done
}

# need_fuzz_tools [afl]: installs what is missing.
need_fuzz_tools() {
    local runtime
    runtime=$(clang -print-runtime-dir 2>/dev/null) || true
    if ! hash cmake make llvm-symbolizer 2>/dev/null || ! compgen -G "$runtime/libclang_rt.fuzzer*" >/dev/null; then
        install_packages cmake make clang libclang-rt-dev llvm g++
    fi
    [[ ${1:-} != afl ]] || hash afl-fuzz afl-clang-fast 2>/dev/null || install_packages afl++
}

# build_fuzz tools|libfuzzer|stock|afl|coverage TARGET...: builds in that folder of $FUZZ_BUILD.
# "stock" is libFuzzer with all of its usual instrumentation.
build_fuzz() {
    local kind=$1 folder=$FUZZ_BUILD/$1 options=(-DCMAKE_C_COMPILER=clang)
    local coverage=-fsanitize=fuzzer-no-link lean=-fno-sanitize-coverage=trace-cmp,stack-depth,indirect-calls
    shift
    # Not position-independent: clang 14's ASan dies at random where addresses have 32 random bits.
    local sanitized=(-DPERFUZZ_SANITIZE=ON -DPERFUZZ_FUZZ_ENGINE=-fsanitize=fuzzer
        -DCMAKE_EXE_LINKER_FLAGS=-no-pie "-DCMAKE_C_FLAGS_RELWITHDEBINFO=-O2 -g")
    case $kind in
    libfuzzer | stock)
        # Tracing comparisons costs most of the time, and the dictionaries hold what it would find.
        [[ $kind == stock ]] || coverage+=" $lean"
        options+=("${sanitized[@]}" "-DCMAKE_C_FLAGS=$coverage"
            "-DPERFUZZ_FUZZ_MUTATOR=$FUZZ_BUILD/tools/fuzz/libperfuzz-libfuzzer-mutator.a")
        ;;
    afl) options=("${sanitized[@]}" -DCMAKE_C_COMPILER=afl-clang-fast) ;;
    coverage)
        # Unoptimised, so that each branch of the source is an edge to libFuzzer too.
        options+=(-DCMAKE_BUILD_TYPE=Debug -DPERFUZZ_FUZZ_ENGINE=-fsanitize=fuzzer
            "-DCMAKE_C_FLAGS=$coverage $lean -fsanitize-coverage=no-prune -fprofile-instr-generate -fcoverage-mapping")
        ;;
    esac
    mkdir -p "$folder" || die "cannot create $folder"
    say "building $* in ${folder#"$PWD"/}"
    if ! (
        unset CFLAGS CXX LDFLAGS LIB_FUZZING_ENGINE
        export AFL_QUIET=1
        flock 9 && cmake -S "$ROOT" -B "$folder" -DPERFUZZ_TESTS=OFF "${options[@]}" &&
            cmake --build "$folder" --parallel "$(nproc)" --target "$@"
    ) >"$folder/build.log" 2>&1 9>"$folder/build.lock"; then
        tail -n 60 "$folder/build.log" >&2
        die "the build failed; its log is $folder/build.log"
    fi
}

# build_engine libfuzzer|afl HARNESS...: all that fuzzing those harnesses takes.
build_engine() {
    local engine=$1 name tools=(fuzz-dictionary) targets=()
    shift
    need_fuzz_tools "$engine"
    for name; do
        targets+=("fuzz-$name" "replay-$name")
        takes_perf_data "$name" || continue
        tools=(fuzz-dictionary "$engine-mutator")
        [[ $engine == afl ]] || targets+=("fuzz-$name-plain")
    done
    build_fuzz tools "${tools[@]}"
    build_fuzz "$engine" "${targets[@]}"
    for name; do
        "$FUZZ_BUILD/tools/fuzz/fuzz-dictionary" "$name" "$FUZZ_BUILD/tools/$name.dict" ||
            die "cannot write the dictionary"
    done
}

# count_edges PROGRAM FOLDER...: prints "REACHED TOTAL" for the inputs, from a libFuzzer program.
count_edges() {
    "$1" -runs=0 -max_len=1048576 -exact_artifact_path=/dev/null "${@:2}" 2>&1 | awk '
        /Loaded .* PC tables/ { total = substr($6, 2) }
        $2 == "INITED" { reached = $4 }
        END { print reached + 0, total + 0 }'
}
