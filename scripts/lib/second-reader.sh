# shellcheck shell=bash
# Holds perf's reading of a file against libperfuzz's.

# readers_agree PERF FILTER FILE: prints the number of samples, or else where the two differ.
readers_agree() {
    local both
    both=$("$1" script -i "$3" -F event --dlfilter "$2" --dlarg "$3" 2>&1) ||
        { echo "perf fails on it: ${both##*$'\n'}" && return 1; }
    diff --label perf --label libperfuzz -U 0 <(sed -n 's/^perf //p' <<<"$both" | sort) <(sed -n 's/^ours //p' <<<"$both" | sort) &&
        { grep -c '^ours ' <<<"$both" || true; }
}
