#include "check/answers.h"

#include "common/os/alloc.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

op_result results[PROG_MAX_OPS];
evidence seen;

void add_evidence(size_t index, const void *data, size_t size)
{
    results[index].evidence_at =
        results[index].evidence_size ? results[index].evidence_at : seen.used;
    results[index].evidence_size += (uint32_t)size;
    memcpy(seen.bytes + seen.used, data, size);
    seen.used += (uint32_t)size;
}

void add_ring(size_t index, uint64_t pending, uint64_t bytes)
{
    ring_evidence ring = {
        pending,           bytes, .cap_bit0_is_deprecated = 1, .size = 96, .data_offset = 4096,
        .data_size = bytes};
    add_evidence(index, &ring, sizeof ring);
}

prog *answer(const struct example *example)
{
    char *text = xprintf("perfuzz-program 1\n%s", example->operations);
    prog *program = prog_parse(pfz_span_of(text), NULL);
    free(text);
    CHECK(program);
    memset(results, 0, sizeof results);
    memset(&seen, 0, sizeof seen);
    seen.tasks[0] = (task_ids){PID, PID};
    seen.tasks[1] = (task_ids){CHILD, CHILD};
    seen.mlock_kb = 516;
    size_t size = 8 * example->word_count;
    for (size_t i = 0, opens = 0; i < program->count; i++) {
        op_kind kind = program->ops[i].kind;
        bool is_last =
            i + 1 + (program->ops[program->count - 1].kind == OP_AFFINITY) == program->count;
        size_t own_size = is_last || kind == OP_READ ? size : 0;
        results[i].value = kind == OP_OPEN ? ID + opens++ : own_size;
        results[i].value = kind == OP_POLL ? POLLHUP : kind == OP_WORK ? 0 : results[i].value;
        results[i].is_new = true;
        if (kind == OP_CONSUME)
            add_ring(i, own_size, 16384);
        if (kind == OP_WORK && is_last)
            add_evidence(i,
                         &(work_evidence){.readings = {{8, {example->words[0]}},
                                                       {8, {example->words[1]}},
                                                       {8, {example->words[2]}}}},
                         sizeof(work_evidence));
        else if (kind == OP_CONSUME || kind == OP_READ)
            add_evidence(i, is_last ? example->words : (uint64_t[MOST_WORDS]){3, 3}, own_size);
    }
    return program;
}

violations judge_with(const prog *program, const char *release, const char *more_facts,
                      uint32_t skipped)
{
    char *facts = xprintf(
        "release \"%s\"\nmachine \"x86_64\"\nroot \"1\"\ncpu/online \"0-1\"\n"
        "pmu/uprobe/type \"7\"\npmu/uncore/type \"8\"\npmu/uncore/cpumask \"0\"\n"
        "pmu/software/type \"1\"\nattr_extent \"136\"\ndefers_callchains \"1\"\ncgroups \"1\"\n%s",
        release, more_facts);
    target *kernel = target_parse(pfz_span_of(facts));
    violations found;
    check_program(&(check_setup){kernel, 2, skipped}, program, results, &seen, &found);
    target_free(kernel);
    free(facts);
    return found;
}

violations judge(const prog *program, const char *release, uint32_t skipped)
{
    return judge_with(program, release, "", skipped);
}

void expect(const violations *found, const char *expected)
{
    char *said = found->count ? xprintf("%s%s", found->items[0].title,
                                        known_mark(found->items[0].known).text)
                              : xstrdup("nothing");
    CHECK_CONTAINS(said, expected ? expected : "nothing");
    CHECK(!strstr(said, "[known bug") == !(expected && strstr(expected, "[known bug")));
    free(said);
}
