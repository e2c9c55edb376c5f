# shellcheck shell=bash
# Times commands $runs times, and collects the rows of a table in $rows. A missed target sets $status.
# shellcheck disable=SC2034,SC2154 # the scripts that source this share them

# measure COMMAND...: sets $seconds, of user and system time, and $kib, the peak resident memory.
measure() {
    local run TIMEFORMAT='%3U %3S'
    say "running ${*##*/}"
    for ((run = 0; run < runs; run++)); do
        { time command time -f %M -o memory "$@" <"${input:-/dev/null}" >/dev/null 2>errors; } 2>cpu ||
            die "$* failed: $(<errors)"
        echo "$(<cpu) $(<memory)"
    done >measured
    read -r seconds kib < <(awk 'NR == 1 || $1 + $2 < least { least = $1 + $2 } $3 > most { most = $3 }
        END { print least, most }' measured)
}

rows=() status=0

# row WHAT OURS THEIRS TARGET CONDITION: the condition is in awk, on a and b.
row() {
    local verdict=met ratio
    awk -v a="${2%% *}" -v b="${3%% *}" "BEGIN { exit !($5) }" || verdict=MISSED status=1
    ratio=$(awk -v a="${2%% *}" -v b="${3%% *}" 'BEGIN { printf "%.3f", (b ? a / b : 0) }')
    rows+=("| $1 | $2 | $3 | $ratio | $4 | $verdict |")
}
