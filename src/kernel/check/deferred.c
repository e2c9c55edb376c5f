/* Each callchain that is deferred comes, to every event of its task that has defer_output. */
#include "kernel/check/subject.h"

static bool defers_each_fault(const event_state *sampler)
{
    uint64_t config = FIELD(sampler, CONFIG);
    return FIELD(sampler, TYPE) == PFZ_TYPE_SOFTWARE &&
           (config == PFZ_COUNT_SW_PAGE_FAULTS || config == PFZ_COUNT_SW_PAGE_FAULTS_MIN) &&
           FIELD(sampler, SAMPLE_PERIOD) == 1 && !FIELD(sampler, FREQ) &&
           !sampler->has_new_period && (FIELD(sampler, SAMPLE_TYPE) & PFZ_SAMPLE_CALLCHAIN) &&
           FIELD(sampler, DEFER_CALLCHAIN) && !FIELD(sampler, EXCLUDE_CALLCHAIN_USER) &&
           !FIELD(sampler, EXCLUDE_USER);
}

void deferred_note_work(checker *c)
{
    const op *work = c->step;
    if (!c->m->kernel.defers_callchains || work->arg[ARG_KIND] != WORK_FAULT ||
        c->m->raced[c->m->at] || work->arg[ARG_COUNT] > UINT16_MAX || !c->m->max_contexts)
        return;
    FOR_EACH_EVENT (c->m, sampler) {
        if (!defers_each_fault(sampler) || !check_follows_task(c, sampler) ||
            sampler->may_be_closed)
            continue;
        FOR_EACH_EVENT (c->m, each) {
            if (!FIELD(each, DEFER_OUTPUT) || each->sink != each)
                continue;
            due_add(c, each, PFZ_RECORD_CALLCHAIN_DEFERRED, work->arg[ARG_COUNT]);
            each->due[PFZ_RECORD_CALLCHAIN_DEFERRED].cause = sampler;
        }
        return;
    }
}

void deferred_note_record(deferred_tally *tally, const checker *c, const event_state *writer,
                          const pfz_record *record)
{
    const pfz_sample *sample = record->sample;
    size_t count = sample->callchain_count;
    tally->has_lost |= record->type == PFZ_RECORD_LOST;
    if (record->type == PFZ_RECORD_CALLCHAIN_DEFERRED &&
        tally->awaited == record->deferred_callchain->cookie)
        tally->awaited = 0;
    /* The record comes before the task is back in user space, so before its next such sample. */
    if (count == 2 && sample->callchain[0] == PFZ_CONTEXT_USER_DEFERRED && !tally->awaited &&
        (record->misc & PFZ_RECORD_MISC_CPUMODE_MASK) == PFZ_RECORD_MISC_USER &&
        FIELD(writer, DEFER_OUTPUT) && !FIELD(writer, INHERIT) && !writer->may_miss_counts &&
        event_is_software(writer) && writer->counted == 1u << c->step->task &&
        writer->call.cpu == -1 && !c->m->has_races && !c->seen->events_disabled &&
        !c->m->has_forked)
        tally->awaited = sample->callchain[1];
}

void check_deferred(checker *c, event_state *owner, const deferred_tally *tally,
                    const ring_evidence *state)
{
    if (tally->awaited && !tally->has_lost && !state->head_moved && !owner->was_paused &&
        due_has_room(c, owner, PFZ_RECORD_CALLCHAIN_DEFERRED, state))
        REPORT(c, CALLCHAIN, owner, ("no deferred callchain has a sample's cookie"),
               {SEEN(AWAITED_COOKIE, tally->awaited), EQUALS, NUMBER(0)});
}
