# shellcheck shell=bash
# Holds the stacks of `perfuzz data export` against those of `perf script`.

# fold_with_perf PERF FILE: one line for each sample, as the folded format has it.
fold_with_perf() {
    "$1" script -i "$2" --no-inline -F comm,ip,sym 2>/dev/null | awk '
        function flush() { if (stack != "") print comm stack, 1; stack = "" }
        /^[^\t]/ { flush(); comm = $0; gsub(/^ +| +$/, "", comm) }
        /^\t/ { sub(/^[ \t]*[0-9a-f]+ /, ""); gsub(/;/, ":"); stack = ";" $0 stack }
        END { flush() }'
}

# same_stacks THEIRS OURS: "SAME ALL", in samples, of two folded files. Then each stack whose counts differ.
# perf has one word for all frames without a name, and does not number functions of one name.
same_stacks() {
    sed -E 's/;[^;]*\+0x[0-9a-f]+/;[unknown]/g; s/#[0-9]+(;| [0-9]+$)/\1/g' "$2" | awk '
        { count = $NF; sub(/ [0-9]+$/, ""); seen[$0] }
        FNR == NR { theirs[$0] += count; all += count; next }
        { ours[$0] += count; own += count }
        END {
            for (stack in seen) same += theirs[stack] < ours[stack] ? theirs[stack] : ours[stack]
            print same + 0, (all > own ? all : own)
            for (stack in seen) if (theirs[stack] != ours[stack]) print theirs[stack] + 0, ours[stack] + 0, stack
        }' "$1" -
}
