# shellcheck shell=bash
# Lists a recording's samples as perf and perfuzz see them, in one form:
#   PID/TID TIME PERIOD IP CALLCHAIN...
# Numbers stay text, as awk's are doubles.

# perf_samples FILE: fails when perf does not read the file.
# The raw trace of perf script has the callchain as it is stored, and one entry for a group sample.
perf_samples() {
    local input=$1 from=/dev/null
    if [[ -f $1 && $(od -An -j8 -N8 -tx1 "$1" | tr -d ' 0') == 1 ]]; then
        input=- from=$1 # its header has 0x10 bytes: a pipe
    fi
    "$PERF" script -f -D --no-itrace -G -F event -i "$input" <"$from" 2>perf.errors |
        grep -aE 'PERF_RECORD_|^\.\.\.(\.\. +[0-9]+: [0-9a-f]{16}$| [a-zA-Z])' | awk '
        function hex(text) { sub(/^0x/, "", text); sub(/^0+/, "", text); return text == "" ? 0 : text }
        /PERF_RECORD_/ { if (line) print line; line = ""; in_chain = 0 }
        /PERF_RECORD_SAMPLE\(/ {
            for (i = 1; $i !~ /^PERF_RECORD_SAMPLE/; i++);
            line = substr($(i + 2), 1, length($(i + 2)) - 1) " " (i > 3 ? $(i - 3) : 0) " " $(i + 5) " " hex($(i + 3))
        }
        $1 == "..." { in_chain = $2 == "FP" }
        $1 == "....." && in_chain && line { line = line " " hex($3) }
        END { if (line) print line }' || true
    ! grep -aqiE 'failed to (process|open|read)|incompatible|error|invalid' perf.errors
}

# our_samples FILE [OPTION...]: what a sample lacks is as perf shows it, and "?" where the attr tells.
our_samples() {
    "$PERFUZZ" data dump --type sample --fields tid,time,period,ip,callchain "$@" 2>stderr | awk '
        function field(key, absent) {
            return match($0, " " key "=[^ ]*") ? substr($0, RSTART + length(key) + 2, RLENGTH - length(key) - 2) : absent
        }
        {
            chain = match($0, /callchain=\[[^]]+/) ? " " substr($0, RSTART + 11, RLENGTH - 11) : ""
            line = field("pid", -1) "/" field("tid", -1) " " field("time", 0) " " field("period", "?") " " field("ip", 0) chain
            gsub(/0x/, "", line)
            gsub(/,/, " ", line)
            print line
        }'
}

# expect_same_samples OURS THEIRS WHAT: the two lists, in any order.
expect_same_samples() {
    local fields=1-
    if grep -qF '?' "$1"; then fields=1,2,4-; fi
    diff <(cut -d' ' -f"$fields" "$1" | sort) <(cut -d' ' -f"$fields" "$2" | sort) >stdout ||
        fail "the samples differ from perf's: $3"
}

# perf_reads_copy FILE FORM ORDER: the copy has the samples in "ours".
perf_reads_copy() {
    expect_exit 0 "$PERFUZZ" data convert "$1" -o copy.data --form "$2" --byte-order "$3"
    perf_samples copy.data >theirs || fail "perf does not read $*: $(<perf.errors)"
    expect_same_samples ours theirs "$*"
}
