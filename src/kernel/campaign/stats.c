#include "kernel/campaign/stats.h"

#include "common/model/model.h"
#include "common/os/alloc.h"

#include <stdio.h>
#include <stdlib.h>

static void count(tally *counts, bool accepted)
{
    counts->tried++;
    counts->accepted += accepted;
}

tally *stats_pmu(stats *totals, pfz_span name)
{
    for (size_t i = 0; i < totals->pmu_count; i++) {
        if (pfz_span_equals(name, totals->pmus[i].name))
            return &totals->pmus[i].opens;
    }
    pmu_tally *added = XPUSH(totals->pmus, totals->pmu_count);
    added->name = xspandup(name);
    return &added->opens;
}

static void add_fields(stats *totals, const pfz_attr *attr, bool accepted)
{
    PFZ_FOR_EACH_FIELD (field) {
        uint64_t value = pfz_attr_get(attr, field);
        /* The kernel ignores the filter of a branch stack that is not asked for. */
        if (field == PFZ_ATTR_BRANCH_SAMPLE_TYPE &&
            !(pfz_attr_get(attr, PFZ_ATTR_SAMPLE_TYPE) & PFZ_SAMPLE_BRANCH_STACK))
            continue;
        uint64_t bits = !value                     ? 0
                        : pfz_field_is_mask(field) ? value & pfz_low_bits(STATS_MASK_BITS)
                                                   : 1;
        for (unsigned bit = 0; bits >> bit; bit++) {
            if (bits >> bit & 1)
                count(&totals->fields[field][bit], accepted);
        }
    }
}

static void add_open(stats *totals, const target *kernel, const op *open, int32_t status)
{
    const pmu *unit = model_pmu_of(open, kernel);
    count(&totals->opens, status == 0);
    count(&totals->modes[open->origin], status == 0);
    if (unit)
        count(stats_pmu(totals, pfz_span_of(unit->name)), status == 0);
    if (status > 0 && status < STATS_ERRNOS)
        totals->errnos[status]++;
    add_fields(totals, open->attr, status == 0);
}

const char *const prediction_names[PREDICTED_LIMIT] = {"calls", "counts", "rings"};

void stats_add_program(stats *totals, const target *kernel, const outcome *done)
{
    const prog *program = done->job->program;
    const queue_answer *answer = done->answer;
    for (prediction_kind kind = 0; kind < PREDICTED_LIMIT; kind++) {
        totals->predicted[kind].tried += done->wrong->predicted[kind].all;
        totals->predicted[kind].accepted += done->wrong->predicted[kind].exact;
    }
    totals->programs++;
    totals->operations += program->count;
    totals->stuck += answer->stuck != 0;
    for (size_t i = 0; i < program->count; i++) {
        const op *step = &program->ops[i];
        const op_result *result = &answer->results[i];
        if (step->kind == OP_OPEN && result->status >= 0)
            add_open(totals, kernel, step, result->status);
        for (unsigned type = 0; step->kind == OP_CONSUME && type < STATS_RECORD_TYPES; type++)
            totals->records[type] += result->value >> type & 1;
    }
}

void stats_clear(stats *totals)
{
    for (size_t i = 0; i < totals->pmu_count; i++)
        free(totals->pmus[i].name);
    free(totals->pmus);
    *totals = (stats){0};
}

void stats_visit_attr_bits(stats *totals, attr_bit_visitor *visit, void *context)
{
    PFZ_FOR_EACH_FIELD (field) {
        const pfz_field_info *info = &pfz_fields[field];
        const pfz_constant_set *set = pfz_constants(info->constants);
        if (!pfz_field_is_mask(field) && info->style != PFZ_STYLE_OVERLAY)
            visit(context, info->name, &totals->fields[field][0]);
        for (size_t i = 0; pfz_field_is_mask(field) && i < set->count; i++) {
            char name[80];
            snprintf(name, sizeof name, "%s.%s", info->name, set->items[i].name);
            visit(context, name,
                  &totals->fields[field][pfz_popcount(set->items[i].number - 1) % STATS_MASK_BITS]);
        }
    }
}
