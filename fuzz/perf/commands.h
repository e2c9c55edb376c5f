/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The commands of perf that read a file. An input's hash chooses one, so it stays a plain file. */
#ifndef PFZ_FUZZ_PERF_COMMANDS_H
#define PFZ_FUZZ_PERF_COMMANDS_H

#include "lib/base/util.h"

#include <stdio.h>
#include <string.h>

enum {
    PERF_MOST_WORDS = 32
};

/* ROOT is a folder of small files that stand in for the machine's own, which are slow to load. */
#define NAMES " --symfs ROOT --kallsyms ROOT/kallsyms"
#define REPORT "report -i @@ --stdio" NAMES
#define SCRIPT "script -i @@" NAMES
#define SIDE_BAND                                                                         \
    " --show-task-events --show-mmap-events --show-switch-events --show-namespace-events" \
    " --show-cgroup-events --show-lost-events --show-round-events --show-bpf-events"      \
    " --show-text-poke-events"

/* None writes a file, and none opens an event. */
static const char *const perf_commands[] = {
    REPORT " -D",
    REPORT " -D",
    REPORT " --header -I",
    REPORT " --itrace=i0nsybxwpe -g fractal,0,callee -n --show-cpu-utilization",
    REPORT
    " --group --no-children -g flat,0 -s pid,cpu,socket,cgroup,time,trace,weight,transaction",
    REPORT " --hierarchy -g folded,0 -s comm,dso,parent,symbol",
    REPORT " -b",
    REPORT " --mem-mode",
    REPORT " --mmaps --stats",
    SCRIPT " --header -I" SIDE_BAND,
    SCRIPT " --itrace=i0nsybxwpeoIqgl -F +flags,+misc",
    SCRIPT " --itrace=bcrfmtaMe --stitch-lbr -F +brstack,+brstacksym,+iregs,+uregs",
    SCRIPT " -F +addr,+data_src,+weight,+phys_addr",
    "evlist -i @@ -v -g",
    "buildid-list -i @@ -H",
    "inject -i @@ -o /dev/null --itrace",
    "stat report -i @@",
    "data convert -i @@ --to-json /dev/null --force --all",
};

typedef struct perf_command {
    char *words[PERF_MOST_WORDS]; /* and then NULL */
    int count;
    char text[16384];
} perf_command;

static inline size_t perf_command_index(const void *input, size_t size)
{
    return (size_t)(pfz_hash(PFZ_HASH_START, input, size) >> 32) % PFZ_COUNT(perf_commands);
}

/* No path may be longer than PATH_MAX. */
static inline void perf_command_make(perf_command *command, size_t index, const char *perf,
                                     const char *root, const char *input)
{
    char *to = command->text;
    command->count = 0;
    command->words[command->count++] = to;
    to += sprintf(to, "%s", perf) + 1;
    for (const char *word = perf_commands[index]; *word; word += strspn(word, " ")) {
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
