#!/usr/bin/env bash
# Holds the tables against linux/perf_event.h, field by field and constant by constant, and names what
# the header has that they lack. PERF_EVENT_H chooses another header than the system's.
# shellcheck source=tests/support/test.sh
source "$(dirname "$0")/../support/test.sh"
need cc
header=${PERF_EVENT_H:-/usr/include/linux/perf_event.h}
[[ -f $header ]] || skip "there is no $header"

# The members of struct perf_event_attr, from preprocessed text.
members() {
    tr '\n' ' ' <"$1" | sed -E 's/.*struct perf_event_attr *\{//; s/struct perf_event_query_bpf.*//' |
        tr ';,' '\n' | sed -E 's/:.*//' | grep -oE '[a-z][a-z0-9_]* *$' | grep -v reserved | tr -d ' '
}

# constants FILE PREFIX_PATTERN
constants() {
    grep -oE "\\b$2[A-Z0-9_]+\\b" "$1" | grep -vE '_(MAX|SHIFT)$|^PERF_SAMPLE_REGS_ABI' | sort -u
}

# A C program that prints "text<TAB>hex" for each: how we write it, and what the compiler makes of it.
write_program() {
    local name shift
    cat <<C
#include <stdio.h>
#include <string.h>
#include "$1"
static struct perf_event_attr a;
static void show(const char *text, unsigned long long value) {
    printf(text, value);
    printf("%s length=%zu\t", a.size ? "" : " size=0", sizeof a);
    for (size_t i = 0; i < sizeof a; i++) printf("%02x", ((unsigned char *)&a)[i]);
    printf("\n");
    memset(&a, 0, sizeof a);
}
int main(void) {
C
    cc -E -P -w -x c "$1" >header.i
    for name in $(members header.i); do
        if [[ $name == clockid ]]; then
            echo 'a.clockid = -1; show("clockid=-1", 0);'
        else
            echo "a.$name = -1; show(\"$name=%llu\", a.$name);"
        fi
    done
    while read -r field type pattern; do
        for name in $(constants header.i "$pattern"); do
            shift=0
            [[ $name != *_CACHE_OP_* ]] || shift=8
            [[ $name != *_CACHE_RESULT_* ]] || shift=16
            case $field:$type:$name in
            sample_type:*:PERF_SAMPLE_BRANCH_STACK | config:0:*_CACHE_REFERENCES | config:0:*_CACHE_MISSES) ;;
            sample_type:*:PERF_SAMPLE_BRANCH_* | *:PERF_SAMPLE_BRANCH_STACK | config:0:*_HW_CACHE_*) continue ;;
            config:3:*_CACHE_REFERENCES | config:3:*_CACHE_MISSES) continue ;;
            esac
            [[ $field == type ]] || printf 'a.type = %s; ' "$type"
            echo "a.$field = (__u64)$name << $shift; show(\"$([[ $field == type ]] || echo "type=$type ")$field=$name\", 0);"
        done
    done <<TABLE
type 0 PERF_TYPE_
config 0 PERF_COUNT_HW_
config 1 PERF_COUNT_SW_
config 3 PERF_COUNT_HW_CACHE_
sample_type 0 PERF_SAMPLE_
branch_sample_type 0 PERF_SAMPLE_BRANCH_
read_format 0 PERF_FORMAT_
TABLE
    echo '}'
}

# Prints a line for each thing that the header has and we lack or place otherwise.
differences() {
    local text hex
    write_program "$1" >program.c
    cc -w program.c -o program
    ./program >expected
    while IFS=$'\t' read -r text hex; do
        [[ $("$PERFUZZ" attr encode <<<"$text" 2>/dev/null) == "$hex" ]] || echo "${text% size=*}"
    done <expected
}

differences "$header" >lacking
[[ ! -s lacking ]] || fail "$header has these, which the tables lack or place otherwise: $(cat lacking)"
(($(wc -l <expected) > 130)) || fail "only $(wc -l <expected) names were found in $header"

# A header from the future shows that the test can fail.
sed -E -e 's/__reserved_1 *: *([0-9]+)/padding_reserved : \1 - 1, new_flag : 1/' \
    -e 's/^\tPERF_FORMAT_MAX/PERF_FORMAT_NEW = 1 << 20, &/' "$header" >newer.h
differences "$PWD/newer.h" >lacking
expect_equal "$(xargs <lacking)" "new_flag=1 type=0 read_format=PERF_FORMAT_NEW"
