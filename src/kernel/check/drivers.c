/* A driver that accepts a sampling event has to deliver its samples. */
#include "kernel/check/ring.h"

#include <string.h>

enum {
    SURE_OVERFLOWS = 16
};

/* Only if nothing in its attr, and no earlier call, can have kept a sample back. */
static bool must_sample(const event_state *sampler)
{
    static const pfz_attr_field excuses[] = {
        PFZ_ATTR_FREQ,         PFZ_ATTR_PRECISE_IP,   PFZ_ATTR_AUX_OUTPUT,     PFZ_ATTR_INHERIT,
        PFZ_ATTR_READ_FORMAT,  PFZ_ATTR_EXCLUDE_USER, PFZ_ATTR_EXCLUDE_KERNEL, PFZ_ATTR_EXCLUDE_HV,
        PFZ_ATTR_EXCLUDE_IDLE, PFZ_ATTR_EXCLUDE_HOST, PFZ_ATTR_EXCLUDE_GUEST};
    for (size_t i = 0; i < PFZ_COUNT(excuses); i++) {
        if (pfz_attr_get(sampler->attr, excuses[i]))
            return false;
    }
    return sampler->call.unit && sampler->call.unit->module &&
           !sampler->call.unit->address_filters && FIELD(sampler, SAMPLE_PERIOD) &&
           !sampler->has_new_period && !sampler->has_bpf && !sampler->leader->is_limited &&
           !sampler->was_redirected;
}

static bool count_read_at(const checker *c, const consumed *r, size_t at, uint64_t *count)
{
    const op *step = &c->m->program->ops[at];
    checker then = *c;
    then.result = c->results[at];
    pfz_bytes bytes = check_evidence(&then, sizeof *count);
    if (step->kind != OP_READ || step->task != c->step->task || c->m->raced[at] ||
        step->arg[ARG_EVENT] >= PROG_EVENTS || !bytes.size ||
        model_process(c->m, step->task)->events[step->arg[ARG_EVENT]] != r->owner)
        return false;
    memcpy(count, bytes.data, sizeof *count);
    return true;
}

/* It is sure only of a read, a while without a switch, a read and then the `consume`. */
void check_driver_samples(checker *c, const consumed *r)
{
    size_t at = c->m->at;
    uint64_t before, after;
    if (at < 3 || !must_sample(r->owner) || r->expected->has_been_paused || r->lost ||
        r->counts[PFZ_RECORD_SAMPLE] || r->counts[PFZ_RECORD_THROTTLE] ||
        !due_has_room(c, r, PFZ_RECORD_SAMPLE) || !count_read_at(c, r, at - 3, &before) ||
        !count_read_at(c, r, at - 1, &after))
        return;
    const op *work = &c->m->program->ops[at - 2];
    if (work->kind == OP_WORK && work->arg[ARG_KIND] == WORK_BUSY &&
        c->results[at - 2].status == 0 && work->arg[ARG_COUNT] >= SURE_INTERRUPT_US &&
        after > before && (after - before) / SURE_OVERFLOWS >= FIELD(r->owner, SAMPLE_PERIOD))
        REPORT(c, RECORD_DUE, r->owner, ("a driver accepts a sampling event, and gives no sample"),
               {SEEN_AT(RECORDS, "SAMPLE", 0, PFZ_RECORD_SAMPLE), IS_AT_LEAST, NUMBER(1)});
}
