# shellcheck shell=bash disable=SC2154,SC2034
# The engines, for scripts/fuzz-parser. Each fuzzes $name from the folders in $inputs into $work,
# passes what it finds to save_finding, and sets $executions, $edges and $total_edges.

engine_pids=() stop_signal=TERM

stop_engines() {
    local pid
    for pid in "${engine_pids[@]}"; do
        kill -"$stop_signal" "$pid" 2>/dev/null || true
    done
    for pid in "${engine_pids[@]}"; do
        while kill -0 "$pid" 2>/dev/null; do
            wait "$pid" 2>/dev/null || true
        done
    done
    engine_pids=()
}

# Waits for the first job to end, or for a signal, and stops the others. Returns that job's status.
wait_for_engines() {
    local pid status=0
    until $interrupted; do
        for pid in "${engine_pids[@]}"; do
            kill -0 "$pid" 2>/dev/null && continue
            wait "$pid" || status=$?
            break 2
        done
        sleep 0.2 || true
    done
    stop_engines
    ! $interrupted || status=0
    return "$status"
}

# run_libfuzzer SECONDS PROGRAM OPTION...: sets $stalled if it ended at a time-out that does not replay.
run_libfuzzer() {
    local log=$work/libfuzzer.log artifacts status=0 input before=$found count
    artifacts=$(mktemp -d -p "$scratch")
    ASAN_OPTIONS=$ASAN_OPTIONS:$FAST_ASAN_OPTIONS TMPDIR=$scratch "${@:2}" -max_total_time="$1" \
        -artifact_prefix="$artifacts/" "$work/corpus" "${inputs[@]}" >"$log" 2>&1 &
    # At this signal it ends the jobs that it has forked, too.
    engine_pids=($!) stop_signal=USR1
    wait_for_engines || status=$?

    stalled=false
    for input in "$artifacts"/*; do
        [[ -f $input ]] || continue
        if ! replay "$input"; then
            save_finding "$input" "$scratch/replay.log"
        elif [[ $input == */timeout-* || $input == */slow-unit-* ]]; then
            say "a time-out does not replay, so it is no finding"
            stalled=true
        else
            save_finding "$input" "$log"
        fi
    done
    ((status == 0 || found > before)) || $stalled || die "libFuzzer failed with status $status; see $log"
    count=$(awk '/^#[0-9]+/ { n = substr($1, 2) + 0 } /^stat::number_of_executed/ { n = $2 }
        END { printf "%.0f", n }' "$log")
    executions=$((executions + count))
}

fuzz_with_libfuzzer() {
    local program=$FUZZ_BUILD/libfuzzer/fuzz/fuzz-$name before=$found end=$((SECONDS + time)) left=$time stalled=true
    local options=(-max_len="$max_length" -timeout=10 -report_slow_units=60 -print_final_stats=1
        -seed="${seed:-0}" -dict="$FUZZ_BUILD/tools/$name.dict" -entropic=0)
    ((jobs == 1)) || options+=(-fork="$jobs" -ignore_timeouts=0 -ignore_ooms=0)
    $mutator || program=${program%/*}/$(plain_program "$name")
    while $stalled && ! $interrupted && ((left > 0 && found == before)); do
        run_libfuzzer "$left" "$program" "${options[@]}"
        left=$((end - SECONDS))
    done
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
    stop_signal=TERM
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

    mkdir -p "$state" "$state-new"
    while read -r sum input; do
        cp "$state/$input" "$state-new/$sum"
    done < <(cd "$state" && find . -path '*/queue/id:*' ! -name '*,orig:*' ! -name '*,sync:*' -type f -exec sha1sum {} +)
    check_inputs "$state-new"
    ((found > before)) || cp -r "$state-new/." "$work/corpus"
    read -r executions edges total_edges < <(cat "$state"/*/fuzzer_stats 2>/dev/null | awk '
        $1 == "execs_done" { executions += $3 }
        $1 == "edges_found" && $3 > edges { edges = $3 }
        $1 == "total_edges" { total = $3 }
        END { printf "%.0f %d %d\n", executions, edges, total }')
}
