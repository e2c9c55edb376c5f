/* Adds up the costs of equal stacks. */
#include "common/profile/model.h"

#include <stdlib.h>

profile *profile_new(const pfz_reader *reader)
{
    profile *p = xcalloc(1, sizeof *p);
    p->reader = reader;
    p->stacks.value_size = sizeof(profile_cost);
    p->functions.value_size = sizeof(function);
    return p;
}

void profile_free(profile *p)
{
    pfz_intern_free(&p->texts);
    pfz_intern_free(&p->stacks);
    pfz_intern_free(&p->functions);
    pfz_buf_free(&p->scratch);
    free(p->activations);
    free(p->sites);
    free(p->totals);
    free(p);
}

void profile_add(profile *p, const pfz_resolved_sample *sample)
{
    pfz_buf_truncate(&p->scratch, 0);
    stack *calls = must_have(
        pfz_buf_extend(&p->scratch, sizeof *calls + sample->frame_count * sizeof(uint32_t)));
    calls->event = (uint32_t)sample->event->index;
    if (p->last_comm != sample->comm)
        p->last_command = intern_text(&p->texts, sample->comm)->number;
    p->last_comm = sample->comm;
    calls->command = p->last_command;
    for (size_t i = 0; i < sample->frame_count; i++)
        calls->places[i] = (uint32_t)sample->frames[i].place;

    profile_cost *sum = intern(&p->stacks, calls, p->scratch.size)->value,
                 cost = {1, sample->period};
    for (size_t i = 0; sum->samples == 0 && i < sample->frame_count; i++) {
        while (p->site_count <= calls->places[i])
            (void)XPUSH(p->sites, p->site_count);
        p->sites[calls->places[i]].frame = sample->frames[i];
    }
    while (p->total_count <= calls->event)
        (void)XPUSH(p->totals, p->total_count);
    cost_add(sum, cost);
    cost_add(&p->totals[calls->event], cost);
    p->not_unwound += sample->not_unwound;
}

profile_cost profile_total(const profile *p, size_t event)
{
    return event < p->total_count ? p->totals[event] : (profile_cost){0};
}

uint64_t profile_not_unwound(const profile *p)
{
    return p->not_unwound;
}

const pfz_interned **sorted_entries(const pfz_intern_table *table,
                                    int (*compare)(const void *, const void *))
{
    const pfz_interned **entries = xcalloc(table->count, sizeof(void *));
    for (uint32_t i = 0; i < table->count; i++)
        entries[i] = table->entries[i];
    qsort(entries, table->count, sizeof(void *), compare);
    return entries;
}
