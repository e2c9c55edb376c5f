# shellcheck shell=bash disable=SC2154,SC2034
# The engines, for scripts/fuzz-parser. Each fuzzes $name from the folders in $inputs into $work,
# passes what it finds to save_finding, and sets $executions, $edges and $total_edges.

engine_pids=()

stop_engines() {
    ((${#engine_pids[@]})) || return 0
    kill -TERM "${engine_pids[@]}" 2>/dev/null || true
    wait "${engine_pids[@]}" 2>/dev/null || true
}

# Returns the exit status of the last engine process that failed.
wait_for_engines() {
    local pid status=0
    for pid in "${engine_pids[@]}"; do
        wait "$pid" || status=$?
    done
    engine_pids=()
    return "$status"
}

fuzz_with_libfuzzer() {
    local program=$FUZZ_BUILD/libfuzzer/fuzz/fuzz-$name log=$work/libfuzzer.log status=0 input
    local artifacts=$scratch/artifacts-$name
    local options=(-max_total_time="$time" -max_len="$max_length" -timeout=10 -report_slow_units=60
        -print_final_stats=1 -seed="${seed:-0}" -dict="$FUZZ_BUILD/tools/$name.dict"
        -artifact_prefix="$artifacts/" -entropic=0)
    ((jobs == 1)) || options+=(-fork="$jobs" -ignore_timeouts=0 -ignore_ooms=0)
    $mutator || program=${program%/*}/$(plain_program "$name")
    mkdir -p "$artifacts"
    ASAN_OPTIONS=$ASAN_OPTIONS:$FAST_ASAN_OPTIONS TMPDIR=$scratch "$program" "${options[@]}" "$work/corpus" "${inputs[@]}" >"$log" 2>&1 &
    engine_pids=($!)
    wait_for_engines || status=$?

    for input in "$artifacts"/*; do
        [[ -f $input ]] || continue
        if replay "$input"; then cp "$log" "$scratch/replay.log"; fi
        save_finding "$input" "$scratch/replay.log"
    done
    ((status == 0)) || [[ -n $(ls "$artifacts") ]] || die "libFuzzer failed with status $status; see $log"
    executions=$(awk '/^#[0-9]+/ { n = substr($1, 2) + 0 } /^stat::number_of_executed/ { n = $2 }
        END { printf "%.0f", n }' "$log")
    read -r edges total_edges < <(count_edges "$program" "$work/corpus" "${inputs[@]}")
}

# Gives AFL++ its one flat folder of seeds, of which none may be empty.
gather_afl_seeds() {
    local folder=$1 source
    mkdir -p "$folder"
    for source in "$work/corpus" "${inputs[@]}"; do
        find -L "$source" -type f -size +0 -exec cp --backup=numbered -t "$folder" {} +
    done
    [[ -n $(ls "$folder") ]] || echo >"$folder/newline"
}

start_afl() {
    local job role=(-M main)
    # The AFL_ settings do away with its demands on core_pattern, the CPU governor and free cores.
    local settings=(AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1 AFL_SKIP_CPUFREQ=1 AFL_NO_AFFINITY=1
        AFL_NO_UI=1 AFL_BENCH_UNTIL_CRASH=1 AFL_FAST_CAL=1 AFL_FORKSRV_INIT_TMOUT=60000
        "ASAN_OPTIONS=abort_on_error=1:symbolize=0:detect_leaks=0:$FAST_ASAN_OPTIONS"
        "UBSAN_OPTIONS=abort_on_error=1:symbolize=0")
    if $mutator && takes_perf_data "$name"; then
        # Trimming cuts bytes out blindly, which leaves offsets and sizes wrong.
        settings+=("AFL_CUSTOM_MUTATOR_LIBRARY=$FUZZ_BUILD/tools/fuzz/libperfuzz-afl-mutator.so" AFL_DISABLE_TRIM=1)
    fi
    : >"$work/afl.log"
    for ((job = 0; job < jobs; job++)); do
        ((job == 0)) || role=(-S "job$job")
        ((jobs > 1)) || role=()
        env "${settings[@]}" afl-fuzz -i "$1" -o "$2" "${role[@]}" -V "$time" -G "$max_length" \
            -m none -t 2000 -x "$FUZZ_BUILD/tools/$name.dict" ${seed:+-s $((seed + job))} \
            -- "$FUZZ_BUILD/afl/fuzz/fuzz-$name" >>"$work/afl.log" 2>&1 &
        engine_pids+=($!)
    done
}

fuzz_with_afl() {
    local state=$scratch/afl-$name status=0 input sum before=$found
    gather_afl_seeds "$state-seeds"
    start_afl "$state-seeds" "$state"
    wait_for_engines || status=$?

    # AFL++ exits 0 whatever it found, and a busy machine makes it see hangs: replay decides.
    for input in "$state"/*/{crashes,hangs}/id:*; do
        [[ -f $input ]] || continue
        if ! replay "$input"; then
            save_finding "$input" "$scratch/replay.log"
        elif [[ $input == */crashes/* ]]; then
            echo "SUMMARY: a crash under AFL++ that does not replay (${input##*/})" >"$scratch/replay.log"
            save_finding "$input" "$scratch/replay.log"
        fi
    done
    ((status == 0 || found > before)) || die "afl-fuzz failed with status $status; see $work/afl.log"

    mkdir -p "$state-new"
    while read -r sum input; do
        cp "$state/$input" "$state-new/$sum"
    done < <(cd "$state" && find . -path '*/queue/id:*' ! -name '*,orig:*' ! -name '*,sync:*' -type f -exec sha1sum {} +)
    check_inputs "$state-new"
    ((found > before)) || cp -r "$state-new/." "$work/corpus"
    read -r executions edges total_edges < <(cat "$state"/*/fuzzer_stats | awk '
        $1 == "execs_done" { executions += $3 }
        $1 == "edges_found" && $3 > edges { edges = $3 }
        $1 == "total_edges" { total = $3 }
        END { printf "%.0f %d %d\n", executions, edges, total }')
}
