/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A filter for `perf script --dlfilter THIS --dlarg FILE`. It prints each sample as perf has read
 * it, after "perf", and then as libperfuzz reads it, after "ours".
 */
#include "lib/base/util.h"
#include "perfuzz/resolver.h"

#include <inttypes.h>
#include <perf/perf_dlfilter.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct perf_dlfilter_fns perf_dlfilter_fns;

/* What perf's interface gives. The registers and the stack show in the fields that follow them. */
static void print(const char *reader, uint64_t fields, const pfz_sample *s)
{
    /* perf gives the id of each counter in turn. */
    fields &=
        fields & PFZ_SAMPLE_READ ? ~(uint64_t)(PFZ_SAMPLE_ID | PFZ_SAMPLE_IDENTIFIER) : fields;
    const struct {
        uint64_t bits;
        const char *name;
        uint64_t value;
    } values[] = {
        {PFZ_SAMPLE_IP, "ip", s->ip},
        {PFZ_SAMPLE_TID, "pid", (uint32_t)s->pid},
        {PFZ_SAMPLE_TID, "tid", (uint32_t)s->tid},
        {PFZ_SAMPLE_TIME, "time", s->time},
        {PFZ_SAMPLE_ADDR, "addr", s->addr},
        {PFZ_SAMPLE_ID | PFZ_SAMPLE_IDENTIFIER, "id", s->id},
        {PFZ_SAMPLE_STREAM_ID, "stream_id", s->stream_id},
        {PFZ_SAMPLE_CPU, "cpu", s->cpu},
        {UINT64_MAX, "period", s->period},
        {PFZ_SAMPLE_RAW, "raw", pfz_hash(s->raw.size, s->raw.data, s->raw.size)},
        {PFZ_SAMPLE_WEIGHT | PFZ_SAMPLE_WEIGHT_STRUCT, "weight", s->weight},
        {PFZ_SAMPLE_DATA_SRC, "data_src", s->data_src},
        {PFZ_SAMPLE_TRANSACTION, "transaction", s->transaction},
        {PFZ_SAMPLE_PHYS_ADDR, "phys_addr", s->phys_addr},
        {PFZ_SAMPLE_CGROUP, "cgroup", s->cgroup},
        {PFZ_SAMPLE_DATA_PAGE_SIZE, "data_page_size", s->data_page_size},
        {PFZ_SAMPLE_CODE_PAGE_SIZE, "code_page_size", s->code_page_size},
    };
    fputs(reader, stdout);
    for (size_t i = 0; i < PFZ_COUNT(values); i++) {
        if (fields & values[i].bits)
            printf(" %s=%" PRIx64, values[i].name, values[i].value);
    }
    for (size_t i = 0; i < s->callchain_count; i++)
        printf(" frame=%" PRIx64, s->callchain[i]);
    for (size_t i = 0; i < s->branches.count; i++) {
        const pfz_branch *b = &s->branches.entries[i];
        printf(" branch=%" PRIx64 ",%" PRIx64 ",%d,%d", b->from, b->to, b->mispredicted, b->cycles);
    }
    putchar('\n');
}

int filter_event_early(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
    (void)data;
    pfz_branch *branches = calloc(sample->brstack_nr + 1, sizeof *branches);
    if (!branches)
        return -1;
    for (size_t i = 0; i < sample->brstack_nr; i++) {
        const struct perf_branch_entry *b = &sample->brstack[i];
        branches[i] = (pfz_branch){b->from, b->to, .mispredicted = b->mispred, .cycles = b->cycles};
    }
    const pfz_sample theirs = {
        .ip = sample->ip,
        .pid = sample->pid,
        .tid = sample->tid,
        .time = sample->time,
        .addr = sample->addr,
        .id = sample->id,
        .stream_id = sample->stream_id,
        .cpu = (uint32_t)sample->cpu,
        .period = sample->period,
        .callchain_count = sample->raw_callchain_nr,
        .callchain = (const uint64_t *)sample->raw_callchain,
        .raw = {sample->raw_data, sample->raw_size},
        .branches = {.count = sample->brstack_nr, .entries = branches},
        .weight = sample->weight,
        .data_src = sample->data_src,
        .transaction = sample->transaction,
        .phys_addr = sample->phys_addr,
        .cgroup = sample->cgroup,
        .data_page_size = sample->data_page_size,
        .code_page_size = sample->code_page_size,
    };
    print("perf", perf_dlfilter_fns.attr(ctx)->sample_type, &theirs);
    free(branches);
    return 1;
}

int stop(void *data, void *ctx)
{
    (void)data;
    int count;
    char **args = perf_dlfilter_fns.args(ctx, &count);
    pfz_error error = {0};
    const pfz_reader_options options = {sizeof options, .time_order = true};
    pfz_reader *reader = count == 1 ? pfz_reader_open(args[0], &options, &error) : NULL;
    pfz_resolver *resolver = reader ? pfz_resolver_new(reader, NULL, &error) : NULL;
    for (const pfz_resolved_sample *next;
         resolver && (next = pfz_resolver_next(resolver, &error));) {
        pfz_sample sample = *next->record->sample;
        sample.period = next->period;
        print("ours", sample.fields, &sample);
    }
    pfz_resolver_free(resolver);
    pfz_reader_close(reader);
    if (error.status != PFZ_OK)
        printf("ours %s\n", error.message);
    return 0;
}
