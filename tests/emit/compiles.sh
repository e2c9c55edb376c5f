#!/usr/bin/env bash
# Whatever the program, its C file compiles without a warning, also against an old header. None is run.
# shellcheck source=tests/support/test.sh
source "$(dirname "$0")/../support/test.sh"
need cc
[[ -f /usr/include/linux/perf_event.h ]] || skip "no linux/perf_event.h"

# The system's header, with every name that came after Linux 4.4 changed.
mkdir -p old/linux
newer='write_backward|namespaces|ksymbol|bpf_event|aux_output|cgroup|text_poke|build_id|inherit_thread|remove_on_exec|sigtrap'
newer+='|sample_max_stack|aux_sample_size|sig_data|config3|kprobe_func|uprobe_path|kprobe_addr|probe_offset'
newer+='|PERF_SAMPLE_(PHYS_ADDR|AUX|CGROUP|DATA_PAGE_SIZE|CODE_PAGE_SIZE|WEIGHT_STRUCT)|PERF_FORMAT_LOST|PERF_COUNT_SW_CGROUP_SWITCHES'
newer+='|PERF_SAMPLE_BRANCH_(NO_FLAGS|NO_CYCLES|TYPE_SAVE|HW_INDEX|PRIV_SAVE|COUNTERS)|PERF_ATTR_SIZE_VER[6-9]'
newer+='|PERF_EVENT_IOC_(PAUSE_OUTPUT|QUERY_BPF|MODIFY_ATTRIBUTES)'
sed -E "s/\\b($newer)\\b/later_\\1/g" /usr/include/linux/perf_event.h >old/linux/perf_event.h

"$PERFUZZ" prog gen --seed 1 --count 40 --out programs
cp "$SOURCE_DIR/tests/prog/version-1.prog" programs
{
    echo 'perfuzz-program 1'
    for kind in spin fault huge_fault sleep yield migrate syscall file load store call recurse unwind call_fork bad_load trap \
        signal map_code map_data rename spawn unshare patch_text bad_spawn debug; do
        echo "t0 sync work kind=$kind"
    done
    echo 't0 sync file use=call'
    for does in accept drop output read stack; do echo "t0 sync bpf bpf=b0 hook=kprobe does=$does"; done
    # Text stays text, and pulls in no helper.
    # shellcheck disable=SC2016
    printf '%s\n' 't0 sync ioctl event=e0 request=SET_FILTER filter="\"); exit(1); /* ??/ \x0a resume $pid \\"'
} >programs/everything.prog

for program in programs/*.prog; do expect_exit 0 "$PERFUZZ" to-c "$program" -o "$program.c"; done
for program in "$SOURCE_DIR"/tests/planted/races/{failed-fork,install-exit}.prog; do
    expect_exit 0 "$PERFUZZ" to-c "$program" -o "programs/swept-${program##*/}.c"
    expect_exit 0 "$PERFUZZ" to-c "$program" --hold -o "programs/held-${program##*/}.c"
done
expect_no_text programs/swept-failed-fork.prog.c SYS_bpf
expect_exit 0 cc -Wall -Wextra -Werror -fsyntax-only programs/*.c
mkdir objects && cd objects
expect_exit 0 cc -Wall -Wextra -Werror -I ../old -c ../programs/*.c
cd ..
expect_exit 0 cc -O2 -D_FORTIFY_SOURCE=2 -Wall -Wextra -Werror -pthread programs/version-1.prog.c -o linked
expect_exit 0 cc -O2 -D_FORTIFY_SOURCE=2 -Wall -Wextra -Werror programs/everything.prog.c -o linked
expect_text programs/version-1.prog.c 'PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_CALLCHAIN'
expect_text programs/version-1.prog.c 'tracepoint_id, "sched:sched_switch"'

mkdir -p finding/programs
printf 'perfuzz-finding 1\ntitle */ int x; /* \\\n' >finding/finding.txt
printf 'perfuzz-program 1\nt0 sync open event=e0 attr type=SOFTWARE config=DUMMY\n' >finding/programs/1.prog
expect_exit 0 "$PERFUZZ" to-c finding -o short.c
expect_exit 0 cc -Wall -Wextra -Werror -E short.c
expect_no_text stdout 'int x;'
(($(wc -l <short.c) < 45)) || fail "one open takes $(wc -l <short.c) lines"
expect_exit 1 "$PERFUZZ" to-c programs
