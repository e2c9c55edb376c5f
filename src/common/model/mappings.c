/* The steps that map rings, share them and use them. */
#include "common/model/steps.h"

#include <poll.h>

enum {
    DATA_HEAD_OFFSET = 1024 /* in the control page; data_tail follows it */
};

static void join_outputs(event_state *writer, event_state *owner)
{
    writer = model_output_of(writer);
    owner = model_output_of(owner);
    owner->ring_overwrites |= writer->ring_overwrites;
    owner->ring_scribbled |= writer->ring_scribbled;
    owner->ring_has_unknown_writers |= writer->ring_has_unknown_writers;
    owner->aux_overwrites |= writer->aux_overwrites;
    owner->aux_waits |= writer->aux_waits;
    owner->aux_pages = PFZ_MAX(owner->aux_pages, writer->aux_pages);
    writer->output = owner;
}

void model_redirect(event_state *writer, event_state *to)
{
    writer->was_redirected = true;
    writer->sink = to ? to->sink : NULL;
    writer->may_stray = to && !to->sink;
    if (writer->sink && writer->open.arg[ARG_COPIES])
        writer->sink->is_unsure = true;
    if (to)
        join_outputs(writer, to);
}

/* Where it cannot tell what is still mapped, it errs on the high side. */
static bool is_mapped_already(model *m, bool is_aux)
{
    event_state *owner = model_event(m, ARG_EVENT);
    FOR_EACH_EVENT (m, each) {
        if (owner && model_output_of(each) == model_output_of(owner) &&
            (is_aux ? each->aux_pages : each->mappings > each->unmappings))
            return true;
    }
    return !owner;
}

void step_mmap(model *m, const change *c)
{
    const uint64_t *arg = c->step->arg;
    /* The call takes bytes, which may wrap. */
    uint64_t pages = arg[ARG_PAGES] * m->kernel.page_size / m->kernel.page_size;
    bool is_aux = arg[ARG_OFFSET] * m->kernel.page_size != 0;
    bool overwrites = arg[ARG_ACCESS] != ACCESS_RW && arg[ARG_ACCESS] != ACCESS_RWX;
    /* One that never returned may have been killed on its way out. */
    if (c->result.status <= 0 && is_mapped_already(m, is_aux))
        m->remapped_pages += arg[ARG_PAGES];
    m->named_rings |= 1u << arg[ARG_RING];
    bool was_held = c->named && model_holds_ring(m, c->named);
    /* The tail can be moved through some of a ring's mappings, and not through others. */
    if (was_held && c->succeeded && c->named->sink && overwrites != c->named->sink->keeps_history)
        c->named->sink->is_unsure = true;
    if (c->succeeded)
        c->own->rings[arg[ARG_RING]] = (mapping){c->named, !is_aux};
    if (!c->succeeded || !c->named)
        return;
    event_state *shared = model_output_of(c->named);
    if (is_aux) {
        shared->aux_overwrites |= overwrites;
        shared->aux_waits |= !overwrites;
        shared->aux_pages = PFZ_MAX(shared->aux_pages, arg[ARG_PAGES]);
    } else {
        shared->ring_overwrites |= overwrites;
        bool is_new = c->named->mappings == c->named->unmappings && !c->named->was_redirected;
        /* A mapping past 32 bits is itself reported, and nobody knows what ring it has made. */
        if (!was_held)
            c->named->sink =
                is_new && pages <= UINT32_MAX ? ring_new(m, c->named, pages, overwrites) : NULL;
        c->named->may_stray = !c->named->sink;
        /* It may hold the record of its own mapping. */
        if (c->named->sink && arg[ARG_ACCESS] == ACCESS_RWX)
            c->named->sink->is_unsure = true;
        c->named->mappings++;
        c->named->ring = (int)arg[ARG_RING];
        c->named->ring_pages = pages;
    }
}

/* munmap and mremap. */
void step_remap(model *m, const change *c)
{
    mapping *ring = &c->own->rings[c->step->arg[ARG_RING]];
    bool unmaps = c->step->kind == OP_MUNMAP;
    bool in_part = c->step->arg[ARG_PAGES] || c->step->arg[ARG_OFFSET];
    if (c->named && ring->is_whole_ring) {
        c->named->unmappings += unmaps && c->succeeded && !in_part && !m->has_forked &&
                                !model_output_of(c->named)->aux_pages && !c->named->ring_was_split;
        c->named->ring_was_split |= in_part;
    }
    if (c->succeeded && (unmaps || in_part))
        *ring = (mapping){in_part ? c->named : NULL, false};
    /* An allocation may fail when the old mapping is already gone. */
    if (!c->succeeded && (m->fails_next >> c->step->task & 1))
        ring->is_whole_ring = false;
}

/* A child that was asked to keep a ring has one that the model does not know. */
void step_consume(model *m, const change *c)
{
    bool is_whole = c->own->rings[c->step->arg[ARG_RING]].is_whole_ring;
    for (ring_state *each = m->rings; each && c->succeeded; each = each->next) {
        if (c->named && is_whole && each == c->named->sink)
            ring_consume(each, m->raced[m->at]);
        else if (!c->named || (each == c->named->sink) ||
                 (c->named->may_stray && model_output_of(each->owner) == model_output_of(c->named)))
            each->is_unsure = true;
    }
}

/* They decide whether `consume` can move the tail. */
void step_touch(model *m, const change *c)
{
    uint64_t how = c->step->arg[ARG_HOW];
    for (ring_state *each = m->rings; each; each = each->next)
        each->is_unsure |= (how == HOW_PROTECT || how == HOW_UNPROTECT) &&
                           (!c->named || model_output_of(each->owner) == model_output_of(c->named));
}

void step_scribble(model *m, const change *c)
{
    event_state *owner = model_event(m, ARG_RING);
    bool moves_ends = c->step->arg[ARG_OFFSET] % m->kernel.page_size / 16 == DATA_HEAD_OFFSET / 16;
    FOR_EACH_EVENT (m, each)
        each->ring_scribbled |= moves_ends && (!owner || each == model_output_of(owner));
    for (ring_state *each = m->rings; each; each = each->next) {
        bool is_hit = !owner || model_output_of(each->owner) == model_output_of(owner);
        each->is_scribbled |= is_hit;
        each->is_unsure |= is_hit && moves_ends;
    }
}

/* poll and epoll take a ring's wake-up, unless their event has hung up. */
void step_poll(model *m, const change *c)
{
    bool is_sure = c->step->kind == OP_POLL && c->succeeded && !(c->result.value & POLLHUP) &&
                   !m->raced[m->at];
    for (ring_state *each = m->rings; each && c->named; each = each->next) {
        if (model_output_of(each->owner) == model_output_of(c->named))
            each->wakeups = UP_TO(is_sure && each == c->named->sink ? 0 : each->wakeups.most);
    }
}
