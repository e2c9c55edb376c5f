/* A deferred callchain comes with its sample's cookie. */
#include "kernel/check/ring.h"

void deferred_note_record(const checker *c, consumed *r, const event_state *writer,
                          const pfz_record *record)
{
    const pfz_sample *sample = record->sample;
    size_t count = sample->callchain_count;
    if (record->type == PFZ_RECORD_CALLCHAIN_DEFERRED &&
        r->awaited_cookie == record->deferred_callchain->cookie)
        r->awaited_cookie = 0;
    /* The record comes before the task is back in user space, so before its next such sample. */
    if (count == 2 && sample->callchain[0] == PFZ_CONTEXT_USER_DEFERRED && !r->awaited_cookie &&
        (record->misc & PFZ_RECORD_MISC_CPUMODE_MASK) == PFZ_RECORD_MISC_USER &&
        FIELD(writer, DEFER_OUTPUT) && !FIELD(writer, INHERIT) && !writer->has_bpf &&
        !writer->leader->is_limited && event_is_software(writer) &&
        writer->counted == 1u << c->step->task && writer->call.cpu == -1 && !c->m->has_races &&
        !c->seen->events_disabled && !c->m->has_forked)
        r->awaited_cookie = sample->callchain[1];
}

void check_deferred(checker *c, const consumed *r)
{
    if (r->awaited_cookie && !r->may_lack_cookie && !r->lost && !r->state.head_moved &&
        !r->expected->has_been_paused && !r->expected->keeps_history &&
        due_has_room(c, r, PFZ_RECORD_CALLCHAIN_DEFERRED))
        REPORT(c, CALLCHAIN, r->owner, ("no deferred callchain has a sample's cookie"),
               {SEEN(AWAITED_COOKIE, r->awaited_cookie), EQUALS, NUMBER(0)});
}
