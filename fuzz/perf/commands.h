/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The commands of perf that read a file. An input's bytes choose one, so it stays a plain file. */
#ifndef PFZ_FUZZ_PERF_COMMANDS_H
#define PFZ_FUZZ_PERF_COMMANDS_H

#include "lib/base/util.h"

#include <stdio.h>
#include <string.h>

enum {
    PERF_MOST_WORDS = 32,
    /* Kept of each failure, as the first may fail only in the harness. */
    PERF_INPUTS_OF_A_PLACE = 3,
};

/* ROOT is a folder of small files that stand in for the machine's own, which are slow to load. */
#define NAMES " --symfs ROOT --kallsyms ROOT/kallsyms"
#define REPORT "report -i @@ --stdio" NAMES
#define SCRIPT "script -i @@" NAMES
#define SIDE_BAND                                                                         \
    " --show-task-events --show-mmap-events --show-switch-events --show-namespace-events" \
    " --show-cgroup-events --show-lost-events --show-round-events --show-bpf-events"      \
    " --show-text-poke-events"

#define KERNEL " --kallsyms ROOT/kallsyms"

/* None writes a file, and none opens an event. One with a word is of use only on input that has it.
 */
static const struct {
    const char *line, *word;
} perf_commands[] = {
    {REPORT " -D"},
    {REPORT " -D"},
    {REPORT " --header -I"},
    {REPORT " --itrace=i0nsybxwpe -g fractal,0,callee -n --show-cpu-utilization"},
    {REPORT
     " --group --no-children -g flat,0 -s pid,cpu,socket,cgroup,time,trace,weight,transaction"},
    {REPORT " --hierarchy -g folded,0 -s comm,dso,parent,symbol"},
    {REPORT " -b"},
    {REPORT " --mem-mode"},
    {REPORT " --mmaps --stats"},
    {SCRIPT " --header -I" SIDE_BAND},
    {SCRIPT " --itrace=i0nsybxwpeoIqgl -F +flags,+misc"},
    {SCRIPT " --itrace=bcrfmtaMe --stitch-lbr -F +brstack,+brstacksym,+iregs,+uregs"},
    {SCRIPT " -F +addr,+data_src,+weight,+phys_addr"},
    {"evlist -i @@ -v -g"},
    {"inject -i @@ -o /dev/null --itrace" KERNEL},
    {"inject -i @@ -o /dev/null -b" KERNEL},
    {"stat report -i @@"},
    {"diff @@ @@" NAMES},
    {"c2c report -i @@ --stdio"},
    {"sched stats report -i @@"},
    {"data convert -i @@ --to-json /dev/null --force --all"},
    {"sched -i @@ latency", "sched_stat_runtime"},
    {"sched -i @@ map", "sched_stat_runtime"},
    {"sched -i @@ timehist -S -w -M -V -n --state --show-prio" NAMES, "sched_stat_runtime"},
    {"sched -i @@ timehist -I -S" NAMES, "sched_stat_runtime"},
    {"inject -i @@ -o /dev/null -s" KERNEL, "sched_stat_sleep"},
    {"lock -i @@" KERNEL " report", "lock_acquire"},
    {"lock -i @@" KERNEL " report -t", "lock_acquire"},
    {"lock -i @@" KERNEL " info", "lock_acquire"},
    {"lock -i @@" KERNEL " contention", "contention_begin"},
    {"lock -i @@" KERNEL " contention -l", "contention_begin"},
    {"kmem -i @@ --slab --caller --alloc stat", "kmalloc"},
    {"kmem -i @@ --page --caller --alloc --live stat", "mm_page_alloc"},
    {"kwork report -i @@ -S", "softirq_entry"},
    {"kwork top -i @@", "softirq_entry"},
    {"kwork timehist -i @@" NAMES, "softirq_entry"},
    {"kwork latency -i @@", "workqueue_execute"},
    {"timechart -i @@ -o /dev/null --symfs ROOT", "cpu_idle"},
    {"trace -i @@ -S", "sys_enter"},
    {"kvm -i @@ stat report --stdio", "kvm_exit"},
};

typedef struct perf_command {
    char *words[PERF_MOST_WORDS]; /* and then NULL */
    int count;
    char text[16384];
} perf_command;

static inline size_t perf_command_index(const void *input, size_t size)
{
    enum {
        WEIGHT_WITH_A_WORD = 8
    };
    size_t choices[WEIGHT_WITH_A_WORD * PFZ_COUNT(perf_commands)], count = 0;
    for (size_t i = 0; i < PFZ_COUNT(perf_commands); i++) {
        const char *word = perf_commands[i].word;
        for (size_t weight = !word                                     ? 1
                             : memmem(input, size, word, strlen(word)) ? WEIGHT_WITH_A_WORD
                                                                       : 0;
             weight--;)
            choices[count++] = i;
    }
    return choices[(pfz_hash(PFZ_HASH_START, input, size) >> 32) % count];
}

/* No path may be longer than PATH_MAX. */
static inline void perf_command_make(perf_command *command, size_t index, const char *perf,
                                     const char *root, const char *input)
{
    char *to = command->text;
    command->count = 0;
    command->words[command->count++] = to;
    to += sprintf(to, "%s", perf) + 1;
    for (const char *word = perf_commands[index].line; *word; word += strspn(word, " ")) {
        int length = (int)strcspn(word, " ");
        int mark = strncmp(word, "ROOT", 4) == 0 ? 4 : strncmp(word, "@@", 2) == 0 ? 2 : 0;
        command->words[command->count++] = to;
        to += sprintf(to, "%s%.*s",
                      mark == 4 ? root
                      : mark    ? input
                                : "",
                      length - mark, word + mark) +
              1;
        word += length;
    }
    command->words[command->count] = NULL;
}

#endif
